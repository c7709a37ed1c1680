"""One tile of the score matrix: its search, and the memory that this takes."""

import ctypes
from dataclasses import dataclass, replace

import numpy as np

from xlfast import backends
from xlfast.backends import Engine
from xlfast.errors import InputError
from xlfast.scale.keys import Keys, make_keys
from xlfast.scale.matrices import Matrix
from xlfast.search.operands import Float32, Operand, as_given, as_unit, placed

# Buffers are rounded up to huge pages, and files pass through chunks.
_FIXED_BYTES = 16 << 20
# A thread gathers candidates for a block of rows at a time, and the allocator may hold on to two earlier blocks.
_BLOCK_ROWS, _BLOCKS_OF_A_THREAD = 768, 3
# The kernel's key, its score and index, our key, and the copies of a merge.
_BYTES_PER_NEIGHBOUR = 64


class BadRowError(InputError):
    """A row that cannot be searched."""


@dataclass(frozen=True)
class Sweep:
    """A search of all `y` for each row of `x`, and if `backward_k` is not 0 also the reverse, or a tile of one."""

    x: Matrix
    y: Matrix
    forward_k: int
    backward_k: int
    cosine: bool
    bias: Float32 | None = None
    first_row: int = 0
    first_column: int = 0

    def tile(self, rows: slice, columns: slice) -> "Sweep":
        bias = None if self.bias is None else self.bias[columns]
        return replace(
            self, x=self.x[rows], y=self.y[columns], bias=bias, first_row=rows.start, first_column=columns.start
        )

    def portable(self) -> "Sweep":
        return replace(self, x=self.x.portable(), y=self.y.portable())

    def memory(self, threads: int) -> tuple[int, int, int]:
        """Return the bytes that a tile takes: in any case, for each of its rows, and for each of its columns."""
        width = self.x.width

        def vector(side: Matrix, k: int) -> int:
            conversion = 0 if side.dtype == np.float32 else 4 * width
            return side.row_bytes + conversion + width * 9 // 8 + 160 + _BYTES_PER_NEIGHBOUR * k

        def candidates(k: int) -> int:
            return 8 * (4 * k + min(max(width // 2, 64), 640) + 12) if k else 0

        gathering_rows = threads * _BLOCKS_OF_A_THREAD * min(_BLOCK_ROWS, len(self.x))
        fixed = _FIXED_BYTES + gathering_rows * candidates(self.forward_k)
        return fixed, vector(self.x, self.forward_k), vector(self.y, self.backward_k) + candidates(self.backward_k)


def _operand(engine: Engine, side: Matrix, cosine: bool) -> Operand:
    rows = side.read()
    try:
        if cosine:
            return as_unit(engine, side.name, rows, overwrite=rows.flags.owndata)
        return as_given(engine, side.name, rows)
    except InputError as error:
        # The check counts rows from the start of the tile.
        before, _, after = str(error).rpartition(" in row ")
        row, comma, rest = after.partition(",")
        raise BadRowError(f"{before} in row {side.source_row(int(row))}{comma}{rest}") from None


def _return_freed_memory() -> None:
    """glibc keeps freed blocks, in pieces that the next tile may not fit, so they would add to its peak."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def search_tile(tile: Sweep, device: str, threads: int) -> tuple[Keys, Keys]:
    """Return the lists of the tile's rows and of its columns, with the indices of the whole sweep."""
    _return_freed_memory()
    with backends.using(threads=threads):
        engine = backends.engine(device)
        x, y = _operand(engine, tile.x, tile.cosine), _operand(engine, tile.y, tile.cosine)
    lengths = min(tile.forward_k, len(tile.y)), min(tile.backward_k, len(tile.x))
    forward, backward = engine.topk(x.rows, y.rows, *lengths, x.scale, y.scale, placed(engine, tile.bias))
    return (
        make_keys(np.asarray(forward[0]), np.asarray(forward[1]) + tile.first_column),
        make_keys(np.asarray(backward[0]), np.asarray(backward[1]) + tile.first_row),
    )
