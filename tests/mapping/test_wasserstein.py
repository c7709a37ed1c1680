import numpy as np
import pytest
from numpy.testing import assert_allclose

from mapping_cases import problem_of
from xlfast.mapping.methods.wasserstein import softly_matched
from xlfast.mapping.transport import transport_plan
from xlfast.synthetic import make_pair


def plain_plan(cost, entropy):
    kernel, columns = np.exp(-(cost - cost.min(axis=1, keepdims=True)) / entropy), np.ones(len(cost))
    for _ in range(500):
        rows = 1 / (kernel @ columns)
        columns = 1 / (rows @ kernel)
    return rows[:, None] * kernel * columns


@pytest.mark.parametrize("words", [50, 1100])
def test_plan_matches_float64(words):
    problem = problem_of(make_pair(words, 30))
    expected = plain_plan(-np.float64(problem.x) @ problem.z.T, 0.05)
    assert_allclose(transport_plan(problem.x, problem.z, 0.05), expected, atol=1e-3)


def test_convex_start_matches_the_dense_formula():
    pair = make_pair(120, 10, target_width=8)
    a, b = pair.source.vectors / 2, pair.target.vectors / 3
    kx, kz = np.float64(a) @ a.T, np.float64(b) @ b.T
    kz *= np.linalg.norm(kx) / np.linalg.norm(kz)
    plan = np.full((120, 120), 1 / 120)
    for step in range(1, 6):
        plan += 2 / (2 + step) * (plain_plan(plan @ kx @ kx + kz @ kz @ plan - 2 * kz @ plan @ kx, 0.5) - plan)
    assert_allclose(softly_matched(a, b, 5, 0.5), plan @ a, atol=1e-3)
