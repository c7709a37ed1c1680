"""Rows of different lengths, in the two arrays that the native code takes."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Ragged(NamedTuple):
    """Row r is `values[starts[r] : starts[r + 1]]`."""

    values: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def sized(cls, values: NDArray[np.int32], sizes: Sequence[int] | NDArray[np.int64]) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]))

    @classmethod
    def numbered(cls, rows: Iterable[Sequence[str]], numbers: dict[str, int]) -> "Ragged":
        """Replace each item by its entry in `numbers`, to which new items are added."""
        values, sizes = array("i"), []
        for row in rows:
            values.extend([numbers.setdefault(item, len(numbers)) for item in row])
            sizes.append(len(row))
        return cls.sized(np.array(values, np.int32), sizes)

    def rows(self, first: int, end: int) -> "Ragged":
        starts = self.starts[first : end + 1]
        return Ragged(self.values[starts[0] : starts[-1]], starts - starts[0])

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        return cls.sized(np.concatenate([part.values for part in parts]), sizes)
