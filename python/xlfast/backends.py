"""Where the work runs: the device, the micro-kernel and the number of threads."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from xlfast import gpu
from xlfast._kernels import Engine as CpuEngine
from xlfast._kernels import kernel_names as kernel_names
from xlfast.errors import DeviceError, InputError

if TYPE_CHECKING:
    from xlfast._cuda import Engine as GpuEngine

Engine: TypeAlias = "CpuEngine | GpuEngine"

MAX_THREADS = 1024
# These have not passed the tests on real hardware. They run only when named, and first check themselves.
UNPROVEN = {"amx", "cuda"}


@dataclass(frozen=True)
class _Choice:
    threads: int | None = None
    kernel: str | None = None
    gpu_memory: int | None = None


_choice: ContextVar[_Choice] = ContextVar("xlfast_backend", default=_Choice())  # noqa: B039 (frozen)


@contextmanager
def using(*, threads: int | None = None, kernel: str | None = None, gpu_memory: int | None = None) -> Iterator[None]:
    """Set the thread count, the CPU micro-kernel and the GPU's memory for calls inside the block, in this thread.

    `gpu_memory` is the bytes that a search may take for its tables and scratch; by default, what is free. No setting
    changes the result of a search, though too little memory sends dense steps to the host, which rounds differently.
    `None` keeps the current one.
    """
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be between 1 and {MAX_THREADS}, not {threads}")
    if kernel is not None and kernel not in kernel_names():
        raise DeviceError(f"this CPU cannot run a micro-kernel named {kernel!r}; it has {', '.join(kernel_names())}")
    if gpu_memory is not None and not 0 < gpu_memory < 2**63:
        raise InputError(f"gpu_memory must be a positive number of bytes, not {gpu_memory}")
    outer = _choice.get()
    memory = outer.gpu_memory if gpu_memory is None else int(gpu_memory)
    token = _choice.set(_Choice(threads or outer.threads, kernel or outer.kernel, memory))
    try:
        yield
    finally:
        _choice.reset(token)


def thread_count() -> int:
    """Return the threads to use: as set by `using`, or else one for each CPU that this process may run on."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _choice.get().threads or available


def resolve_device(device: str, *arrays: object) -> str:
    """Return "cpu" or "cuda:N" for `device` ("auto", "cpu", "cuda" or "cuda:N"), or say what is missing for it.

    Any of `arrays` that is on a GPU must be on that device, and "cuda" stands for the GPU that holds them.
    """
    if not isinstance(device, str) or not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda or cuda:N")
    holders = [index for index in map(gpu.index_of, arrays) if index is not None]
    if device == "auto":
        device = "cuda" if "cuda" not in UNPROVEN and _has_gpu() else "cpu"
    index = None if device == "cpu" else int(device.partition(":")[2] or (holders[0] if holders else 0))
    chosen = "cpu" if index is None else f"cuda:{index}"
    if strays := [holder for holder in holders if holder != index]:
        raise DeviceError(f"an array is on the GPU cuda:{strays[0]}, not on {chosen}; move it, or name that device")
    if index is not None:
        try:
            count = len(gpu.devices())
        except DeviceError as error:
            raise DeviceError(f"cannot use the GPU {device!r}: {error}") from None
        if index >= count:
            raise DeviceError(f"there is no GPU device {chosen}; the last is cuda:{count - 1}")
    return chosen


def _has_gpu() -> bool:
    try:
        engine("cuda")
    except DeviceError:
        return False
    return True


def kernel_name() -> str:
    """Return the CPU micro-kernel to use: as set by `using`, or else the fastest proven one that this CPU can run."""
    return _choice.get().kernel or _proven_kernel()


def _proven_kernel() -> str:
    return next(name for name in kernel_names() if name not in UNPROVEN)


@cache
def _check_once(back_end: str, gpu_index: int | None = None) -> None:
    if back_end not in UNPROVEN:
        return
    from xlfast import self_check  # It imports NumPy, which `xlfast --help` must not.

    if gpu_index is None:
        self_check.check_kernel(back_end, _proven_kernel())
    else:
        self_check.check_gpu(gpu_index, _proven_kernel())


def engine(device: str = "auto", *arrays: object) -> Engine:
    """Return the search kernels for `device` and `arrays`, under the current settings."""
    chosen = resolve_device(device, *arrays)
    if chosen == "cpu":
        return cpu_engine()
    index = int(chosen.partition(":")[2])
    _check_once("cuda", index)
    on_gpu: GpuEngine = gpu.extension().Engine(index, _choice.get().gpu_memory)
    return on_gpu


def cpu_engine() -> CpuEngine:
    name = kernel_name()
    _check_once(name)
    return CpuEngine(name, thread_count())
