"""The CUDA extension, the GPUs that it sees, and other libraries' arrays on them."""

import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from xlfast.errors import DeviceError, InputError

if TYPE_CHECKING:
    from xlfast._cuda import Array

_EXTENSION = "xlfast._cuda"
_DLPACK_GPU_MEMORY = (2, 13)  # Plain and managed.


class Gpu(NamedTuple):
    name: str
    capability: int
    """90 for sm_90."""
    memory: int


def extension() -> Any:
    """Return the CUDA extension, which is loaded only when a GPU is asked for."""
    if _EXTENSION not in sys.modules and find_spec(_EXTENSION) is None:
        raise DeviceError("this build of xlfast has no CUDA back end; install it again with nvcc 12 or later on PATH")
    return import_module(_EXTENSION)


@cache
def devices() -> list[Gpu]:
    """Return the GPUs in CUDA's order, or raise a `DeviceError` that says what is missing: build, driver or device."""
    return [Gpu(*facts) for facts in extension().devices()]


def index_of(values: object) -> int | None:
    """Return the number of the GPU that holds `values`, or None if they are on the host."""
    locate = getattr(values, "__dlpack_device__", None)
    kind, index = locate() if locate else (None, 0)
    return int(index) if kind in _DLPACK_GPU_MEMORY else None


def borrow(name: str, values: object) -> "Array":
    """Return a view of an array on a GPU. Our work waits for what its library has queued on the current stream."""
    native = extension()
    try:
        array: Array = values if isinstance(values, native.Array) else native.borrow(values, index_of(values))
    except BufferError as error:
        raise InputError(f"{name} cannot be read through DLPack: {error}") from None
    if not array.holds_real_numbers:
        raise InputError(f"{name} must hold real numbers of 8 to 64 bits")
    return array


def like(array: "Array", model: object) -> Any:
    """Return a view of `array` in the library that `model` comes from, or itself if that cannot take DLPack."""
    if hasattr(model, "__array_namespace__"):
        libraries = [model.__array_namespace__()]
    else:
        libraries = [sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(model).__mro__]
    return next((library.from_dlpack(array) for library in libraries if hasattr(library, "from_dlpack")), array)
