"""The case that times `Index.search` beside faiss's flat index."""

import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from xlfast.backends import thread_count
from xlfast.bench import checks, peers
from xlfast.bench.inputs import Inputs
from xlfast.bench.results import Peer, Result
from xlfast.bench.timing import Timed
from xlfast.dense import Floats
from xlfast.errors import InputError
from xlfast.normalisation import normalise
from xlfast.search import Index
from xlfast.synthetic import make_vectors

# Short searches are timed as a series of this many queries, so that none finds its neighbours in the cache.
_SERIES = 64


def _tables(inputs: Inputs, most_queries: int) -> tuple[Floats, Floats]:
    if inputs.source is not None:
        return inputs.tables[0].vectors, inputs.tables[1].vectors
    assert inputs.vocab is not None
    rows = make_vectors(most_queries + inputs.vocab, inputs.dim)
    return rows[:most_queries], rows[most_queries:]


def _faiss_index(rows: Floats, metric: str) -> Any:
    import faiss

    index = (faiss.IndexFlatL2 if metric == "l2" else faiss.IndexFlatIP)(rows.shape[1])
    index.add(normalise(rows, ["unit"]) if metric == "cosine" else rows)
    return index


def _time_each(index: Any, batches: list[Floats], k: int, budget: float) -> list[float]:
    seconds: list[float] = []
    for batch in batches:
        started = time.perf_counter()
        index.search(batch, k)
        seconds.append(time.perf_counter() - started)
        if sum(seconds) > budget:
            break
    return seconds


def _time_faiss(index: Any, batches: list[Floats], k: int, budget: float) -> Peer:
    queries = batches[0]
    with threadpool_limits(thread_count()):
        if len(queries) <= _SERIES:
            return Peer("faiss", median(_time_each(index, batches, k, budget)))
        # faiss turns to BLAS only from 128,000 query values on. A smaller slice would be unfair to it.
        least = max(512, 2**17 // queries.shape[1])
        seconds, count = peers.time_pass(lambda part: index.search(part, k), queries, budget, least)
    return Peer("faiss", seconds, "" if count == len(queries) else f"scaled from {count:,} queries")


def index_case(inputs: Inputs, metric: str, ks: Sequence[int], query_counts: Sequence[int]) -> Iterator[Result]:
    if inputs.on_gpu:
        raise InputError("an index searches on the CPU only")
    x, y = _tables(inputs, max(*query_counts, _SERIES * inputs.repeats))
    index = Index(y.shape[1], metric)
    adding = Timed(lambda: index.add(y))
    note = f"adding took {adding.seconds[0]:.3g} s"
    theirs = _faiss_index(y, metric) if find_spec("faiss") else None
    for count in (min(count, len(x)) for count in query_counts):
        runs = min(len(x) // count, inputs.repeats * max(1, _SERIES // count // 4))
        batches = [x[run * count : (run + 1) * count] for run in range(runs)]
        expected = checks.index_scores(batches[0], y, metric)
        for k in (min(k, len(y)) for k in ks):
            first = Timed(lambda: index.search(batches[0], k))  # noqa: B023 (called at once)
            seconds = first.seconds + _time_each(index, batches[1:], k, inputs.peer_seconds)
            others = [] if theirs is None else [_time_faiss(theirs, batches, k, inputs.peer_seconds)]
            wrong = checks.wrong_index_rows(first.result, expected, smallest=metric == "l2")
            work = f"Index top {k} by {metric}, {count:,} x {len(y):,} x {y.shape[1]}"
            yield Result(work, seconds, first.peak_bytes, len(expected), wrong, others, note=note)
