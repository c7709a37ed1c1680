import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xlfast import _mapping


@pytest.mark.parametrize(("count", "depth", "columns"), [(0, 3, 2), (1, 1, 1), (7, 300, 17), (401, 33, 300)])
def test_multiply_matches_float64_wherever_a_row_stands(count, depth, columns):
    random = np.random.default_rng(0)
    rows, matrix = (
        random.standard_normal((count, depth), np.float32),
        random.standard_normal((depth, columns), np.float32),
    )
    product = _mapping.multiply(rows, matrix, 3)
    assert_allclose(product, rows.astype(np.float64) @ matrix, atol=1e-4)
    assert_array_equal(_mapping.multiply(rows[:0:-1], matrix, 1), product[:0:-1])


def test_weighted_sums_match_float64():
    random = np.random.default_rng(0)
    table, weights, indices = (
        random.normal(size=(50, 37)),
        random.normal(size=(200, 7)),
        random.integers(50, size=(200, 7)),
    )
    expected = np.einsum("ij,ijk->ik", weights, table[indices])
    assert_allclose(_mapping.weighted_sums(table, indices, weights, 2), expected, atol=1e-5)
    with pytest.raises(IndexError):
        _mapping.weighted_sums(table, indices + 1, weights, 2)
