"""Cutting a sweep into tiles that fit a memory budget and keep all workers busy."""

import re
from collections.abc import Iterator

import numpy as np

from xlfast.errors import InputError
from xlfast.scale.tiles import Sweep
from xlfast.search.operands import count

_LEAST_SIDE = 256
# Reading, packing and rescoring one vector of a tile takes about as long as this many pairs.
_PAIRS_PER_VECTOR = 3000


def parse_size(size: int | str) -> int:
    """Return the bytes in a size such as 500000, "512M" or "1.5 GB". K, M, G and T are powers of 1,024."""
    if not isinstance(size, str):
        return count("memory", size)
    found = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])i?)?b?", size.strip().lower())
    if not found:
        raise InputError(f"memory must be a size such as 512M or 8G, not {size!r}")
    return count("memory", int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")))


def megabytes(size: int) -> str:
    return f"{-(-size // 2**20)}M"


def tile_bytes(sweep: Sweep, shape: tuple[int, int], threads: int) -> int:
    fixed, per_row, per_column = sweep.memory(threads)
    return fixed + shape[0] * per_row + shape[1] * per_column


def least_bytes(sweep: Sweep, threads: int) -> int:
    return tile_bytes(sweep, (min(len(sweep.x), _LEAST_SIDE), min(len(sweep.y), _LEAST_SIDE)), threads)


def affordable_threads(sweep: Sweep, budget: int, threads: int) -> int:
    """Return up to `threads`, so that their scratch leaves half of the spare memory to the tiles."""
    least = least_bytes(sweep, 1)
    return min(threads, 1 + max(budget - least, 0) // 2 // (least_bytes(sweep, 2) - least))


def tile_shape(sweep: Sweep, budget: int, threads: int, workers: int) -> tuple[int, int]:
    """Return the rows and columns of the tiles that finish soonest. `budget` is at least `least_bytes`."""
    n, m = len(sweep.x), len(sweep.y)
    fixed, per_row, per_column = sweep.memory(threads)
    shapes: dict[tuple[int, int], int] = {}
    for row_blocks in {*range(1, min(n, 256) + 1), *np.geomspace(1, n, 1000).astype(int).tolist()}:
        rows = -(-n // row_blocks)
        most_columns = (budget - fixed - rows * per_row) // per_column
        if most_columns >= 1:
            columns = -(-m // max(-(-m // most_columns), -(-workers // row_blocks)))
            tiles = -(-n // rows) * -(-m // columns)
            shapes[rows, columns] = -(-tiles // workers) * (rows * columns + _PAIRS_PER_VECTOR * (rows + columns))
    return min(shapes, key=lambda shape: (shapes[shape], shape))


def diagonals(row_blocks: int, column_blocks: int) -> Iterator[tuple[int, int]]:
    """Yield every tile, in an order that reads each block early, so that a bad row stops the job early."""
    longer, shorter = max(row_blocks, column_blocks), min(row_blocks, column_blocks)
    for shift in range(shorter):
        for place in range(longer):
            other = (place + shift) % shorter
            yield (place, other) if row_blocks == longer else (other, place)
