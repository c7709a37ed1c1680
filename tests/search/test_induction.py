import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import shapes
import xlfast


def assert_union_of_best(pairs, scores, neighbourhood=10):
    n, m = scores.shape
    assert_array_equal(pairs[:n, 0], np.arange(n))
    assert_array_equal(pairs[n:, 1], np.arange(m))
    reference.assert_best(pairs[:n, 1], reference.corrected(scores, neighbourhood))
    reference.assert_best(pairs[n:, 0], reference.corrected(scores.T, neighbourhood))


@pytest.mark.parametrize("neighbourhood", [0, 1, 10, 5000])
def test_without_dropout_each_row_takes_its_best(path, neighbourhood):
    x, y = shapes.pair(310, 420, 40, shapes.hubs)
    scores = reference.dot(x, y)
    found = xlfast.induce(x, y, neighbourhood=neighbourhood)
    assert_union_of_best(found.pairs, scores, neighbourhood)
    assert found.objective == pytest.approx((scores.max(axis=0).mean() + scores.max(axis=1).mean()) / 2, abs=1e-6)


@pytest.mark.parametrize("neighbourhood", [0, 10])
def test_one_direction_is_its_half_of_the_union(path, neighbourhood):
    x, y = shapes.pair(100, 130, 20)
    union, forward, backward = (
        xlfast.induce(x, y, keep=0.3, direction=direction, neighbourhood=neighbourhood)
        for direction in ("union", "forward", "backward")
    )
    assert_array_equal(union.pairs, np.vstack([forward.pairs, backward.pairs]))
    assert forward.objective == pytest.approx(reference.dot(x, y).max(axis=1).mean(), abs=1e-6)
    assert backward.objective == pytest.approx(reference.dot(x, y).max(axis=0).mean(), abs=1e-6)


def test_the_rank_of_the_winner_is_geometric(path):
    x, y = shapes.pair(3000, 500, 30, shapes.isotropic)
    scores = reference.corrected(reference.dot(x, y))
    picks = xlfast.induce(x, y, keep=0.2, direction="forward").pairs[:, 1]
    ranks = (scores > scores[np.arange(3000), picks][:, None]).sum(axis=1)
    assert_allclose(np.bincount(ranks)[:8] / 3000, 0.2 * 0.8 ** np.arange(8), atol=0.025)


@pytest.mark.parametrize(
    "scores", [[-0.3, 0.5, -0.1, 0.2, -0.6], [-0.4, -0.1, -0.3, -0.2], [-0.2, 0.0, -0.5, 0.0, 0.3], [0.1, 0.4]]
)
@pytest.mark.parametrize("keep", [0.15, 0.7])
def test_dropout_has_the_distribution_of_a_mask_that_zeroes_scores(scores, keep):
    draws, scores = 40_000, np.array(scores)
    masks = (np.arange(2 ** len(scores))[:, None] >> np.arange(len(scores))) & 1
    chances = np.where(masks, keep, 1 - keep).prod(axis=1)
    expected = np.bincount((scores * masks).argmax(axis=1), chances, len(scores))
    found = xlfast.induce(np.ones((draws, 1)), scores[:, None], keep=keep, neighbourhood=0, direction="forward")
    assert_allclose(np.bincount(found.pairs[:, 1], minlength=len(scores)) / draws, expected, atol=0.01)


def test_draws_follow_seed_and_iteration():
    x, y = shapes.pair(200, 200, 20)
    first, again, *others = (
        xlfast.induce(x, y, keep=0.1, seed=seed, iteration=iteration).pairs
        for seed, iteration in [(0, 1), (0, 1), (1, 1), (0, 2), (1, 0)]
    )
    assert_array_equal(first, again)
    assert all((other != first).any(axis=1).mean() > 0.8 for other in others)


@pytest.mark.parametrize(("words", "x_dim", "y_dim"), [(500, 30, 30), (333, 20, 50), (12, 40, 40)])
def test_similarity_init_matches_float64(path, words, x_dim, y_dim):
    x, y = shapes.pair(600, 1, x_dim)[0], shapes.pair(550, 1, y_dim, shapes.hubs)[0]
    scores = reference.dot(reference.similarity_profiles(x[:words]), reference.similarity_profiles(y[:words]))
    assert_union_of_best(xlfast.similarity_init(x, y, words=words).pairs, scores)


def test_similarity_init_undoes_a_rotation_and_a_shuffle():
    rng = np.random.default_rng(0)
    x, order = shapes.pair(900, 1, 24)[0], rng.permutation(900)
    pairs = xlfast.similarity_init(x, x[order] @ np.linalg.qr(rng.standard_normal((24, 24)))[0]).pairs
    assert (order[pairs[:, 1]] == pairs[:, 0]).mean() > 0.9
