import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.utils.estimator_checks import parametrize_with_checks

from xlfast.sklearn import KNeighborsTransformer


@parametrize_with_checks([KNeighborsTransformer(), KNeighborsTransformer(metric="cosine", mode="connectivity")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_the_graph_is_scikit_learns(mode, metric):
    x, y = np.split(np.random.default_rng(0).standard_normal((500, 12)), [60])
    ours, theirs = (
        kind(mode=mode, metric=metric, n_neighbors=4).fit(y)
        for kind in (KNeighborsTransformer, neighbors.KNeighborsTransformer)
    )
    for call in (lambda model: model.transform(x), lambda model: model.kneighbors_graph(mode=mode)):
        found, expected = call(ours), call(theirs)
        assert (type(found), found.shape, found.dtype) == (type(expected), expected.shape, expected.dtype)
        assert_array_equal(found.indices, expected.indices)
        assert_allclose(found.data, expected.data, rtol=1e-5, atol=1e-6)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_float64_far_from_the_origin():
    x = np.random.default_rng(0).standard_normal((300, 5))
    near, far = (KNeighborsTransformer().fit(rows).kneighbors(rows) for rows in (x, x + 1e9))
    assert_allclose(far, near, atol=1e-5)


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("unit", [1e-27, 1e25])
def test_rows_whose_squares_are_beyond_float32(dtype, unit):
    x = np.random.default_rng(0).standard_normal((300, 5)).astype(dtype)
    plain, scaled = (KNeighborsTransformer().fit(rows).kneighbors(rows) for rows in (x, x * unit))
    assert_allclose((scaled[0] / unit, scaled[1]), plain, atol=1e-5)


@pytest.mark.parametrize("n_jobs", [-1, -1000, 3])
def test_scikit_learns_usual_options(n_jobs):
    graph = KNeighborsTransformer(n_neighbors=1, metric="minkowski", n_jobs=n_jobs).fit_transform([[0, 0], [3, 4]])
    assert graph.toarray().tolist() == [[0, 5], [5, 0]]


def test_a_row_is_not_its_own_neighbour_among_duplicates():
    indices = KNeighborsTransformer(n_neighbors=2).fit(np.ones((6, 3))).kneighbors(return_distance=False)
    assert indices.tolist() == [[1, 2], [0, 2]] + [[0, 1]] * 4


@pytest.mark.parametrize("option", [{"metric": "manhattan"}, {"mode": "both"}, {"n_neighbors": 0}, {"n_neighbors": 4}])
def test_refusals(option):
    with pytest.raises(ValueError, match=r"unknown|at least 1|n_samples_fit = 4"):
        KNeighborsTransformer(**option).fit_transform(np.eye(4))
