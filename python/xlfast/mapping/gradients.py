"""What the methods that train against nearest neighbours have in common."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices, for_blocks

_BLOCK_VALUES = 1 << 19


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
    weights = np.broadcast_to(weights.astype(table.dtype), indices.shape)
    sums = np.empty((len(indices), 1, table.shape[1]), table.dtype)

    def add_up(block: slice) -> None:
        np.matmul(weights[block, None], table.take(indices[block], axis=0), out=sums[block])

    for_blocks(add_up, len(indices), block_rows=max(1, _BLOCK_VALUES // (indices.shape[1] * table.shape[1])))
    return sums[:, 0]
