import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference
import shapes
import xlfast
from xlfast import _kernels
from xlfast.search import csls_queries, csls_with_means, neighbourhood_means


def check_all(x, y, k, neighbourhood=10):
    scores = reference.dot(x, y)
    forward, backward = xlfast.topk_both(x, y, k)
    reference.assert_top(forward, scores, k)
    reference.assert_top(backward, scores.T, k)

    bias = np.random.default_rng(0).normal(0, 0.1, len(y))
    reference.assert_top(xlfast.topk(x, y, k, bias=bias), scores + bias, k)

    corrected = reference.csls(x, y, neighbourhood)
    forward, backward = xlfast.csls(x, y, k, neighbourhood=neighbourhood)
    reference.assert_top(forward, corrected, k)
    reference.assert_top(backward, corrected.T, k)


@pytest.mark.parametrize("shape", shapes.SHAPES)
@pytest.mark.parametrize("k", [1, 10])
def test_hard_data(path, shape, k):
    check_all(*shapes.pair(403, 611, 75, shape), k)


@pytest.mark.parametrize("dim", [1, 2, 3, 7, 8, 9, 31, 64, 153, 300, 511, 513, 1030, 4096])
def test_any_width(path, dim):
    for shape in (shapes.clustered, shapes.signs):
        check_all(*shapes.pair(37, 101, dim, shape), 3)


@pytest.mark.parametrize("seed", range(25))
def test_any_size_and_k(path, seed):
    rng = np.random.default_rng(seed)
    n, m, dim, k, neighbourhood = (int(np.exp(rng.uniform(0, np.log(top)))) for top in (900, 900, 200, 1000, 60))
    check_all(*shapes.pair(n, m, dim, rng.choice(shapes.SHAPES), seed), k, neighbourhood)


def test_constant_wide_vectors_do_not_accumulate_rounding(path):
    x = reference.unit(1 + 1e-4 * np.random.default_rng(0).random((30, 4096))).astype(np.float32)
    check_all(x, x, 2)


@pytest.mark.parametrize("shape", [shapes.clustered, shapes.hubs, shapes.tight_clusters])
def test_default_path_at_a_size_that_it_screens(shape):
    check_all(*shapes.pair(2500, 3100, 100, shape), 5)


def test_equal_vectors_tie_to_the_lowest_index(path):
    x, distinct = shapes.pair(60, 5, 40)
    y = np.tile(distinct, (90, 1))
    for found in (xlfast.topk(x, y, 7), xlfast.topk_both(y, x, 7)[1], xlfast.csls(x, y, 7)[0]):
        assert (found.indices[:, 0] < 5).all()
        assert_array_equal(found.indices, found.indices[:, :1] + 5 * np.arange(7))


def test_a_zero_query_gets_the_first_rows(path):
    found = xlfast.topk(np.zeros((2, 20)), shapes.pair(1, 500, 20)[1], 4)
    assert_array_equal(found.indices, [[0, 1, 2, 3]] * 2)
    assert_array_equal(found.scores, 0)


@pytest.mark.parametrize("shape", [shapes.hubs, shapes.duplicates, shapes.tight])
def test_kernel_threads_and_screening_change_no_bit(shape):
    x, y = shapes.pair(700, 900, 70, shape)
    results = []
    for name in _kernels.kernel_names():
        for threads, screening in [(1, "ALWAYS"), (2, "NEVER"), (7, "ALWAYS")]:
            engine = _kernels.Engine(name, threads, getattr(_kernels.Screening, screening))
            forward, backward, *means = engine.csls(x, y, 4, 10, None, None)
            results.append([*forward, *backward, *means, *engine.induce(x, y, True, True, 10, keep=0.2, seed=5)])
    for other in results[1:]:
        for expected, found in zip(results[0], other, strict=True):
            assert_array_equal(found, expected)


