"""What the methods that train against nearest neighbours have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast import _mapping
from xlfast.backends import thread_count
from xlfast.dense import Floats, Indices


class DistinctRows(NamedTuple):
    """One column of a dictionary, so that a word with several translations is searched for once."""

    rows: Indices
    of_pair: Indices
    """The position in `rows` of each pair's word."""

    @classmethod
    def of(cls, column: Indices) -> "DistinctRows":
        return cls(*np.unique(column, return_inverse=True))

    def total(self, values: Floats) -> NDArray[np.float64]:
        """Sum one value for each pair into one for each word."""
        return np.bincount(self.of_pair, values, len(self.rows)).astype(np.float64)


def weighted_sums(table: Floats, indices: Indices, weights: Floats) -> Floats:
    """Return, for each row i of `indices` (n, k), the sum over j of `weights[i, j] * table[indices[i, j]]`."""
    return _mapping.weighted_sums(table, indices, np.broadcast_to(weights, indices.shape), thread_count())
