"""Normalisation of embedding tables, fitted once and then applied to any rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, for_blocks, map_blocks
from xlfast.errors import InputError

STEPS = ("unit", "center", "unitdim", "centeremb", "none")
UNIT_CENTER_UNIT = ("unit", "center", "unit")
FITTED_STEPS = ("center", "unitdim")

_BLOCK_VALUES = 1 << 17  # A block stays in the cache through all its steps.


@dataclass(frozen=True, eq=False)
class Normaliser:
    """Steps with their statistics, so that each row's result depends on that row alone.

    `statistics` has one vector for each "center" (the mean row) and "unitdim" (the column lengths), in order.
    """

    steps: tuple[str, ...] = ()
    statistics: tuple[NDArray[np.float64], ...] = ()

    def apply(self, x: Floats, out: Floats | None = None) -> Floats:
        """Return the normalised rows of `x` (n, d), in `out` or a new array: float64 for float64, else float32."""
        result = np.empty(x.shape, _working_type(x)) if out is None else out
        for_blocks(lambda block: self.apply_block(x[block], result[block]), len(x), block_rows=_block_rows(x))
        return result

    def apply_block(self, rows: Floats, out: Floats | None = None) -> Floats:
        """Do what `apply` does on the calling thread."""
        if out is None:
            out = np.empty(rows.shape, _working_type(rows))
        out[...] = rows
        statistics = iter(self.statistics)
        for step in self.steps:
            if step == "unit":
                np.divide(out, _row_lengths(out)[:, None], out=out)
            elif step == "center":
                np.subtract(out, next(statistics).astype(out.dtype), out=out)
            elif step == "unitdim":
                np.divide(out, next(statistics).astype(out.dtype), out=out)
            elif step == "centeremb":
                np.subtract(out, out.mean(axis=1, keepdims=True), out=out)
        return out

    def approximate_inverse(self, x: Floats) -> tuple[Floats, Floats]:
        """Return `scale` and `offset` (d) such that `apply(x) * scale + offset` is near `x`.

        Each "unit" is undone with the median length that rows of `x` had there, and "centeremb" not at all.
        """
        scale, offset = np.ones(x.shape[1]), np.zeros(x.shape[1])
        used = 0
        for position, step in enumerate(self.steps):
            if step == "unit":
                scale = scale * np.median(_row_lengths(Normaliser(self.steps[:position], self.statistics).apply(x)))
            elif step == "center":
                offset = offset + scale * self.statistics[used]
            elif step == "unitdim":
                scale = scale * self.statistics[used]
            used += step in FITTED_STEPS
        return scale, offset


def normalise(x: Floats, steps: Sequence[str]) -> Floats:
    """Return a copy of `x` (n, d) with `steps` applied from left to right.

    "unit" scales rows to length 1, "center" subtracts the mean row, "unitdim" scales columns to length 1,
    "centeremb" subtracts from each row the mean of its entries, and "none" does nothing. Zero lengths count as 1.
    """
    return fit_normaliser(lambda: [x], steps).apply(x)


def fit_normaliser(read: Callable[[], Iterable[Floats]], steps: Sequence[str]) -> Normaliser:
    """Fit `steps` to the table that `read()` yields in blocks; it is read once for each "center" and "unitdim"."""
    steps = checked_steps(steps)
    statistics: tuple[NDArray[np.float64], ...] = ()
    for position, step in enumerate(steps):
        if step in FITTED_STEPS:
            statistics += (_statistic(step, Normaliser(steps[:position], statistics), read()),)
    return Normaliser(steps, statistics)


def checked_steps(steps: Sequence[str]) -> tuple[str, ...]:
    """Return `steps` as a tuple, refusing unknown names."""
    names = (steps,) if isinstance(steps, str) else tuple(steps)
    for name in names:
        if name not in STEPS:
            raise InputError(f"unknown normalisation step {name!r}; choose from {', '.join(STEPS)}")
    return names


def _statistic(step: str, earlier: Normaliser, blocks: Iterable[Floats]) -> NDArray[np.float64]:
    total = np.zeros(1)
    count = 0
    for rows in blocks:
        total = total + _column_sums(rows, earlier, squared=step == "unitdim")
        count += len(rows)
    if step == "center":
        return total / max(count, 1)
    return np.where(total > 0, np.sqrt(total), 1.0)


def _column_sums(x: Floats, earlier: Normaliser, *, squared: bool) -> NDArray[np.float64]:
    def block_sums(block: slice) -> NDArray[np.float64]:
        rows = earlier.apply_block(x[block])
        values = np.square(rows, dtype=np.float64) if squared else rows
        sums: NDArray[np.float64] = values.sum(axis=0, dtype=np.float64)
        return sums

    return sum(map_blocks(block_sums, len(x), block_rows=_block_rows(x)), np.zeros(x.shape[1]))


def _row_lengths(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    # Squares leave float32's range long before the values do.
    extreme = (lengths < 1e-15) | (lengths > 1e15)
    if extreme.any():
        lengths[extreme] = np.hypot.reduce(rows[extreme], axis=1, initial=0)
        lengths[lengths == 0] = 1
    return lengths


def _working_type(x: Floats) -> type[np.float32 | np.float64]:
    return np.float64 if x.dtype == np.float64 else np.float32


def _block_rows(x: Floats) -> int:
    return max(1, _BLOCK_VALUES // max(1, x.shape[1]))
