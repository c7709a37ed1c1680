"""The form that most retrieval rules take: a dot product, plus one term for each candidate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices, for_blocks
from xlfast.search import topk

_BLOCK_SCORES = 1 << 23
_DEEPEST_CORRECTION = 1000


def dense_block_rows(columns: int) -> int:
    """Return how many rows of a dense table of scores to hold at once."""
    return min(256, max(1, _BLOCK_SCORES // columns))


@dataclass(frozen=True)
class Ranking:
    """Query i ranks candidate j by `x[i] . y[j] + bias[j]`."""

    x: Floats
    y: Floats
    bias: Floats | None = None

    def best(self, k: int, device: str) -> "Retrieved":
        return Retrieved(*topk(self.x, self.y, k, bias=self.bias, device=device), self)

    def best_once_corrected(self, true_bias: Callable[[Indices], Floats], k: int, device: str) -> "Retrieved":
        """Return the `k` best by `true_bias(candidates)`, which is costly and never above `bias`, and update `bias`.

        Only contenders are corrected: once a query's best `k` are, no other candidate can pass them.
        """
        assert self.bias is not None
        corrected, contested, depth = np.zeros(len(self.y), bool), np.arange(len(self.x)), k
        while len(contested):
            listed = topk(self.x[contested], self.y, depth, bias=self.bias, device=device).indices
            doubtful = ~corrected[listed] & (corrected[listed].cumsum(axis=1) < k)
            if len(candidates := np.unique(listed[doubtful])):
                self.bias[candidates], corrected[candidates] = true_bias(candidates), True
            contested, depth = contested[doubtful.any(axis=1)], min(2 * depth + 2, k + _DEEPEST_CORRECTION)
        return self.best(k, device)

    def ranks(self, queries: Indices, candidates: Indices) -> NDArray[np.int64]:
        """Return the rank, from 1, of each candidate for its query. Equal scores rank by index."""
        ranks = np.empty(len(queries), np.int64)

        def count(block: slice) -> None:
            distinct, of_pair = np.unique(queries[block], return_inverse=True)
            scores = self.x[distinct] @ self.y.T
            if self.bias is not None:
                scores += self.bias
            for pair, (row, column) in enumerate(zip(of_pair, candidates[block], strict=True), block.start):
                before, own, after = scores[row, :column], scores[row, column], scores[row, column:]
                ranks[pair] = 1 + np.count_nonzero(before >= own) + np.count_nonzero(after > own)

        for_blocks(count, len(queries), block_rows=dense_block_rows(len(self.y)))
        return ranks


class Retrieved(NamedTuple):
    """Each query's best candidates, best first; both arrays have shape (queries, k)."""

    scores: Floats
    indices: NDArray[np.int64]
    ranking: Ranking | None = None  # The order of all the candidates, for rules that have this form.
