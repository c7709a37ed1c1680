"""Checks the arguments of a search, and hands them to the kernels without a copy where it can."""

import operator
import sys
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast import backends, gpu
from xlfast._kernels import MAX_DIM
from xlfast._kernels import Engine as CpuEngine
from xlfast.backends import Engine
from xlfast.errors import InputError

T = TypeVar("T")
Float32 = NDArray[np.float32]

MAX_ROWS = 2_000_000_000
# Scores, and the few sums taken of them, must stay inside float32.
MAX_NORM = 1e18
MAX_BIAS = 1e37
# Between these, squares and products of entries keep their full precision.
_SAFE_SQUARES = (1e-24, 1e24)
_VALUES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Operand:
    """Float32 rows, each standing for itself times its `scale`, in arrays of the engine that is to search them.

    Rows that are too many for a GPU stay in NumPy.
    """

    rows: Any
    scale: Any = None
    longest: float = 1.0
    """The greatest norm."""

    def take(self, engine: Engine, indices: NDArray[np.int64]) -> "Operand":
        def taken(values: Any) -> Any:
            if isinstance(engine, CpuEngine) or isinstance(values, np.ndarray):
                return values[indices]
            return engine.take(values, indices)

        return Operand(taken(self.rows), None if self.scale is None else taken(self.scale), self.longest)


def placed(engine: Engine, values: Any) -> Any:
    """Return float32 or int64 `values` on the device of `engine`."""
    return values if isinstance(engine, CpuEngine) or not isinstance(values, np.ndarray) else engine.upload(values)


def returned(engine: Engine, found: T, *given: object) -> T:
    """Return the arrays in `found`, or in its tuples, in NumPy, or else like the first of `given` that is on a GPU."""
    if isinstance(engine, CpuEngine):
        return found
    model = next((array for array in given if gpu.index_of(array) is not None), None)
    result: T = _converted(engine, found, model)
    return result


def _converted(engine: Engine, value: Any, model: object) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_converted(engine, part, model) for part in value)
    if isinstance(value, float):
        return value
    return np.asarray(value) if model is None else gpu.like(placed(engine, value), model)


