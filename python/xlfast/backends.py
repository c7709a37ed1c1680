"""Where the work runs: the device, the micro-kernel and the number of threads."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from xlfast._kernels import Engine
from xlfast._kernels import kernel_names as kernel_names
from xlfast.errors import DeviceError, InputError

MAX_THREADS = 1024


@dataclass(frozen=True)
class _Choice:
    threads: int | None = None
    kernel: str | None = None


_choice: ContextVar[_Choice] = ContextVar("xlfast_backend", default=_Choice())  # noqa: B039 (frozen)


@contextmanager
def using(*, threads: int | None = None, kernel: str | None = None) -> Iterator[None]:
    """Set the thread count and the CPU micro-kernel for calls made inside the block, in this Python thread.

    Neither changes any result. `None` keeps the current setting.
    """
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be between 1 and {MAX_THREADS}, not {threads}")
    if kernel is not None and kernel not in kernel_names():
        raise DeviceError(f"this CPU cannot run a micro-kernel named {kernel!r}; it has {', '.join(kernel_names())}")
    outer = _choice.get()
    token = _choice.set(_Choice(threads or outer.threads, kernel or outer.kernel))
    try:
        yield
    finally:
        _choice.reset(token)


def thread_count() -> int:
    """Return the threads to use: as set by `using`, or else one for each CPU that this process may run on."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _choice.get().threads or available


def resolve_device(device: str) -> str:
    """Return the device that `device` ("auto", "cpu", "cuda" or "cuda:N") stands for."""
    if device in ("auto", "cpu"):
        return "cpu"
    if re.fullmatch(r"cuda(:\d+)?", device):
        raise DeviceError(f"device {device!r} needs a GPU build, and this build of xlfast has no CUDA back end")
    raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda or cuda:N")


def kernel_name() -> str:
    """Return the CPU micro-kernel to use: as set by `using`, or else the fastest that this CPU can run."""
    return _choice.get().kernel or kernel_names()[0]


def engine(device: str = "auto") -> Engine:
    """Return the search kernels for `device`, under the current settings."""
    resolve_device(device)
    return Engine(kernel_name(), thread_count())
