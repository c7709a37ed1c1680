"""The workers of the Ray cluster that this process has joined, as an `Executor`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

import ray

from xlfast.errors import DeviceError, InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RETRIES = 3


def _call(work: Callable[[], Result]) -> Result:
    return work()


class _Caller:
    def call(self, work: Callable[[], Result]) -> Result:
        return work()


def _nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _unwrapped(error: BaseException) -> BaseException:
    """Return what the call itself raised, or else a `BrokenExecutor`."""
    if isinstance(error, ray.exceptions.RayTaskError):
        cause: BaseException = error.cause
        return cause
    return BrokenExecutor(f"Ray kept losing a task's worker ({type(error).__name__})")


class Cluster(Executor, ABC):
    """Runs up to `workers` calls at once on `device`, each with `threads` CPUs and `memory` bytes set aside.

    A call whose worker dies is tried again. If that keeps happening, its future holds a `BrokenExecutor`.
    """

    def __init__(self, device: str, threads: int, memory: int | None) -> None:
        self.device, self.threads, gpus = device, threads, int(device == "cuda")
        needs = {name: need for name, need in {"GPU": gpus, "CPU": threads, "memory": memory}.items() if need}
        self.workers = sum(min(int(node.get(name, 0) // need) for name, need in needs.items()) for node in _nodes())
        if not self.workers:
            raise InputError(f"no machine of the Ray cluster has what one worker needs: {needs}")
        self._remote: Any = ray.remote(num_cpus=threads, num_gpus=gpus, memory=memory)

    def submit(
        self, work: Callable[Arguments, Result], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Result]:
        return self._begin(partial(work, *arguments, **keywords))

    @abstractmethod
    def _begin(self, work: Callable[[], Result]) -> Future[Result]: ...


class CpuCluster(Cluster):
    """Each call is a Ray task, so it holds its CPUs only while it runs."""

    def __init__(self, jobs: int | None, memory: int | None) -> None:
        cpus = [int(node.get("CPU", 0)) for node in _nodes()]
        super().__init__("cpu", max(1, min(max(cpus), sum(cpus) // jobs)) if jobs else 1, memory)
        self._task = self._remote(_call).options(max_retries=RETRIES)
        self._running: set[Any] = set()

    def _begin(self, work: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        reference = self._task.remote(work)
        self._running.add(reference)

        def settle(ended: Future[Result]) -> None:
            self._running.discard(reference)
            if (error := ended.exception()) is None:
                future.set_result(ended.result())
            else:
                future.set_exception(_unwrapped(error))

        reference.future().add_done_callback(settle)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop whatever still runs, which on a shared cluster would outlive us."""
        for reference in list(self._running):
            ray.cancel(reference, force=True)


class GpuCluster(Cluster):
    """Each GPU has an actor. Ray may give a task's process another GPU next time, but CUDA would keep to its first."""

    def __init__(self, jobs: int | None, memory: int | None) -> None:
        if not (shares := [int(node.get("CPU", 0) // node["GPU"]) for node in _nodes() if node.get("GPU", 0) >= 1]):
            raise DeviceError("the Ray cluster has no GPU")
        super().__init__("cuda", max(1, min(shares)), memory)
        self.workers = min(self.workers, jobs or self.workers)
        self._actor_class = self._remote(_Caller)
        self._actors: list[Any] = []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._calls = ThreadPoolExecutor(self.workers)
        self._is_shut = False
        for _ in range(self.workers):
            self._add_actor()

    def _add_actor(self) -> None:
        """It counts as idle only once it has started, so that no call waits for a GPU that another job holds."""
        self._actors.append(actor := self._actor_class.remote())
        actor.call.remote(int).future().add_done_callback(lambda _: self._idle.put(actor))

    def _begin(self, work: Callable[[], Result]) -> Future[Result]:
        return self._calls.submit(self._run, work, RETRIES)

    def _run(self, work: Callable[[], Result], retries: int) -> Result:
        actor = self._idle.get()
        if self._is_shut:
            raise CancelledError
        ended: Future[Result] = actor.call.remote(work).future()
        error = ended.exception()
        if error is None or isinstance(error, ray.exceptions.RayTaskError):
            self._idle.put(actor)
        elif not self._is_shut:
            ray.kill(actor)
            self._add_actor()
            if retries:
                return self._run(work, retries - 1)
        if error is not None:
            raise _unwrapped(error)
        return ended.result()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop whatever still runs, and free the GPUs."""
        self._is_shut = True
        for actor in self._actors:
            ray.kill(actor)
            self._idle.put(None)  # Wakes a call that waits for one.
        self._calls.shutdown(cancel_futures=True)
