import re
import warnings

import numpy as np
import pytest

import xlfast
from xlfast.synthetic import make_pair, make_vectors

SHAPES = [(20, 4), (50, 3), (50, 300), (300, 8), (300, 100), (1200, 16), (2000, 50)]


def verdict_of(source, target, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", xlfast.XlfastWarning)
        return xlfast.align(source, target, **options).report["verdict"]


@pytest.mark.parametrize(("words", "width"), SHAPES)
@pytest.mark.parametrize("clustered", [False, True])
def test_unrelated_tables_fail(words, width, clustered):
    tables = [
        make_vectors(words, width, seed=seed) if clustered else np.random.default_rng(seed).normal(size=(words, width))
        for seed in (1, 2)
    ]
    assert verdict_of(*tables, settings={"starts": 2}) == "failed"


@pytest.mark.parametrize(("words", "width"), SHAPES)
def test_a_rotated_copy_passes(words, width):
    pair = make_pair(words, width, noise=0.02)
    assert verdict_of(pair.source, pair.target, method="procrustes", dictionary=pair.dictionary()) == "aligned"


def test_a_dictionary_of_wrong_pairs_fails():
    pair = make_pair(2000, 50)
    wrong = list(zip(pair.source.words[:500], pair.target.words[:500][::-1], strict=True))
    assert verdict_of(pair.source, pair.target, method="vecmap", dictionary=wrong) == "failed"


def test_a_good_map_passes_though_the_files_begin_with_unrelated_words():
    pair = make_pair(9000, 48)
    padding = make_vectors(4500, 48, seed=7)
    target = xlfast.Embeddings([*map(str, range(4500)), *pair.target.words], np.vstack([padding, pair.target.vectors]))
    assert verdict_of(pair.source, target, method="procrustes", dictionary=pair.dictionary(0, 2000)) == "aligned"


@pytest.mark.parametrize("dictionary", [None, [(str(row), str(row)) for row in range(3)]])
def test_a_long_search_on_few_unrelated_words_fails(dictionary):
    tables = [make_vectors(100, 300, seed=seed) for seed in (1, 2)]
    assert verdict_of(*tables, dictionary=dictionary, seed=np.uint32(0)) == "failed"


def test_count_based_vectors_need_more_agreement(real_data, tmp_path):
    tables = []
    for half, code in enumerate(("de", "en")):
        lines = (real_data / "multi30k" / f"train.{code}").read_text().lower().split("\n")[half::2]
        (tmp_path / code).write_text("\n".join(" ".join(re.findall(r"\w+|[.,]", line)) for line in lines))
        tables.append(xlfast.embed(tmp_path / code, model="svd", dim=50))
    words = min(map(len, tables))
    wrong = [(tables[0].words[100 + row], tables[1].words[words - 1 - row]) for row in range(40)]
    settings = {"mode": "semi-supervised", "keep": 0.5, "patience": 3, "threshold": 3e-4}
    with pytest.warns(xlfast.XlfastWarning, match="probably failed"):
        failed = xlfast.align(*tables, method="vecmap", dictionary=wrong, settings=settings)
    assert failed.report["evidence"]["value"] > 0.093  # Enough to pass between predictive vectors.
    assert verdict_of(*tables) == "aligned"
