"""Starting or joining a Ray cluster."""

import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from xlfast.backends import thread_count
from xlfast.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    from xlfast.scale.executors import Cluster

RayAddress = str | bool | None

_CONNECT_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LOCAL_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, on any system this makes Ray's processes bind to loopback, and not look for a public address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "OPENBLAS_NUM_THREADS": "1",
}


def _ray() -> Any:
    try:
        import ray
    except ImportError:
        raise MissingExtraError('--ray needs Ray, which comes with: pip install ".[ray]"') from None
    return ray


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Keep `ray.init` from opening a port to the network, and from contacting anything outside this machine."""
    from unittest.mock import patch

    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, _LOCAL_ENVIRONMENT))
        try:
            stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
            # With the dashboard and the statistics both off, Ray still starts the dashboard's server, which then asks
            # three clouds' metadata services where it runs. No option prevents that. The monitors only slow the start.
            for process in ("api_server", "monitor", "log_monitor"):
                stack.enter_context(patch(f"ray._private.node.Node.start_{process}", lambda *_, **__: None))
        except AttributeError:
            raise InputError(f"cannot keep Ray {_ray().__version__} to this machine; install Ray 2.61") from None
        yield


def _reachable_host(address: str) -> str:
    """Fail at once where Ray would retry for minutes."""
    host = port = None
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    if not host or not port:
        raise InputError(f"a Ray address is local, auto, HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    return host


def _start(address: str) -> None:
    ray = _ray()
    options: dict[str, Any] = {"address": address, "logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        # Finding a TPU would also make Ray ask a metadata service.
        options |= {"num_cpus": thread_count(), "include_dashboard": False, "resources": {"TPU": 0}}
    with ExitStack() as stack:
        if address == "local" or (address != "auto" and _reachable_host(address) in _LOOPBACK):
            stack.enter_context(_on_loopback())
        try:
            ray.init(**options)
        except Exception as error:  # A start that times out raises no narrower type.
            raise InputError(f"cannot use the Ray cluster {address!r}: {error}") from None


def _restore_termination(handler: Any) -> None:
    """Ray installs its own handler, and leaves it behind."""
    if handler is not None and signal.getsignal(signal.SIGTERM) != handler:
        signal.signal(signal.SIGTERM, handler)


@contextmanager
def connect(
    address: RayAddress = True, *, device: str = "auto", jobs: int | None = None, memory: int | None = None
) -> Iterator["Cluster"]:
    """Yield the cluster at `address`. True stands for the one that this process has joined, or else a local one.

    A worker has one CPU, or an equal share for `jobs` of them, and `memory` bytes set aside.
    """
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"Ray hands out the GPUs, so the device must be auto, cpu or cuda, not {device!r}")
    ray, address = _ray(), "local" if address is True else str(address)
    from xlfast.scale.executors import CpuCluster, GpuCluster

    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(_restore_termination, signal.getsignal(signal.SIGTERM))
            stack.callback(ray.shutdown)
            _start(address)
        elif address not in ("local", "auto", ray.get_runtime_context().gcs_address):
            raise InputError(f"this process has joined another Ray cluster than {address}; pass ray=True to use it")
        yield stack.enter_context((GpuCluster if device == "cuda" else CpuCluster)(jobs, memory))
