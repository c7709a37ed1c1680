"""Running tasks in the order of their needs, on any executor."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, suppress
from typing import Any, ParamSpec, TypeVar

from xlfast.backends import thread_count
from xlfast.corpus.processes import worker_pool
from xlfast.study.tasks import Outcome, Task, Workspace, perform

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Workers(Executor):
    """Worker processes with a pool each, so that one that dies takes no other's task with it."""

    def __init__(self) -> None:
        self._pools = ExitStack()
        self._pool_of: dict[Future[Any], Executor] = {}

    def submit(
        self, work: Callable[Arguments, Result], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Result]:
        while True:
            ended = next((future for future in self._pool_of if future.done()), None)
            pool = self._pool_of.pop(ended) if ended else self._pools.enter_context(worker_pool(1))
            with suppress(BrokenExecutor):  # Its worker has died, at work or idle.
                future = pool.submit(work, *arguments, **keywords)
                self._pool_of[future] = pool
                return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._pools.close()


def with_needs(tasks: Iterable[Task]) -> dict[str, Task]:
    """Return the tasks and all that they need, by name: each once, and after its needs."""
    ordered: dict[str, Task] = {}
    for task in tasks:
        if task.name not in ordered:
            ordered |= with_needs(task.needs) | {task.name: task}
    return ordered


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except BrokenExecutor:
        return Outcome("error", error="its process died, perhaps for want of memory")


def _blocked_by(name: str, outcome: Outcome) -> Outcome:
    if outcome.status == "pending" or outcome.record:
        return outcome
    return Outcome("error", {"cause": name}, error=f"{name}: {outcome.error}")


def run_tasks(
    tasks: Iterable[Task], workspace: Workspace, executor: Executor, jobs: int, threads_each: int | None = None
) -> Iterator[tuple[str, Outcome]]:
    """Yield each task's name and outcome as it ends. `jobs` run at once, with `threads_each` or a share of ours."""
    waiting = with_needs(tasks)
    needs = {name: [need.name for need in task.needs] for name, task in waiting.items()}
    outcomes: dict[str, Outcome] = {}
    running: dict[Future[Outcome], tuple[Task, int]] = {}
    while waiting or running:
        starting: list[Task] = []
        for name, task in list(waiting.items()):
            if not all(need in outcomes for need in needs[name]):
                continue
            active = [*starting, *(other for other, _ in running.values())]
            if unmet := [need for need in needs[name] if outcomes[need].status != "done"]:
                del waiting[name]
                outcomes[name] = _blocked_by(unmet[0], outcomes[unmet[0]])
                yield name, outcomes[name]
            elif len(active) < jobs and (task.shares is None or all(task.shares != other.shares for other in active)):
                starting.append(waiting.pop(name))

        free = thread_count() - sum(threads for _, threads in running.values())
        for task in starting:
            threads = threads_each or max(free // len(starting), 1)
            running[executor.submit(perform, task, workspace, threads, jobs == 1)] = task, threads
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            name = running.pop(future)[0].name
            outcomes[name] = _outcome(future)
            yield name, outcomes[name]