@pytest.mark.parametrize("name", _kernels.kernel_names())
@pytest.mark.parametrize("shape", [shapes.isotropic, shapes.clustered, shapes.falling_spectrum, shapes.drifting])
def test_the_screen_itself_proves_nearly_every_list(name, shape):
    """A broken screen could hide behind the brute-force redo, which is meant for near-ties alone."""
    engine = _kernels.Engine(name, 2, _kernels.Screening.ALWAYS)
    engine.topk(*shapes.pair(1500, 1500, 150, shape), 10, 10)
    assert engine.redone < 30


@pytest.mark.parametrize(("x_size", "y_size"), [(1e-20, 1e8), (1e-6, 1e-6), (1e17, 1e17), (1e4, 1e-3)])
def test_any_magnitude(path, x_size, y_size):
    x, y = shapes.pair(90, 400, 33)
    lengths = np.exp(np.random.default_rng(0).uniform(-4, 0, (400, 1)))
    x, y = (x * x_size).astype(np.float32), (y * lengths * y_size).astype(np.float32)
    reference.assert_top(xlfast.topk(x, y, 5), reference.dot(x, y), 5, reference.TOLERANCE * x_size * y_size)


def test_csls_normalises_rows_of_any_length(path):
    x, y = shapes.pair(120, 150, 20)
    lengths = 10.0 ** np.linspace(-200, 200, 120)[:, None]
    reference.assert_top(xlfast.csls(x * lengths, 3 * y, 3)[0], reference.csls(x, y), 3)


def test_a_huge_negative_bias_masks_candidates(path):
    x, y = shapes.pair(100, 600, 30)
    found = xlfast.topk(x, y, 5, bias=np.where(np.arange(600) < 100, 0, -1e30))
    reference.assert_top(found, reference.dot(x, y[:100]), 5)


def test_parts_of_csls_agree_with_the_whole(path):
    x, y = shapes.pair(300, 400, 50, shapes.hubs)
    queries = [7, 299, 7, 0]
    reference.assert_top(csls_queries(x, y, queries, 6), reference.csls(x, y)[queries], 6)
    scores = reference.dot(x, y)
    *_, x_means, y_means = csls_with_means(x, y)
    assert_allclose(x_means, reference.top_means(scores, 10), atol=1e-6)
    assert_allclose(y_means, reference.top_means(scores.T, 10), atol=1e-6)
    assert_allclose(neighbourhood_means(x, y, 3), reference.top_means(scores, 3), atol=1e-6)


def test_real_vectors(real_data):
    x, y = (xlfast.load(real_data / f"europarl/{name}.vec").vectors[-5000:] for name in ("en", "fr"))
    x, y = np.vstack([x[::2], y[1::2]]), np.vstack([x[1::2], y[::2]])
    corrected = reference.csls(x, y)
    forward, backward = xlfast.csls(x, y, 3)
    reference.assert_top(forward, corrected, 3)
    reference.assert_top(backward, corrected.T, 3)


@pytest.mark.parametrize("shape", [shapes.isotropic, shapes.clustered, shapes.hubs, shapes.tight, shapes.zero_rows])
@pytest.mark.parametrize("scale", [0, 1, 30, 100, -20])
def test_logsumexp(path, shape, scale):
    x, y = shapes.pair(50, 2003, 100, shape)
    expected = np.logaddexp.reduce(scale * reference.dot(x, y), axis=1)
    assert_allclose(xlfast.logsumexp(x, y, scale=scale), expected, rtol=0, atol=2e-6 + 4e-7 * abs(scale))
    assert_allclose(xlfast.logsumexp(x, y, scale=scale, exact=False), expected, rtol=0, atol=0.01)


def test_logsumexp_does_not_overflow(path):
    x, y = shapes.pair(20, 700, 30)
    expected = np.logaddexp.reduce(1e5 * reference.dot(x, y), axis=1)
    for exact in (True, False):
        assert_allclose(xlfast.logsumexp(x, y, scale=1e5, exact=exact), expected, rtol=1e-6)
