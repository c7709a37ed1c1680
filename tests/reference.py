"""Plain float64 versions of the kernels, which share no code with them."""

import numpy as np
from numpy.testing import assert_allclose

TOLERANCE = 1e-5


def unit(x):
    x = np.asarray(x, np.float64)
    norms = np.linalg.norm(x, axis=1, keepdims=True)
    return x / np.where(norms > 0, norms, 1)


def dot(x, y):
    return np.asarray(x, np.float64) @ np.asarray(y, np.float64).T


def top_means(scores, k):
    return np.sort(scores, axis=1)[:, -k:].mean(axis=1) if k else np.zeros(len(scores))


def csls(x, y, neighbourhood=10):
    cosines = dot(unit(x), unit(y))
    return 2 * cosines - top_means(cosines, neighbourhood)[:, None] - top_means(cosines.T, neighbourhood)


def corrected(scores, neighbourhood=10):
    """What each row ranks its candidates by in dictionary induction."""
    return scores - top_means(scores.T, neighbourhood) / 2


def similarity_profiles(x):
    u, s, _ = np.linalg.svd(np.asarray(x, np.float64), full_matrices=False)
    profiles = unit(np.sort((u * s) @ u.T, axis=1))
    return unit(profiles - profiles.mean(axis=0))


def assert_top(found, scores, k, tolerance=TOLERANCE):
    """`found` holds the k best of each row of `scores`: distinct, in order, each with its own score."""
    best = -np.sort(-scores, axis=1)[:, :k]
    assert found[0].shape == found[1].shape == best.shape
    assert_allclose(found[0], best, rtol=0, atol=tolerance)
    assert_allclose(found[0], np.take_along_axis(scores, found[1], axis=1), rtol=0, atol=tolerance)
    assert (np.diff(np.sort(found[1], axis=1), axis=1) > 0).all()
    assert (np.diff(found[0], axis=1) <= 0).all()


def assert_best(picks, scores):
    assert_allclose(scores[np.arange(len(scores)), picks], scores.max(axis=1), rtol=0, atol=TOLERANCE)
