"""A table of words and their vectors."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.errors import InputError


class Embeddings:
    """`words` (n) and their float32 `vectors` (n, d), the most frequent word first."""

    def __init__(self, words: Iterable[str], vectors: ArrayLike) -> None:
        self.words: list[str] = words if isinstance(words, list) else list(words)
        self.vectors: NDArray[np.float32] = np.asarray(vectors, np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words):
            raise InputError(
                f"vectors must have one row for each of the {len(self.words)} words, not shape {self.vectors.shape}"
            )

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
