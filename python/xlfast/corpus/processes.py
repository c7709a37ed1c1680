"""Worker processes, for work that holds the GIL or that cannot be interrupted."""

import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.errors import XlfastError
from xlfast.io.pipeline import MAX_WORKERS, map_ahead

Block = TypeVar("Block")
Result = TypeVar("Result")

_BLOCKS_WORTH_A_POOL = 6


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def worker_pool(workers: int) -> Iterator[Any]:
    # Unlike multiprocessing, loky neither forks a threaded process nor runs the caller's script again.
    pool = require("loky").ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        # loky would take a worker that has loaded torch for a leaking one, restart it and warn.
        env={"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"},
    )
    try:
        yield pool
    except BrokenExecutor:
        raise XlfastError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(kill_workers=True)


def map_in_processes(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Generator[Result, None, None]:
    """Yield `work(block)` in order, with a few blocks in memory. A short input is not worth starting processes for."""
    blocks = iter(blocks)
    first = list(islice(blocks, _BLOCKS_WORTH_A_POOL))
    workers = min(thread_count(), MAX_WORKERS)
    if workers == 1 or len(first) < _BLOCKS_WORTH_A_POOL:
        yield from map(work, chain(first, blocks))
        return
    with worker_pool(workers) as pool:
        # Each block is submitted as it is drawn, so a worker finds its next one waiting.
        futures = (pool.submit(work, block) for block in chain(first, blocks))
        yield from map_ahead(lambda future: future.result(), futures)


def run_in_process(work: Callable[[], Result], meanwhile: Callable[[], object] = lambda: None) -> Result:
    """Return `work()`, run where Ctrl-C can stop it at once. `meanwhile` is called here twice a second."""
    with worker_pool(1) as pool:
        future: Future[Result] = pool.submit(work)
        while wait([future], timeout=0.5).not_done:
            meanwhile()
        return future.result()
