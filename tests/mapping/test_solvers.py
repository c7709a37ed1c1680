import numpy as np
import pytest
from numpy.testing import assert_allclose

from mapping_cases import cosines, problem_of, published_map, rotation_between
from xlfast.mapping.seeds import identical_pairs, numeral_pairs
from xlfast.mapping.solvers import MultiStep, least_squares, multi_step, procrustes
from xlfast.synthetic import make_pair


@pytest.fixture(params=[24, 17, 31], ids="target width {}".format)
def case(request):
    problem = problem_of(make_pair(1500, 24, target_width=request.param), 1200)
    return problem.x, problem.z, np.concatenate([problem.pairs, problem.pairs[:300]])


def test_procrustes_and_least_squares_match_float64(case):
    x, z, pairs = case
    rows = np.float64(x[pairs[:, 0]]), np.float64(z[pairs[:, 1]])
    assert_allclose(procrustes(x, z, pairs), rotation_between(*rows), atol=1e-5)
    assert_allclose(least_squares(x, z, pairs), np.linalg.lstsq(*rows)[0], atol=1e-8)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0, 1)])
def test_multi_step_matches_the_published_steps(case, a, b):
    x, z, pairs = case
    source_map, target_map = multi_step(x, z, pairs, MultiStep(source_reweight=a, target_reweight=b))
    assert_allclose(cosines(x @ source_map, z @ target_map), cosines(*published_map(x, z, pairs, a, b)), atol=1e-7)


def test_too_few_pairs_give_the_smallest_exact_fit(case):
    x, z, pairs = case
    few = pairs[:5]
    assert_allclose(least_squares(x, z, few), np.linalg.pinv(np.float64(x[few[:, 0]])) @ z[few[:, 1]], atol=1e-7)
    assert all(np.abs(side).max() < 100 for side in multi_step(x, z, few))


def test_seeds_come_in_source_order():
    source, target = ["z", "12", "Paris", "٣", "7", "1.5"], ["7", "paris", "12", "z", "٣", "1.5", "z"]
    assert identical_pairs(source, target).tolist() == [[0, 3], [1, 2], [3, 4], [4, 0], [5, 5]]
    assert numeral_pairs(source, target).tolist() == [[1, 2], [4, 0]]
    assert numeral_pairs(["a"], ["b"]).shape == (0, 2)
