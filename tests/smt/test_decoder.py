import _thread
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from decoding import KneserNey, all_derivations, model_of, random_entries, random_lines, table_of, text_and_features
from xlfast.backends import using
from xlfast.errors import InputError
from xlfast.smt.decoder import NARROW, Decoder, Search
from xlfast.smt.weights import Weights

UNPRUNED = Search(beam=1_000_000, fan_out=10, threshold=math.inf, table_limit=1000)


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("system"), np.random.default_rng(0)
    table = table_of(folder / "table", random_entries(random, 80, reordering=True))
    return table, model_of(folder, random_lines(random, "tuvw", 300))


@pytest.fixture(scope="module")
def lines():
    return random_lines(np.random.default_rng(1), "aabbccq", 40, longest=30)


@pytest.mark.parametrize("seed", range(80))
def test_equals_exhaustive_search(tmp_path, seed):
    random = np.random.default_rng(seed)
    entries = random_entries(random, 9, columns=random.integers(1, 4), reordering=seed % 2)
    text, order, limit = (
        random_lines(random, "tuvwq", 60),
        int(random.integers(1, 7)),
        random.choice([0, 1, 2, 3, 4, 64]),
    )
    table, model = table_of(tmp_path / "table", entries), model_of(tmp_path, text, order=order)
    size = len(Weights.default(table).vector())
    weights = Weights.default(table).with_vector(random.uniform(-0.5, 1, size))
    line = " ".join(random.choice(list("aabbccq"), random.integers(3, 7 if limit < 4 else 5)))

    score_text = cache(KneserNey(text, order, (0, 0, 1)).score)
    best = {}
    for derivation in all_derivations(line, entries, limit):
        output, features = text_and_features(derivation, entries, score_text)
        best[output] = max(best.get(output, -math.inf), features @ weights.vector())

    decoder = Decoder(table, model, weights, replace(UNPRUNED, distortion_limit=limit))
    found = decoder.nbest([line], 200)
    assert len(set(found.texts)) == len(found.texts)
    assert_allclose(found.totals, sorted(best.values(), reverse=True)[:200], atol=1e-4)
    assert_allclose(found.totals, [best[output] for output in found.texts], atol=1e-4)
    assert_allclose(found.features @ weights.vector(), found.totals, atol=1e-4)
    assert decoder.translate([line]) == found.texts[:1]


@pytest.mark.parametrize("search", [Search(), NARROW, Search(beam=1, fan_out=1, threshold=0, distortion_limit=64)])
def test_pruned_lists_are_consistent(system, lines, search):
    decoder = Decoder(*system, search=search)
    found = decoder.nbest(lines, 30)
    assert_allclose(found.features @ decoder.weights.vector(), found.totals, rtol=1e-5, atol=1e-4)
    assert (np.diff(found.totals)[np.diff(found.sentences) == 0] <= 0).all()
    assert len(set(zip(found.sentences, found.texts, strict=True))) == len(found.texts)
    assert [found.texts[i] for i in np.unique(found.sentences, return_index=True)[1]] == decoder.translate(lines)


def test_default_beam_makes_few_search_errors(system, lines):
    wide = Search(beam=500, threshold=20)
    default, best = (Decoder(*system, search=search).nbest(lines, 1).totals for search in (Search(), wide))
    assert np.mean(default < best - 1e-4) <= 0.15


def test_threads_order_and_scale_change_nothing(system, lines):
    decoder = Decoder(*system, search=NARROW)
    with using(threads=1):
        expected, best = decoder.nbest(lines, 5), decoder.translate(lines)
    with using(threads=5):
        found = decoder.nbest(lines, 5)
        assert decoder.translate(lines[::-1]) == best[::-1]
    assert found.texts == expected.texts
    assert_array_equal(found.features, expected.features)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(decoder.translate, [lines] * 3)) == [best] * 3
    assert Decoder(*system, decoder.weights.with_vector(decoder.weights.vector() / 64), NARROW).translate(lines) == best


def test_reorders_copies_and_keeps_lines(tmp_path):
    entries = [("la", "the", [1]), ("maison", "house", [0.5]), ("maison", "home", [0.6]), ("bleue", "blue", [1])]
    system = table_of(tmp_path / "table", entries), model_of(tmp_path, ["the blue house"] * 20 + ["home"])
    lines = ["la maison bleue", "", " \tla  Žižek\u00a0| ", "</s>"]
    assert Decoder(*system).translate(lines) == ["the blue house", "", "the Žižek\u00a0|", "</s>"]
    assert Decoder(*system, search=Search(distortion_limit=0)).translate(["bleue la"]) == ["blue the"]
    assert Decoder(*system, Weights((5.0,)), Search(table_limit=1)).translate(["la bleue maison"]) == ["the blue home"]
    assert Decoder(*system).nbest([]).features.shape == (0, 6)
    assert Decoder(*system).nbest([""]).totals == pytest.approx(0.5 * system[1].score([""]))


def test_zero_probabilities_are_floored(tmp_path):
    system = table_of(tmp_path / "table", [("a", "t", [0, 1])]), model_of(tmp_path, ["t"])
    assert Decoder(*system).nbest(["a"]).features[0, :2].tolist() == [-100, 0]


@pytest.mark.parametrize(("length", "limit", "n"), [(100_000, 6, 1), (1000, 6, 20), (300, 64, 20)])
def test_long_lines_translate_each_word_once(tmp_path, length, limit, n):
    random = np.random.default_rng(0)
    entries = [(phrase, phrase.upper(), [0.5]) for phrase in ("a", "b", "c", "a b", " ".join("c" * 20))]
    system = table_of(tmp_path / "table", entries), model_of(tmp_path, random_lines(random, "ABC", 50))
    words = [*random.choice(list("abc"), length), *"c" * 30]
    weights = Weights((0.2,), distortion=-0.1)
    found = Decoder(*system, weights, Search(beam=4, fan_out=4, distortion_limit=limit)).nbest([" ".join(words)], n)
    assert len(found.texts) == n
    assert all(sorted(text.lower().split()) == sorted(words) for text in found.texts)
    assert_allclose(found.features @ weights.vector(), found.totals, rtol=1e-5, atol=1e-3)


def test_interrupt_stops_a_line_and_leaves_the_decoder_usable(system, lines):
    decoder = Decoder(*system, search=Search(beam=1000, fan_out=1000, threshold=math.inf))
    expected = decoder.translate(["a b c"])
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        decoder.translate(["a b c " * 10_000] * 2)
    assert decoder.translate(["a b c"]) == expected


def test_bad_arguments_are_refused(system):
    for settings in ({"beam": 0}, {"beam": 2.5}, {"fan_out": 10**7}, {"distortion_limit": 65}, {"threshold": math.nan}):
        with pytest.raises(InputError, match=next(iter(settings))):
            Search(**settings)
    with pytest.raises(InputError, match="takes 2 translation and 6 reordering weights, not 8 and 0"):
        Decoder(*system, Weights((0.1,) * 8))
    with pytest.raises(InputError, match="must be a number"):
        Weights((math.nan,))
    with pytest.raises(InputError, match=r"line 2 has 200 words, past .* 134"):
        Decoder(*system, search=UNPRUNED).translate(["a", "a " * 200])
