"""A table of words and their vectors."""

import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.errors import InputError, MissingExtraError


class Embeddings:
    """`words` (n) and their float32 `vectors` (n, d), the most frequent word first."""

    def __init__(self, words: Iterable[str], vectors: ArrayLike) -> None:
        self.words: list[str] = words if isinstance(words, list) else list(words)
        self.vectors: NDArray[np.float32] = np.asarray(vectors, np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise InputError(
                f"vectors must have one row for each of the {len(self.words)} words, not shape {self.vectors.shape}"
            )

    @classmethod
    def from_gensim(cls, keyed: Any) -> "Embeddings":
        """Return the words of gensim's `KeyedVectors`, as strings, and their vectors without a copy."""
        rows = [row for row, key in enumerate(keyed.index_to_key) if key is not None]  # None marks an unfilled row.
        has_gaps = rows and rows[-1] >= len(rows)
        words = [str(keyed.index_to_key[row]) for row in rows]
        return cls(words, keyed.vectors[rows] if has_gaps else keyed.vectors[: len(rows)])

    def to_gensim(self) -> Any:
        """Return gensim's `KeyedVectors`, which share these vectors. A repeated word keeps its first."""
        try:
            from gensim.models import KeyedVectors
        except ModuleNotFoundError as error:
            raise MissingExtraError('this needs gensim, which comes with: pip install ".[text]"') from error
        words = list(dict.fromkeys(self.words))
        keyed = KeyedVectors(self.width)
        keyed.vectors = self.vectors if len(words) == len(self) else self.vectors[[self.index[word] for word in words]]
        keyed.index_to_key, keyed.next_index = words, len(words)
        keyed.key_to_index = {word: row for row, word in enumerate(words)}
        return keyed

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's first row."""
        return dict(zip(reversed(self.words), reversed(range(len(self))), strict=True))

    @property
    def width(self) -> int:
        return int(self.vectors.shape[1])

    def head(self, count: int | None) -> "Embeddings":
        """Return the first `count` rows (all for None), without copying the vectors."""
        if count is None or count >= len(self):
            return self
        return Embeddings(self.words[:count], self.vectors[:count])

    def __len__(self) -> int:
        return len(self.vectors)

    def __contains__(self, word: object) -> bool:
        return word in self.index

    def __repr__(self) -> str:
        return f"<Embeddings: {len(self)} words, width {self.width}>"


def is_gensim(table: object) -> bool:
    """Say whether `table` is gensim's `KeyedVectors`, without importing gensim."""
    return isinstance(table, getattr(sys.modules.get("gensim.models.keyedvectors"), "KeyedVectors", ()))


def unwrapped(table: Any) -> Any:
    """Return gensim's `KeyedVectors` as `Embeddings`, and anything else as it is."""
    return Embeddings.from_gensim(table) if is_gensim(table) else table
