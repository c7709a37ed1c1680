"""A Ray cluster as an `Executor`. No other module imports Ray."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, ParamSpec, TypeVar
from urllib.parse import urlsplit

from xlfast.backends import thread_count
from xlfast.errors import DeviceError, InputError, MissingExtraError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
RayAddress = str | bool | None

RETRIES = 3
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


def _call(work: Callable[..., Result], /, *arguments: Any, **keywords: Any) -> Result:
    return work(*arguments, **keywords)


class Cluster(Executor):
    """Runs up to `workers` calls at once, each with `threads` CPUs and, if `device` is "cuda", a GPU of its own.

    A call whose worker dies is tried again. If that keeps happening, its future holds a `BrokenExecutor`.
    """

    def __init__(self, device: str, jobs: int | None, memory: int | None) -> None:
        self.device = device
        wanted: dict[str, int] = {"GPU": 1} if device == "cuda" else {}
        nodes = [node["Resources"] for node in _ray().nodes() if node["Alive"]]
        if wanted and not (nodes := [node for node in nodes if node.get("GPU", 0) >= 1]):
            raise DeviceError("the Ray cluster has no GPU")
        cpus = [int(node.get("CPU", 0)) for node in nodes]
        if wanted:
            self.threads = max(1, min(count // int(node["GPU"]) for count, node in zip(cpus, nodes, strict=True)))
        else:
            self.threads = max(1, min(max(cpus), sum(cpus) // jobs)) if jobs else 1
        wanted |= {"CPU": self.threads} | ({"memory": memory} if memory else {})
        self.workers = sum(min(int(node.get(name, 0) // need) for name, need in wanted.items()) for node in nodes)
        if not self.workers:
            raise InputError(f"no machine of the Ray cluster has what one worker needs: {wanted}")
        # By default Ray would start a new process for each call on a GPU.
        self._remote = _ray().remote(
            num_cpus=self.threads, num_gpus=wanted.get("GPU", 0), memory=memory, max_retries=RETRIES, max_calls=0
        )(_call)
        self._running: set[Any] = set()

    def submit(
        self, work: Callable[Arguments, Result], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Result]:
        failures = _ray().exceptions
        future: Future[Result] = Future()
        reference = self._remote.remote(work, *arguments, **keywords)
        self._running.add(reference)

        def settle(ended: Future[Result]) -> None:
            self._running.discard(reference)
            error: Any = ended.exception()
            if error is None:
                future.set_result(ended.result())
            elif isinstance(error, failures.RayTaskError):
                future.set_exception(error.cause)
            else:
                future.set_exception(BrokenExecutor(f"Ray kept losing a task's worker ({type(error).__name__})"))

        reference.future().add_done_callback(settle)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop whatever still runs, which on a shared cluster would outlive us."""
        for reference in list(self._running):
            _ray().cancel(reference, force=True)


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Keep `ray.init` from opening a port to the network, and from contacting anything outside this machine."""
    from unittest.mock import patch

    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, _LOCAL_ENVIRONMENT))
        stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        # With the dashboard and the statistics both off, Ray still starts the dashboard's server, which then asks the
        # metadata services of three clouds where it runs. No option prevents that. The monitors only slow the start.
        for process in ("api_server", "monitor", "log_monitor"):
            stack.enter_context(patch(f"ray._private.node.Node.start_{process}", lambda *_, **__: None))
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
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(f"cannot use the Ray cluster {address!r}: {error}") from None


@contextmanager
def connect(
    address: RayAddress = True, *, device: str = "auto", jobs: int | None = None, memory: int | None = None
) -> Iterator[Cluster]:
    """Yield the cluster at `address`. True stands for the one that this process has joined, or else a local one.

    A worker has one CPU, or an equal share for `jobs` of them, and `memory` bytes set aside.
    """
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"Ray hands out the GPUs, so the device must be auto, cpu or cuda, not {device!r}")
    ray, address = _ray(), "local" if address is True else str(address)
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            _start(address)
        elif address not in ("local", "auto", ray.get_runtime_context().gcs_address):
            raise InputError(f"this process has joined another Ray cluster than {address}; pass ray=True to use it")
        yield stack.enter_context(Cluster("cuda" if device == "cuda" else "cpu", jobs, memory))
