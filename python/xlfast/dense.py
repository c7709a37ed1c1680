"""Dense algebra on NumPy's BLAS, spread over our own threads.

BLAS threads spin after each call and would take cores from the search kernels, and how they split a product can
change its rounding. So BLAS runs on one thread, over blocks that do not depend on the thread count.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from xlfast.backends import thread_count

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
T = TypeVar("T")

BLOCK_ROWS = 1024

_limit_lock = threading.Lock()
_limit = ExitStack()
_limit_users = 0


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The setting is process-wide, so the last user to leave restores it."""
    global _limit_users
    with _limit_lock:
        if _limit_users == 0:
            # `limit` would describe every library first, which costs more than a small product.
            for library in _blas().lib_controllers:
                if (threads := library.get_num_threads()) != 1:
                    library.set_num_threads(1)
                    _limit.callback(library.set_num_threads, threads)
        _limit_users += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_users -= 1
            if _limit_users == 0:
                _limit.close()


def map_blocks(work: Callable[[slice], T], rows: int, *, block_rows: int = BLOCK_ROWS) -> Iterator[T]:
    """Yield `work(block)` for consecutive slices of `range(rows)`, in order, computed on all threads."""
    blocks = [slice(start, min(start + block_rows, rows)) for start in range(0, rows, block_rows)]
    threads = min(thread_count(), len(blocks))
    with serial_blas():
        if threads <= 1:
            yield from map(work, blocks)
            return
        with ThreadPoolExecutor(threads) as pool:
            yield from pool.map(work, blocks)


def for_blocks(work: Callable[[slice], object], rows: int, *, block_rows: int = BLOCK_ROWS) -> None:
    """Run `work(block)` for its effects, as `map_blocks` does."""
    for _ in map_blocks(work, rows, block_rows=block_rows):
        pass


def matmul(x: Floats, w: Floats) -> Floats:
    """Return `x @ w` for many rows `x` (n, d) and a map `w` (d, e), in the precision of `x`."""
    w = w.astype(x.dtype, copy=False)
    product = np.empty((len(x), w.shape[1]), x.dtype)
    for_blocks(lambda block: np.matmul(x[block], w, out=product[block]), len(x))
    return product


def cross_product(x: Floats, z: Floats) -> NDArray[np.float64]:
    """Return `x.T @ z` for `x` (n, d) and `z` (n, e); blocks are summed in float64."""
    return sum(map_blocks(lambda block: x[block].T @ z[block], len(x)), np.zeros((x.shape[1], z.shape[1])))


def pair_product(x: Floats, z: Floats, pairs: Indices) -> NDArray[np.float64]:
    """Return `x[pairs[:, 0]].T @ z[pairs[:, 1]]`, holding only one block of gathered rows at a time."""
    products = map_blocks(lambda block: x[pairs[block, 0]].T @ z[pairs[block, 1]], len(pairs))
    return sum(products, np.zeros((x.shape[1], z.shape[1])))


def polar(m: Floats) -> Floats:
    """Return the (semi-)orthogonal matrix nearest to `m`: U Vt, where m = U S Vt."""
    with serial_blas():
        u, _, vt = np.linalg.svd(m, full_matrices=False)
        nearest: Floats = u @ vt
    return nearest
