"""CSLS from merged lists. As in docs/exactness.md, one sweep proves most rows, and only the rest are swept again."""

from dataclasses import dataclass

import numpy as np

from xlfast.scale.jobs import Job
from xlfast.scale.keys import NO_KEY, Keys, best_of, indices_of, make_keys, mean_scores, scores_of
from xlfast.scale.lists import Lists
from xlfast.scale.matrices import Matrix, Numbers, slices
from xlfast.scale.tiles import Sweep
from xlfast.search import Neighbours
from xlfast.search.operands import Float32

_SPARE_NEIGHBOURS = 8
_KEYS_AT_ONCE = 1 << 16


def plain_length(k: int, neighbourhood: int) -> int:
    return max(neighbourhood, k + k // 2) + _SPARE_NEIGHBOURS


def held_bytes(k: int) -> int:
    """Return the memory for each row of either side, besides the tiles and the result."""
    return 64 + 24 * k


@dataclass(frozen=True)
class PlainSide:
    """What a side's lists of plain neighbours say of it."""

    matrix: Matrix
    lists: Lists
    means: Float32
    last: Keys

    @classmethod
    def of(cls, matrix: Matrix, lists: Lists, neighbourhood: int) -> "PlainSide":
        side = cls(matrix, lists, np.empty(len(matrix), np.float32), np.empty(len(matrix), np.int64))
        for rows, keys in lists:
            side.means[rows], side.last[rows] = mean_scores(keys[:, :neighbourhood]), keys[:, -1]
        return side


def _admit(known: Keys, rows: Numbers, keys: Keys) -> None:
    """Merge single keys into the lists of their `rows`, which may repeat."""
    is_better = keys > known[rows, -1]
    rows, keys, k = rows[is_better], keys[is_better], known.shape[1]
    order = np.lexsort((~keys, rows))
    rows, keys = rows[order], keys[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    touched, places = np.unique(rows, return_inverse=True)
    for part in slices(len(touched), 1 + _KEYS_AT_ONCE // k):
        offered = np.full((part.stop - part.start, k), NO_KEY)
        chosen = (ranks < k) & (places >= part.start) & (places < part.stop)
        offered[places[chosen] - part.start, ranks[chosen]] = keys[chosen]
        known[touched[part]] = best_of(k, known[touched[part]], offered)


def _known_pairs(own: PlainSide, other: PlainSide, bias: Float32, k: int) -> Keys:
    """Return each row's `k` best among the pairs that either side has listed."""
    known = np.empty((len(own.matrix), k), np.int64)
    for rows, keys in own.lists:
        known[rows] = best_of(k, make_keys(scores_of(keys) + bias[indices_of(keys)], indices_of(keys)))
    for block, keys in other.lists:
        for part in slices(len(keys), 1 + _KEYS_AT_ONCE // keys.shape[1]):
            listed, scores = indices_of(keys[part]), scores_of(keys[part])
            columns = block.start + np.arange(part.start, part.stop)[:, None]
            is_new = make_keys(scores, columns) < own.last[listed]
            _admit(known, listed[is_new], make_keys(scores + bias[columns], columns)[is_new])
    return known


def _doubtful_rows(own: PlainSide, other: PlainSide, bias: Float32, bars: Float32) -> Numbers:
    """Return the rows whose bar an unlisted pair might reach. Its product is at most the last of either list."""
    order = np.argsort(-bias)
    best_so_far = np.maximum.accumulate((scores_of(other.last) + bias)[order])
    # Of the columns that could reach a bar, the first has the highest bias.
    first = np.searchsorted(best_so_far, bars)
    in_reach = scores_of(own.last) + bias[order[np.minimum(first, len(order) - 1)]] >= bars
    return np.flatnonzero((first < len(order)) & in_reach)


def corrected(job: Job, name: str, own: PlainSide, other: PlainSide, k: int) -> Neighbours:
    """Return the `k` best rows of `other` for each row of `own`, by CSLS."""
    k, bias = min(k, len(other.matrix)), other.means * np.float32(-0.5)
    known = _known_pairs(own, other, bias, k)
    doubtful = _doubtful_rows(own, other, bias, scores_of(known[:, -1]))
    if len(doubtful):
        for rows, keys in job.run(name, Sweep(own.matrix[doubtful], other.matrix, k, 0, True, bias))[0]:
            known[doubtful[rows]] = keys
    return Neighbours(2 * scores_of(known) - own.means[:, None], indices_of(known))
