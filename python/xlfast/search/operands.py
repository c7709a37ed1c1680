"""Checks the arguments of a search, and hands them to the kernels without a copy where it can."""

import operator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast._kernels import MAX_DIM, Engine
from xlfast.errors import InputError

Float32 = NDArray[np.float32]

MAX_ROWS = 2_000_000_000
# Scores, and the few sums taken of them, must stay inside float32.
MAX_NORM = 1e18
MAX_BIAS = 1e37
# Between these, squares and products of entries keep their full precision.
_SAFE_SQUARES = (1e-24, 1e24)


@dataclass(frozen=True)
class Operand:
    """Float32 rows, each standing for itself times its `scale`."""

    rows: Float32
    scale: Float32 | None = None

    def take(self, indices: NDArray[np.int64]) -> "Operand":
        return Operand(self.rows[indices], None if self.scale is None else self.scale[indices])


def count(name: str, value: int, *, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, checked to be `least` or more, and capped at `most`."""
    try:
        value = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {value!r}") from None
    if value < least:
        raise InputError(f"{name} must be at least {least}, not {value}")
    return value if most is None else min(value, most)


def _numbers(name: str, values: ArrayLike) -> NDArray[np.generic]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def _as_float32(array: NDArray[np.generic]) -> Float32:
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def matrix(name: str, values: ArrayLike) -> NDArray[np.generic]:
    """Return `values` as an array, checked to be a matrix within the size limits."""
    array = _numbers(name, values)
    if array.ndim != 2:
        raise InputError(f"{name} must have shape (rows, width), not {array.shape}")
    if not 1 <= array.shape[1] <= MAX_DIM or len(array) > MAX_ROWS:
        raise InputError(
            f"{name} has shape {array.shape}; the limits are {MAX_ROWS:,} rows and widths 1 to {MAX_DIM:,}"
        )
    return array


def _require_finite(name: str, array: NDArray[np.generic], suspects: NDArray[np.intp]) -> None:
    for row in suspects:
        if not np.isfinite(array[row]).all():
            raise InputError(f"{name} has NaN or infinity in row {row}")


def as_given(engine: Engine, name: str, values: ArrayLike) -> Operand:
    """Return the rows themselves, checked to be finite."""
    array = matrix(name, values)
    rows = _as_float32(array)
    too_long = np.flatnonzero(~(engine.squared_norms(rows) <= MAX_NORM**2))
    if len(too_long):
        _require_finite(name, array, too_long)
        raise InputError(f"{name} has a norm above {MAX_NORM:g} in row {too_long[0]}, so scores would overflow float32")
    return Operand(rows)


def as_unit(engine: Engine, name: str, values: ArrayLike) -> Operand:
    """Return the rows with the scales that make them unit length; a zero row stays zero."""
    array = matrix(name, values)
    rows = _as_float32(array)
    squares = engine.squared_norms(rows)
    unsafe = np.flatnonzero(~((squares >= _SAFE_SQUARES[0]) & (squares <= _SAFE_SQUARES[1])))
    extreme = unsafe[np.any(array[unsafe], axis=1)]
    if len(extreme):
        _require_finite(name, array, extreme)
        originals = array[extreme].astype(np.float64)
        rows = rows.copy()
        rows[extreme] = originals / np.abs(originals).max(axis=1, keepdims=True)
        squares = engine.squared_norms(rows)
    return Operand(rows, np.reciprocal(np.sqrt(np.where(squares > 0, squares, np.float32(1)))))


def require_same_width(x: Operand, y: Operand) -> None:
    if x.rows.shape[1] != y.rows.shape[1]:
        raise InputError(f"the rows of x and y differ in width: x has shape {x.rows.shape} and y has {y.rows.shape}")


def require_rows(**operands: Operand) -> None:
    for name, operand in operands.items():
        if not len(operand.rows):
            raise InputError(f"{name} has no rows")


def bias_for(y: Operand, values: ArrayLike) -> Float32:
    """Return `values` as one finite float32 for each row of `y`."""
    array = _numbers("bias", values)
    if array.shape != (len(y.rows),):
        raise InputError(f"bias must have shape ({len(y.rows)},), one value for each row of y, not {array.shape}")
    bias = _as_float32(array)
    too_large = np.flatnonzero(~(np.abs(bias) <= MAX_BIAS))
    if len(too_large):
        _require_finite("bias", array, too_large)
        raise InputError(f"bias is beyond ±{MAX_BIAS:g} in row {too_large[0]}, so scores would overflow float32")
    return bias
