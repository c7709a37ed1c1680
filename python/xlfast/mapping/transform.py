"""The function that takes one side's vectors, as they are in its file, into the shared space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast import _mapping
from xlfast.backends import thread_count
from xlfast.dense import Floats
from xlfast.normalisation import Normaliser


@dataclass(frozen=True, eq=False)
class Transform:
    """Maps rows `v` of `width` values to `normaliser.apply(v) @ matrix + offset`, leaving out what is None."""

    width: int
    normaliser: Normaliser
    matrix: Floats | None = None
    offset: Floats | None = None

    @classmethod
    def of(cls, width: int, normaliser: Normaliser, matrix: Floats | None, offset: Floats | None = None) -> "Transform":
        """Return the transform with its arrays in the form in which they are applied and saved."""
        matrix, offset = (None if part is None else np.ascontiguousarray(part, np.float32) for part in (matrix, offset))
        return cls(width, normaliser, matrix, offset)

    @property
    def output_width(self) -> int:
        return self.width if self.matrix is None else int(self.matrix.shape[1])

    def apply(self, vectors: Floats) -> NDArray[np.float32]:
        """Return the mapped rows of `vectors` (n, width), as a new array. Each depends on its own input alone."""
        return self.project(self.normaliser.apply(vectors))

    def project(self, normalised: Floats) -> NDArray[np.float32]:
        """Do the rest of `apply` for rows that are already normalised."""
        if self.matrix is None:
            mapped = normalised.astype(np.float32)
        else:
            mapped = _mapping.multiply(normalised, self.matrix, thread_count())
        return mapped if self.offset is None else np.add(mapped, self.offset, out=mapped)
