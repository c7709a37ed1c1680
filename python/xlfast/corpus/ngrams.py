"""Counting and finding n-grams in numbered text, where a negative number is an unknown word or a line's end."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from xlfast.io.pipeline import map_ahead

Numbers = NDArray[np.int32]
Keys = NDArray[np.int64]
Tally = tuple[Keys, NDArray[np.int64]]  # Distinct keys in rising order, and their counts.

ABSENT = -1


def pair_keys(first: Numbers, second: Numbers) -> Keys:
    """Pack two arrays of numbers into one. A key is negative where either number is."""
    return first.astype(np.int64) << 32 | second


def split_keys(keys: Keys) -> tuple[Keys, Keys]:
    return keys >> 32, keys & 0xFFFFFFFF


def positions_in(table: Keys, keys: Keys) -> Numbers:
    """Return where each key stands in the sorted `table`, or ABSENT."""
    positions = np.full(len(keys), ABSENT, np.int32)
    if len(table):
        valid = np.flatnonzero(keys >= 0)
        found = np.minimum(np.searchsorted(table, keys[valid]), len(table) - 1)
        positions[valid] = np.where(table[found] == keys[valid], found, ABSENT)
    return positions


def _summed(tallies: Sequence[Tally]) -> Tally:
    keys, counts = map(np.concatenate, zip(*tallies, strict=True))
    order = np.argsort(keys, kind="stable")  # It merges the sorted runs.
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(counts[order], starts)


def tally(keys_of: Callable[[bytes], Keys], blocks: Iterable[bytes]) -> Tally:
    """Count the keys of all blocks, leaving out negative ones, in memory that follows the distinct keys."""

    def count(block: bytes) -> Tally:
        keys = keys_of(block)
        return np.unique(keys[keys >= 0], return_counts=True)

    total: Tally = (np.empty(0, np.int64), np.empty(0, np.int64))
    waiting: list[Tally] = []
    for part in map_ahead(count, blocks):
        waiting.append(part)
        if sum(len(keys) for keys, _ in waiting) > len(total[0]):
            total, waiting = _summed([total, *waiting]), []
    return _summed([total, *waiting])


class NgramTrie:
    """Numbers the n-grams of each length. `levels[n - 2]` holds the sorted keys (first n - 1 words, last word)."""

    def __init__(self) -> None:
        self.levels: list[Keys] = []

    def walk(self, words: Numbers) -> tuple[list[Numbers], Keys]:
        """Return the number of the n-gram that starts at each position for each n, and the keys of the next level."""
        padded = np.concatenate([words, np.full(len(self.levels) + 1, ABSENT, np.int32)])
        found = [words]
        keys = pair_keys(words, padded[1 : len(words) + 1])
        for length, level in enumerate(self.levels, 2):
            found.append(positions_in(level, keys))
            keys = pair_keys(found[-1], padded[length : len(words) + length])
        return found, keys

    def words_of(self, length: int, ngrams: Keys) -> Keys:
        """Return the words (len(ngrams), length) of the n-grams with these numbers."""
        columns = []
        for level in reversed(self.levels[: length - 1]):
            ngrams, last = split_keys(level[ngrams])
            columns.append(last)
        return np.stack([ngrams, *reversed(columns)], axis=1)
