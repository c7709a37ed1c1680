"""CSLS as users of NumPy, torch and faiss write it, and how to start MUSE."""

import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from xlfast.backends import thread_count
from xlfast.bench.results import Peer
from xlfast.dense import Floats

# Returns the k highest products of each query, in any order.
Search = Callable[[Floats, Floats, int], Floats]
_AnySearch = Callable[[Any, Any, int], object]

_BLOCK_SCORES = 1 << 26

# MUSE predates Python 3.11 and torch 2.6. The only file that it unpickles here is one that it wrote itself.
MUSE_LAUNCHER = """
import inspect, os, runpy, sys
inspect.getargspec = inspect.getfullargspec
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def _blocks(queries: Floats, candidates: Floats) -> list[Floats]:
    return np.array_split(queries, -(-len(queries) * len(candidates) // _BLOCK_SCORES))


def _numpy() -> Search:
    def best(scores: Floats, k: int) -> Floats:
        return scores.max(axis=1, keepdims=True) if k == 1 else np.partition(scores, -k, axis=1)[:, -k:].copy()

    return lambda queries, rows, k: np.concatenate([best(block @ rows.T, k) for block in _blocks(queries, rows)])


def _torch() -> Search:
    import torch

    torch.set_num_threads(thread_count())

    def best(queries: Floats, rows: Floats, k: int) -> Floats:
        return (torch.from_numpy(queries) @ torch.from_numpy(rows).T).topk(k).values.numpy()

    return lambda queries, rows, k: np.concatenate([best(block, rows, k) for block in _blocks(queries, rows)])


def _faiss() -> Search:
    import faiss

    return lambda queries, rows, k: faiss.knn(queries, rows, k, faiss.METRIC_INNER_PRODUCT)[0]


LIBRARIES = {"numpy": _numpy, "torch": _torch, "faiss": _faiss}


def time_pass(search: Callable[[Any], object], queries: Any, budget: float, least: int = 512) -> tuple[float, int]:
    """Return the time for all queries, scaled up from as many as fit the budget, and how many those were."""
    count = min(len(queries), least)
    while True:
        started = time.perf_counter()
        search(queries[:count])
        seconds = time.perf_counter() - started
        if count == len(queries) or seconds > budget / 2:
            return seconds * len(queries) / count, count
        count = min(len(queries), max(2 * count, int(count * budget / seconds)))


def time_passes(search: _AnySearch, x: Any, y: Any, k: int, budget: float) -> tuple[float, str]:
    """Time three passes: each side's neighbourhoods, then one direction's search. The other direction is free."""

    def one_pass(queries: Any, rows: Any, k: int) -> tuple[float, int]:
        return time_pass(lambda part: search(part, rows, min(k, len(rows))), queries, budget / 3)

    passes = [one_pass(x, y, 10), one_pass(y, x, 10), one_pass(x, y, k)]
    counts = [count for _, count in passes]
    scaled = "" if counts == [len(x), len(y), len(x)] else f", scaled from {min(counts):,} queries or more"
    return sum(seconds for seconds, _ in passes), f"three passes{scaled}"


def time_csls(x: Floats, y: Floats, k: int, budget: float) -> Iterator[Peer]:
    """Time each installed library on the CPU."""
    for name, prepare in LIBRARIES.items():
        if find_spec(name) is None:
            continue
        search = prepare()
        with threadpool_limits(thread_count()):
            search(x[:256], y[:4096], 1)
            seconds, note = time_passes(search, x, y, k, budget)
        yield Peer(name, seconds, note)
