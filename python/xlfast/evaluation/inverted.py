"""Inverted nearest neighbours: a query prefers the candidates that rank it highest among all the sources.

Each target lists its nearest sources, which settles most queries. For the rest, ranks among a sample of the sources
rule out nearly all the targets, and the others get their true ranks.
"""

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices, for_blocks
from xlfast.evaluation.ranking import Retrieved, dense_block_rows
from xlfast.search import topk

_SAMPLING = 12
_BLOCK_ENTRIES = 1 << 23
_HELD_RANKS = 1 << 26

# One for each (query, target) pair: the query's number, its rank from 0, the dot product, the target's row.
_Entries = NDArray[np.void]
_ENTRY = np.dtype([("query", np.int64), ("rank", np.int64), ("score", np.float32), ("target", np.int64)])


def _entries(*columns: NDArray[np.generic]) -> _Entries:
    entries = np.empty(len(columns[0]), _ENTRY)
    for name, column in zip(("query", "rank", "score", "target"), columns, strict=True):
        entries[name] = column
    return entries


def _best(entries: _Entries, k: int) -> _Entries:
    """Keep the `k` best entries of each query, in order."""
    entries = entries[np.lexsort((entries["target"], -entries["score"], entries["rank"], entries["query"]))]
    kept: _Entries = entries[np.arange(len(entries)) - np.searchsorted(entries["query"], entries["query"]) < k]
    return kept


def _from_lists(x: Floats, y: Floats, rows: Indices, k: int, device: str) -> _Entries:
    query_of = np.full(len(x), -1)
    query_of[rows] = np.arange(len(rows))
    depth = 30 + 10 * k
    best, step = np.empty(0, _ENTRY), max(1, _BLOCK_ENTRIES // depth)
    for start in range(0, len(y), step):
        scores, sources = topk(y[start : start + step], x, depth, device=device)
        target, rank = np.nonzero(query_of[sources] >= 0)
        found = _entries(query_of[sources[target, rank]], rank, scores[target, rank], start + target)
        best = _best(np.concatenate([best, found]), k)
    return best


def _ranks(x: Floats, y: Floats, rows: Indices) -> NDArray[np.int32]:
    """Return how many rows of `x` each row of `y` prefers to each of `rows`."""
    ranks = np.empty((len(y), len(rows)), np.int32)

    def rank_block(block: slice) -> None:
        scores = y[block] @ x.T
        own = scores[:, rows]
        scores.sort(axis=1)
        ranks[block] = len(x) - np.array(
            [row.searchsorted(mine, "right") for row, mine in zip(scores, own, strict=True)]
        )

    for_blocks(rank_block, len(y), block_rows=dense_block_rows(len(x)))
    return ranks


def _from_ranks(x: Floats, y: Floats, rows: Indices, k: int) -> _Entries:
    sample = np.union1d(rows, np.arange(0, len(x), _SAMPLING))
    ranks = _ranks(x[sample], y, sample.searchsorted(rows))  # They can only grow as sources are added.
    true, bar, tried = np.zeros(len(y), bool), np.full(len(rows), len(x)), k
    while ((ranks <= bar).any(axis=1) & ~true).any():
        promising = np.minimum(bar, np.partition(ranks, tried - 1, axis=0)[tried - 1])
        doubtful = np.flatnonzero((ranks <= promising).any(axis=1) & ~true)
        ranks[doubtful], true[doubtful] = _ranks(x, y[doubtful], rows), True
        bar, tried = np.partition(ranks[true], k - 1, axis=0)[k - 1], min(4 * tried, len(y))
    target, query = np.nonzero(ranks <= bar)
    scores = np.einsum("ij,ij->i", x[rows[query]], y[target])
    return _best(_entries(query, ranks[target, query], scores, target), k)


def inverted_neighbours(x: Floats, y: Floats, queries: Indices, k: int, device: str) -> Retrieved:
    """Rank `y` for the rows `queries` of `x`. Scores are minus the query's rank; the dot product breaks ties."""
    k = min(k, len(y))
    rows, of_query = np.unique(queries, return_inverse=True)
    listed = _from_lists(x, y, rows, k, device)
    settled = np.bincount(listed["query"], minlength=len(rows)) == k
    best = np.empty((len(rows), k), _ENTRY)
    best[settled] = listed[settled[listed["query"]]].reshape(-1, k)
    left, step = np.flatnonzero(~settled), max(1, _HELD_RANKS // len(y))
    for start in range(0, len(left), step):
        group = left[start : start + step]
        best[group] = _from_ranks(x, y, rows[group], k).reshape(-1, k)
    return Retrieved(-1 - best["rank"][of_query].astype(np.float32), best["target"][of_query])
