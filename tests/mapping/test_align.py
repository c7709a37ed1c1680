import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xlfast
from mapping_cases import S_TO_T, S, T, accuracy, cosines, problem_of, published_map
from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.io import Embeddings
from xlfast.mapping.methods import METHODS
from xlfast.synthetic import make_pair

PAIR = make_pair(600, 24, noise=0.15)
QUICK = {
    "vecmap": {"patience": 5},
    "wasserstein": {"steps": 40, "epochs": 2, "batch": 200, "init_steps": 30, "rate": 50},
    "muse": {"epochs": 2, "epoch_size": 640, "hidden": 16, "refinements": 1},
    "contrastive": {"steps": 3, "negatives": 10},
}
SUPERVISED = [name for name, method in METHODS.items() if method.dictionary != "unused"]


def align(pair, method, words=0, **options):
    dictionary = pair.dictionary(0, words) if words else None
    options.setdefault("settings", QUICK.get(method))
    return xlfast.align(pair.source, pair.target, method=method, dictionary=dictionary, **options)


def accuracy_of(alignment, pair=PAIR):
    return accuracy(alignment.source.vectors, alignment.target.vectors, pair.answer)


@pytest.mark.parametrize("method", SUPERVISED)
def test_with_a_dictionary(method):
    assert accuracy_of(align(PAIR, method, 200)) > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["vecmap", "wasserstein", "contrastive"])
def test_without_a_dictionary(method):
    assert accuracy_of(align(PAIR, method)) > 0.95


def test_muse_finds_a_small_rotation():
    turn = np.linalg.qr(np.eye(24) + 0.25 * np.random.default_rng(0).normal(size=(24, 24)))[0]
    target = PAIR.source.vectors @ (turn * np.sign(np.diag(turn)))
    assert accuracy(PAIR.source.vectors, target, np.arange(600)) < 0.2
    alignment = xlfast.align(
        PAIR.source.vectors, target, method="muse", settings={"epochs": 2, "epoch_size": 16_000, "hidden": 64}
    )
    assert accuracy(alignment.source.vectors, alignment.target.vectors, np.arange(600)) > 0.95


def test_supervised_vecmap_is_the_published_map():
    problem, alignment = problem_of(PAIR, 200), align(PAIR, "vecmap", 200)
    expected = cosines(*published_map(problem.x, problem.z, problem.pairs))
    assert_allclose(cosines(alignment.source.vectors, alignment.target.vectors), expected, atol=1e-5)


@pytest.mark.parametrize(("mode", "prefix"), [("identical", "same"), ("numerals", "")])
def test_vecmap_from_spelling(mode, prefix):
    source, target = list(PAIR.source.words), list(PAIR.target.words)
    for row in range(20):
        source[row] = target[PAIR.answer[row]] = f"{prefix}{row}"
    tables = Embeddings(source, PAIR.source.vectors), Embeddings(target, PAIR.target.vectors)
    options = {"method": "vecmap", "settings": {"mode": mode, "patience": 2}}
    alignment = xlfast.align(*tables, **options)
    assert alignment.report["details"]["starting_pairs"] == 20
    assert accuracy_of(alignment) > 0.95
    with pytest.raises(InputError, match="spelling, which was forbidden"):
        xlfast.align(*tables, spelling=False, **options)
    with pytest.raises(InputError, match="share no"):
        xlfast.align(PAIR.source, PAIR.target, **options)