def count(name: str, value: int, *, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, checked to be `least` or more, and capped at `most`."""
    try:
        value = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {value!r}") from None
    if value < least:
        raise InputError(f"{name} must be at least {least}, not {value}")
    return value if most is None else min(value, most)


def torch_of(values: object) -> Any:
    """Return the torch module if `values` is a tensor, and otherwise None. It never imports torch."""
    torch = sys.modules.get("torch")
    return torch if isinstance(values, getattr(torch, "Tensor", ())) else None


def on_host(name: str, values: ArrayLike) -> ArrayLike:
    """Return `values` themselves or, if they are on a GPU, a copy."""
    return values if gpu.index_of(values) is None else np.asarray(gpu.borrow(name, values))


def _numbers(name: str, values: Any) -> NDArray[np.generic]:
    if torch := torch_of(values):
        # NumPy takes neither gradients nor bfloat16.
        values = values.detach().float() if values.dtype == torch.bfloat16 else values.detach()
    values = on_host(name, values)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    return array


def _as_float32(array: NDArray[Any]) -> Float32:
    if array.dtype == np.float32 and (flags := array.flags).c_contiguous and flags.aligned:
        return array
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def matrix(name: str, values: ArrayLike) -> NDArray[np.generic]:
    """Return `values` as an array, checked to be a matrix within the size limits."""
    array = _numbers(name, values)
    _require_matrix(name, array.shape)
    return array


def first_rows(engine: Engine, name: str, values: ArrayLike, limit: int | None) -> NDArray[np.generic]:
    """Return `matrix(name, values)[:limit]`, and fetch no other rows from a GPU."""
    if isinstance(engine, CpuEngine) or gpu.index_of(values) is None:
        return matrix(name, values)[:limit]
    array = gpu.borrow(name, values)
    _require_matrix(name, array.shape)
    return np.asarray(engine.take(array, np.arange(len(array))[:limit]))


def _require_matrix(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"{name} must have shape (rows, width), not {shape}")
    if not 1 <= shape[1] <= MAX_DIM or shape[0] > MAX_ROWS:
        raise InputError(f"{name} has shape {shape}; the limits are {MAX_ROWS:,} rows and widths 1 to {MAX_DIM:,}")


def _require_finite(name: str, array: NDArray[np.generic], suspects: NDArray[np.intp]) -> None:
    for row in suspects:
        if not np.isfinite(array[row]).all():
            raise InputError(f"{name} has NaN or infinity in row {row}")


def rows_for(engine: Engine, name: str, values: ArrayLike) -> Any:
    """Return `values` as a float32 matrix: on the engine's GPU, if it has one and they fit there."""
    if gpu.index_of(values) is not None:
        array = gpu.borrow(name, values)
        _require_matrix(name, array.shape)
        return array.as_float32()
    rows = _as_float32(matrix(name, values))
    return engine.upload(rows) if not isinstance(engine, CpuEngine) and engine.has_room(rows.nbytes) else rows


def as_given(engine: Engine, name: str, values: ArrayLike) -> Operand:
    """Return the rows themselves, checked to be finite."""
    if not isinstance(engine, CpuEngine):
        gpu_rows = rows_for(engine, name, values)
        largest_square = engine.measure(gpu_rows, 0, np.inf)[1]
        if not largest_square <= MAX_NORM**2:
            as_given(backends.cpu_engine(), name, values)  # It names the row.
        return Operand(gpu_rows, longest=largest_square**0.5)
    array = matrix(name, values)
    rows = _as_float32(array)
    squares = engine.squared_norms(rows)
    largest = squares.item(squares.argmax()) if len(squares) else 0  # For a few rows, max() is far slower.
    if not largest <= MAX_NORM**2:
        too_long = np.flatnonzero(~(squares <= MAX_NORM**2))
        _require_finite(name, array, too_long)
        raise InputError(f"{name} has a norm above {MAX_NORM:g} in row {too_long[0]}, so scores would overflow float32")
    return Operand(rows, longest=float(largest) ** 0.5)


def _is_safe(squares: Any) -> Any:
    return (squares >= _SAFE_SQUARES[0]) & (squares <= _SAFE_SQUARES[1])


def as_unit(engine: Engine, name: str, values: ArrayLike, *, overwrite: bool = False) -> Operand:
    """Return the rows with the scales that make them unit length; a zero row stays zero.

    Rows of extreme length are rescaled: in a copy, unless `values` may be overwritten.
    """
    if not isinstance(engine, CpuEngine):
        gpu_rows = rows_for(engine, name, values)
        scale, _, all_safe, any_zero = engine.measure(gpu_rows, *_SAFE_SQUARES)
        may_have_underflowed = any_zero and not str(getattr(values, "dtype", "")).endswith(("16", "32"))
        if all_safe and not may_have_underflowed:
            return Operand(gpu_rows, scale)
        rescaled = as_unit(backends.cpu_engine(), name, values, overwrite=overwrite)
        return Operand(rows_for(engine, name, rescaled.rows), engine.upload(rescaled.scale))
    array = matrix(name, values)
    rows = _as_float32(array)
    squares = engine.squared_norms(rows)
    if len(squares) and _is_safe(squares.item(squares.argmin())) and _is_safe(squares.item(squares.argmax())):
        return Operand(rows, np.reciprocal(np.sqrt(squares)))
    unsafe = np.flatnonzero(~_is_safe(squares))
    is_ours = overwrite or rows is not array
    for suspects in np.array_split(unsafe, 1 + len(unsafe) * rows.shape[1] // _VALUES_AT_ONCE):
        if len(extreme := suspects[np.any(array[suspects], axis=1)]):
            _require_finite(name, array, extreme)
            originals = array[extreme].astype(np.float64)
            rows, is_ours = rows if is_ours else rows.copy(), True
            rows[extreme] = originals / np.abs(originals).max(axis=1, keepdims=True)
            squares[extreme] = engine.squared_norms(rows[extreme])
    return Operand(rows, np.reciprocal(np.sqrt(np.where(squares > 0, squares, np.float32(1)))))


def require_same_width(x: Operand, y: Operand) -> None:
    if x.rows.shape[1] != y.rows.shape[1]:
        raise InputError(f"the rows of x and y differ in width: x has shape {x.rows.shape} and y has {y.rows.shape}")


def require_rows(**operands: Operand) -> None:
    for name, operand in operands.items():
        if not len(operand.rows):
            raise InputError(f"{name} has no rows")


def bias_for(engine: Engine, y: Operand, values: ArrayLike) -> Any:
    """Return `values` as one finite float32 for each row of `y`. Those on a GPU stay there."""
    if not isinstance(engine, CpuEngine) and gpu.index_of(values) is not None:
        given = gpu.borrow("bias", values)
        if given.shape == (len(y.rows),) and engine.all_within(on_gpu := given.as_float32(), MAX_BIAS):
            return on_gpu
    array = _numbers("bias", values)
    if array.shape != (len(y.rows),):
        raise InputError(f"bias must have shape ({len(y.rows)},), one value for each row of y, not {array.shape}")
    bias = _as_float32(array)
    too_large = np.flatnonzero(~(np.abs(bias) <= MAX_BIAS))
    if len(too_large):
        _require_finite("bias", array, too_large)
        raise InputError(f"bias is beyond ±{MAX_BIAS:g} in row {too_large[0]}, so scores would overflow float32")
    return bias
