"""Work on a stream of blocks on all threads, in order, with only a few blocks in memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from xlfast.backends import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# One thread reads or writes the file, and cannot keep more than this many busy.
MAX_WORKERS = 16


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Yield `work(item)` in order. An error in drawing an item is raised after the results before it."""
    threads = min(thread_count(), MAX_WORKERS)
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    failure = None
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * threads:
                    if pending[0].exception():
                        break
                    yield pending.popleft().result()
        except Exception as error:
            failure = error
        while pending:
            yield pending.popleft().result()
    if failure:
        raise failure
