import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import xlfast
from word_tables import CYRILLIC, LATIN, reference_scores, spelled_pair
from xlfast.hybrid import fit_rankers, hybrid_queries
from xlfast.hybrid.choice import fit_choice


def accuracy(pair, retrieval):
    return xlfast.evaluate(*pair, retrieval=retrieval).p1


@pytest.mark.parametrize("alphabet", [LATIN, CYRILLIC])
def test_spelling_helps_where_there_are_cognates(alphabet):
    pair = spelled_pair(alphabet=alphabet)
    # Half the words have a cognate, so about half the errors can go.
    assert 1 - accuracy(pair, "hybrid") < 0.6 * (1 - accuracy(pair, "csls"))


def test_spelling_does_no_harm_where_there_are_none():
    pair = spelled_pair(3000, noise=0.8, cognates=0)
    assert accuracy(pair, "hybrid") >= accuracy(pair, "csls") - 0.003


def test_shared_words_that_mean_nothing_are_not_trusted():
    source, target, pairs = spelled_pair(1000, noise=0.7)
    names = [f"w{row}" for row in range(1000)]
    renamed = [(names[source.index[a]], names[target.index[b]]) for a, b in pairs]
    pair = xlfast.Embeddings(names, source.vectors), xlfast.Embeddings(names, target.vectors), renamed
    assert accuracy(pair, "hybrid") >= accuracy(pair, "csls") - 0.003


def test_a_namesake_joins_the_short_list_with_its_true_csls():
    source, target, _ = spelled_pair()
    exact = reference_scores(source, target, "csls")
    farthest = exact[7].argmin()
    target.words[farthest] = source.words[7]
    forward, backward = fit_rankers(source, target)
    assert forward.candidates[7, -1] == farthest
    assert backward.candidates[farthest, -1] == 7
    assert_allclose(forward.scores, np.take_along_axis(exact, forward.candidates, axis=1), atol=1e-5)
    assert_allclose(backward.scores, np.take_along_axis(exact.T, backward.candidates, axis=1), atol=1e-5)


def test_confidence_falls_with_rank_and_tells_right_from_wrong():
    source, target, pairs = spelled_pair()
    confidence, found = hybrid_queries(source, target, np.arange(len(source)), 40)
    assert found.shape == (len(source), 40)
    assert np.all((confidence >= 0) & (confidence <= 1)) and np.all(np.diff(confidence) <= 0)
    right = found[:, 0] == [target.index[word] for _, word in pairs]
    assert confidence[:, 0].mean() == pytest.approx(right.mean(), abs=0.05)
    least_sure = confidence[:, 0] < np.quantile(confidence[:, 0], 0.2)
    assert least_sure[~right].mean() > 0.8


def test_unrelated_tables_get_low_confidence():
    source, target, _ = spelled_pair(2000, width=100, noise=100, cognates=0)
    assert hybrid_queries(source, target, np.arange(2000), 1).scores.mean() < 0.1


def test_an_answer_depends_on_neither_the_other_queries_nor_the_threads():
    source, target, _ = spelled_pair(2500)
    everything = hybrid_queries(source, target, np.arange(2500), 3)
    with xlfast.using(threads=1):
        few = hybrid_queries(source, target, np.array([2400, 5]), 3)
    assert_array_equal(few.indices, everything.indices[[2400, 5]])
    assert_array_equal(few.scores, everything.scores[[2400, 5]])


@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 40), (40, 1), (3, 2)])
def test_tiny_tables_with_zero_vectors(n, m):
    source, target, _ = spelled_pair(40)
    source.vectors[0] = target.vectors[0] = 0
    confidence, found = hybrid_queries(source.head(n), target.head(m), np.arange(n), 5)
    assert found.shape == (n, min(5, m))
    assert np.isfinite(confidence).all()


def test_the_fit_recovers_the_weights_behind_random_choices():
    rng = np.random.default_rng(0)
    weights = np.array([2.0, -1.0, 0.0])
    features = rng.standard_normal((5000, 6, 3))
    order = np.argsort(-(features @ weights + rng.gumbel(size=(5000, 6))), axis=1)
    assert_allclose(fit_choice(np.take_along_axis(features, order[:, :, None], axis=1)), weights, atol=0.08)
