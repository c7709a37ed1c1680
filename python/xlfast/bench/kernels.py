"""The cases that time a kernel: csls, init and induce."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from xlfast import backends
from xlfast._kernels import Engine as CpuEngine
from xlfast.bench import checks, gpu_peers, peers, vecmap
from xlfast.bench.inputs import Inputs
from xlfast.bench.results import Peer, Result
from xlfast.bench.timing import Timed
from xlfast.dense import Floats, Indices, matmul
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.mapping.solvers import procrustes
from xlfast.search import csls_with_means, induce, neighbourhood_means, similarity_init
from xlfast.search.operands import returned, rows_for

T = TypeVar("T")


def _size(x: Floats, y: Floats) -> str:
    return f"{len(x):,} x {len(y):,} x {x.shape[1]}"


def _share_of_peak(x: Floats, y: Floats, runs: list[float], device: str) -> float | None:
    engine = backends.engine(device)
    if not isinstance(engine, CpuEngine):
        return None
    return 2 * len(x) * y.size / float(np.median(runs)) / engine.peak_operations()


def _on_device(inputs: Inputs, *tables: Floats) -> list[Any]:
    return [rows_for(backends.engine(inputs.device), "rows", table) for table in tables]


def _timed(inputs: Inputs, call: Callable[[], T]) -> Timed[T]:
    """On a GPU the runs are warm, the memory is the GPU's, and the result is fetched afterwards."""
    engine = backends.engine(inputs.device)
    if isinstance(engine, CpuEngine):
        return Timed(call, inputs.repeats)
    engine.take_peak_bytes()
    held = engine.take_peak_bytes()
    call()
    peak_bytes = engine.take_peak_bytes() - held
    timed = Timed(call, inputs.repeats)
    timed.result, timed.peak_bytes = returned(engine, timed.result), peak_bytes
    return timed


def _check_picks(x: Floats, y: Floats, pairs: Indices) -> tuple[int, int]:
    """Return how many forward picks of an induced dictionary were checked, and how many are wrong."""
    wrong = checks.wrong_csls_rows(x, y, pairs[: len(x), 1:], None, neighbourhood_means(y, x))
    return len(checks.sample(len(x))), wrong


def csls_case(inputs: Inputs, k: int) -> Iterator[Result]:
    x, y = inputs.shared_space()
    rows, columns = _on_device(inputs, x, y)
    timed = _timed(inputs, lambda: csls_with_means(rows, columns, k, device=inputs.device))
    share = _share_of_peak(x, y, timed.seconds, inputs.device)
    forward, backward, x_means, y_means = timed.result
    wrong = checks.wrong_csls_rows(x, y, forward.indices, forward.scores, y_means)
    wrong += checks.wrong_csls_rows(y, x, backward.indices, backward.scores, x_means)
    checked = len(checks.sample(len(x))) + len(checks.sample(len(y)))
    budget = inputs.peer_seconds
    others = list(
        gpu_peers.time_csls(x, y, k, budget, inputs.device) if inputs.on_gpu else peers.time_csls(x, y, k, budget)
    )
    work = f"CSLS top {k}, both directions, {_size(x, y)}"
    yield Result(work, timed.seconds, timed.peak_bytes, checked, wrong, others, share)


def init_case(inputs: Inputs) -> Iterator[Result]:
    x, z = inputs.normalised()
    words = min(len(x), len(z))
    timed = _timed(inputs, lambda: similarity_init(x, z, words=words, device=inputs.device))
    x_profiles, z_profiles = (checks.similarity_profiles(side[:words]) for side in (x, z))
    checked = _check_picks(x_profiles, z_profiles, timed.result.pairs)
    others = []
    if inputs.vecmap:
        files, short_loop = inputs.write("init"), ("--vocabulary_cutoff", 100, *inputs.vecmap_device)
        seeds = inputs.write_pairs("init", timed.result.pairs[:10])
        with_start, _ = vecmap.iteration(
            inputs.vecmap, files, "--unsupervised", "--unsupervised_vocab", words, *short_loop
        )
        without, _ = vecmap.iteration(inputs.vecmap, files, "--semi_supervised", seeds, *short_loop)
        others.append(
            Peer("VecMap", with_start - without, "its time to the first iteration, less that from a dictionary")
        )
    yield Result(f"Similarity initialisation, {words:,} words", timed.seconds, timed.peak_bytes, *checked, others)


def induce_case(inputs: Inputs) -> Iterator[Result]:
    x, z = inputs.normalised()
    mapped = matmul(x, procrustes(x, z, inputs.known_pairs()))
    pairs = induce(mapped, z, device=inputs.device).pairs
    checked = _check_picks(mapped, z, pairs)
    files = inputs.write("induce") if inputs.vecmap else []
    sources, targets = _on_device(inputs, x, z)

    def at(keep: float) -> Result:
        # One call an iteration: a longer loop would skip the iterations that repeat.
        schedule = Schedule(cutoff=0, keep=keep, max_iterations=1)
        timed = _timed(inputs, lambda: self_learn(sources, targets, pairs, schedule, device=inputs.device).objective)
        share = _share_of_peak(x, z, timed.seconds, inputs.device)
        others = []
        if inputs.vecmap:
            flags = ("--semi_supervised", inputs.write_pairs("induce", pairs), "--vocabulary_cutoff", 0)
            settings = ("--stochastic_initial", keep, *inputs.vecmap_device)
            # On a GPU, its first iterations compile kernels.
            _, seconds = vecmap.iteration(inputs.vecmap, files, *flags, *settings, number=3 if inputs.on_gpu else 1)
            others.append(Peer("VecMap", seconds))
        work = f"One self-learning iteration, keep {keep}, {_size(x, z)}"
        return Result(work, timed.seconds, timed.peak_bytes, *checked, others, share, "checked at keep 1.0")

    yield from map(at, (1.0, 0.1))
