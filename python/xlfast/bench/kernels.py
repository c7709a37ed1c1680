"""The cases that time a kernel: csls, init and induce."""

from collections.abc import Iterator

import numpy as np

from xlfast import backends
from xlfast.bench import checks, peers, vecmap
from xlfast.bench.inputs import Inputs
from xlfast.bench.results import Peer, Result
from xlfast.bench.timing import Timed
from xlfast.dense import Floats, Indices, matmul
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.mapping.solvers import procrustes
from xlfast.search import csls_with_means, induce, neighbourhood_means, similarity_init


def _size(x: Floats, y: Floats) -> str:
    return f"{len(x):,} x {len(y):,} x {x.shape[1]}"


def _share_of_peak(x: Floats, y: Floats, runs: list[float], device: str) -> float:
    return 2 * len(x) * y.size / float(np.median(runs)) / backends.engine(device).peak_operations()


def _check_picks(x: Floats, y: Floats, pairs: Indices) -> tuple[int, int]:
    """Return how many forward picks of an induced dictionary were checked, and how many are wrong."""
    wrong = checks.wrong_csls_rows(x, y, pairs[: len(x), 1:], None, neighbourhood_means(y, x))
    return len(checks.sample(len(x))), wrong


def csls_case(inputs: Inputs, k: int) -> Iterator[Result]:
    x, y = inputs.shared_space()
    timed = Timed(lambda: csls_with_means(x, y, k, device=inputs.device), inputs.repeats)
    share = _share_of_peak(x, y, timed.seconds, inputs.device)
    forward, backward, x_means, y_means = timed.result
    wrong = checks.wrong_csls_rows(x, y, forward.indices, forward.scores, y_means)
    wrong += checks.wrong_csls_rows(y, x, backward.indices, backward.scores, x_means)
    checked = len(checks.sample(len(x))) + len(checks.sample(len(y)))
    others = list(peers.time_csls(x, y, k, inputs.peer_seconds))
    work = f"CSLS top {k}, both directions, {_size(x, y)}"
    yield Result(work, timed.seconds, timed.peak_bytes, checked, wrong, others, share)


def init_case(inputs: Inputs) -> Iterator[Result]:
    x, z = inputs.normalised()
    words = min(len(x), len(z))
    timed = Timed(lambda: similarity_init(x, z, words=words, device=inputs.device), inputs.repeats)
    x_profiles, z_profiles = (checks.similarity_profiles(side[:words]) for side in (x, z))
    checked = _check_picks(x_profiles, z_profiles, timed.result.pairs)
    others = []
    if inputs.vecmap:
        files, short_loop = inputs.write("init"), ("--vocabulary_cutoff", 100)
        seeds = inputs.write_pairs("init", timed.result.pairs[:10])
        with_start, _ = vecmap.first_iteration(
            inputs.vecmap, files, "--unsupervised", "--unsupervised_vocab", words, *short_loop
        )
        without, _ = vecmap.first_iteration(inputs.vecmap, files, "--semi_supervised", seeds, *short_loop)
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

    def at(keep: float) -> Result:
        # One call an iteration: a longer loop would skip the iterations that repeat.
        schedule = Schedule(cutoff=0, keep=keep, max_iterations=1)
        timed = Timed(lambda: self_learn(x, z, pairs, schedule, device=inputs.device), inputs.repeats)
        share = _share_of_peak(x, z, timed.seconds, inputs.device)
        others = []
        if inputs.vecmap:
            flags = ("--semi_supervised", inputs.write_pairs("induce", pairs), "--vocabulary_cutoff", 0)
            _, seconds = vecmap.first_iteration(inputs.vecmap, files, *flags, "--stochastic_initial", keep)
            others.append(Peer("VecMap", seconds))
        work = f"One self-learning iteration, keep {keep}, {_size(x, z)}"
        return Result(work, timed.seconds, timed.peak_bytes, *checked, others, share, "checked at keep 1.0")

    yield from map(at, (1.0, 0.1))
