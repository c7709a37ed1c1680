"""The function that takes one side's vectors, as they are in its file, into the shared space."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, for_blocks
from xlfast.normalisation import Normaliser

_BLOCK_ROWS = 384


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
        """Return the mapped rows of `vectors` (n, width), as a new array."""
        mapped = np.empty((len(vectors), self.output_width), np.float32)

        # In float32, BLAS rounds a row differently according to its place in the block.
        matrix = None if self.matrix is None else self.matrix.astype(np.float64)

        def map_block(block: slice) -> None:
            rows = self.normaliser.apply_block(vectors[block])
            mapped[block] = rows if matrix is None else rows @ matrix
            if self.offset is not None:
                mapped[block] += self.offset

        for_blocks(map_block, len(vectors), block_rows=_BLOCK_ROWS)
        return mapped