@pytest.mark.filterwarnings("ignore::xlfast.errors.XlfastWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("widths", "sizes"), [((20, 14), (50, 37)), ((14, 20), (2, 50)), ((80, 80), (50, 50))])
def test_small_sides_of_any_width_and_size(method, widths, sizes):
    pair = make_pair(50, widths[0], target_width=widths[1])
    source, target = pair.source.head(sizes[0]), pair.target.head(sizes[1])
    dictionary = pair.dictionary() if METHODS[method].dictionary == "needed" else None
    settings = {"steps": 4} if method == "wasserstein" else QUICK.get(method)
    alignment = xlfast.align(source, target, method=method, dictionary=dictionary, settings=settings)
    width = alignment.report["width"]
    assert (alignment.source.vectors.shape, alignment.target.vectors.shape) == ((sizes[0], width), (sizes[1], width))
    assert np.isfinite(alignment.source.vectors).all()


@pytest.mark.parametrize("target_width", [20, 32])
def test_different_widths_align(target_width):
    pair = make_pair(600, 24, target_width=target_width, noise=0.1)
    assert accuracy_of(align(pair, "vecmap"), pair) > 0.9


@pytest.mark.filterwarnings("ignore:.*failed")
@pytest.mark.parametrize("method", ["vecmap", "procrustes", "least-squares"])
def test_five_pairs_warn_and_suggest_self_learning(method):
    with pytest.warns(XlfastWarning, match="5 independent seed pairs cannot determine .* 300 .* self-learning"):
        align(make_pair(100, 300), method, 5)


def test_the_thread_count_changes_nothing_and_the_seed_does():
    def history(threads, seed):
        with xlfast.using(threads=threads):
            return align(PAIR, "vecmap", seed=seed).report["history"]

    assert history(1, 0) == history(3, 0) != history(3, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gan"}, "unknown method 'gan'; choose from .*vecmap"),
        ({"method": "rcsls"}, "rcsls needs a dictionary"),
        ({"method": "muse", "dictionary": S_TO_T}, "would ignore the dictionary"),
        ({"method": "contrastive", "fixed_target": True}, "map for each side, so it cannot keep the target fixed"),
        ({"method": "vecmap", "settings": {"patients": 1}}, "no setting 'patients'; it has .*patience"),
        ({"method": "vecmap", "settings": {"patience": 1.5}}, "patience must be a whole number"),
        ({"method": "vecmap", "settings": {"mode": "semi-supervised"}}, "needs a dictionary"),
        ({"dictionary": [("A", "a")]}, "columns swapped"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        xlfast.align(S, T, **options)


def test_a_bad_value_names_its_argument_and_row():
    with pytest.raises(ValueError, match="target has NaN or infinity in row 1"):
        xlfast.align(S, np.array([[0, 1], [np.nan, 1]]))


def test_a_saved_rotation_maps_new_words(tmp_path):
    xlfast.align(S, T, method="procrustes", dictionary=S_TO_T, normalise=["unit"]).save(tmp_path / "map.npz")
    loaded = xlfast.Alignment.load(tmp_path / "map.npz")
    assert_allclose(loaded.apply([0.8, 0.6]), [-0.6, 0.8], atol=1e-6)
    assert_allclose(np.array([0.8, 0.6]) @ np.load(tmp_path / "map.npz")["source_matrix"], [-0.6, 0.8], atol=1e-6)
    with pytest.raises(InputError, match="3 values, but the source map takes 2"):
        loaded.apply([[1, 2, 3]])


@pytest.mark.parametrize("fixed_target", [False, True])
def test_any_row_alone_gets_exactly_its_original_result(tmp_path, fixed_target):
    pair = make_pair(1000, 300)
    alignment = align(pair, "vecmap", 900, fixed_target=fixed_target)
    alignment.save(tmp_path)
    loaded = xlfast.Alignment.load(tmp_path)
    assert loaded.report == alignment.report
    for side in ("source", "target"):
        given, mapped = getattr(pair, side).vectors, getattr(alignment, side).vectors
        assert_array_equal(loaded.apply(given[::-1], side), mapped[::-1])
        assert_array_equal(loaded.apply(given[777], side), mapped[777])


def test_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "mapping.npz"
    align(PAIR, "procrustes", 100).save(path)
    arrays = dict(np.load(path))
    for change, message in [
        ({"version": 2}, "version 2"),
        ({"source_matrix": np.eye(3)}, "damaged"),
        ({"source_matrix": np.array([object()])}, "damaged"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(FormatError, match=message):
            xlfast.Alignment.load(path)


def test_three_languages_meet_in_an_untouched_pivot():
    first, second = PAIR, make_pair(600, 24, target_width=30, noise=0.15)
    pivot = Embeddings(PAIR.source.words, 7 * PAIR.source.vectors + 0.5)
    dictionaries = {"one": [(right, left) for left, right in first.dictionary(0, 200)]}
    alignments = xlfast.align_many(
        {"one": first.target, "two": second.target},
        pivot,
        dictionaries=dictionaries,
        method="vecmap",
        settings=QUICK["vecmap"],
    )
    one, two = alignments["one"].source.vectors[first.answer], alignments["two"].source.vectors[second.answer]
    assert_array_equal(alignments["one"].target.vectors, pivot.vectors)
    assert_array_equal(alignments["two"].target.vectors, pivot.vectors)
    assert accuracy(one, two, np.arange(600)) > 0.9
    assert np.diag(cosines(one, pivot.vectors)).mean() > 0.95
    assert np.linalg.norm(one) == pytest.approx(np.linalg.norm(pivot.vectors), rel=0.1)
