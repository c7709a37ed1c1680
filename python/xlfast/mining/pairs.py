"""Choosing pairs from each sentence's best match."""

import math
from typing import NamedTuple

import numpy as np

from xlfast.errors import InputError
from xlfast.io import StrPath
from xlfast.mining.margins import Side, best_matches
from xlfast.scale.cluster import RayAddress
from xlfast.scale.jobs import Resources
from xlfast.scale.matrices import MatrixSource, Numbers, open_matrix, slices
from xlfast.search.operands import Float32

RETRIEVALS = ("fwd", "bwd", "max", "intersect")
PAIRS_AT_ONCE = 1 << 14


class Pairs(NamedTuple):
    """Mined pairs: their margin scores, and their row numbers on either side."""

    scores: Float32
    sources: Numbers
    targets: Numbers

    def take(self, chosen: Numbers | slice) -> "Pairs":
        return Pairs(self.scores[chosen], self.sources[chosen], self.targets[chosen])


def check_retrieval(retrieval: str, threshold: float | None) -> None:
    if retrieval not in RETRIEVALS:
        raise InputError(f"unknown retrieval {retrieval!r}; choose one of {', '.join(RETRIEVALS)}")
    if threshold is not None and math.isnan(threshold):
        raise InputError("threshold must be a number, not NaN")


def _above(scores: Float32, threshold: float) -> Numbers:
    return np.flatnonzero(scores > np.float64(threshold))  # As the printed scores compare.


def _greedy(forward: Pairs, backward: Pairs, threshold: float) -> Pairs:
    """Go down both lists by score, and take each pair whose sentences are both free."""
    pooled = Pairs(
        np.concatenate([forward.scores, backward.scores]),
        np.concatenate([forward.sources, backward.sources]),
        np.concatenate([forward.targets, backward.targets]),
    )
    order = np.argsort(-pooled.scores, kind="stable")[: len(_above(pooled.scores, threshold))]
    source_taken, target_taken = bytearray(len(forward.scores)), bytearray(len(backward.scores))
    accepted = np.zeros(len(order), bool)
    for part in slices(len(order), PAIRS_AT_ONCE):
        pairs = pooled.take(order[part])
        for place, (source, target) in enumerate(zip(pairs.sources.tolist(), pairs.targets.tolist(), strict=True)):
            if not source_taken[source] and not target_taken[target]:
                source_taken[source] = target_taken[target] = accepted[part.start + place] = True
    return pooled.take(order[accepted])


def retrieve(source: Side, target: Side, retrieval: str, threshold: float | None) -> Pairs:
    forward = Pairs(source.scores, np.arange(len(source.best)), source.best)
    backward = Pairs(target.scores, target.best, np.arange(len(target.best)))
    if retrieval == "max":
        return _greedy(forward, backward, threshold or 0)
    pairs = backward if retrieval == "bwd" else forward
    if retrieval == "intersect":
        pairs = pairs.take(np.flatnonzero(target.best[source.best] == forward.sources))
    return pairs if threshold is None else pairs.take(_above(pairs.scores, threshold))


def mine(
    x: MatrixSource,
    y: MatrixSource,
    k: int = 4,
    *,
    margin: str = "ratio",
    retrieval: str = "max",
    threshold: float | None = None,
    dim: int | None = None,
    fp16: bool = False,
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> Pairs:
    """Find translations among the sentence vectors `x` (n, d) and `y` (m, d), by LASER's margin over `k` neighbours.

    Each side is an array, a .npy file, or a file of raw float32 (or `fp16`) rows of width `dim`. Only pairs that score
    above `threshold` are kept; by default that is 0 for "max", and none for the other retrievals. `memory`, `ray` and
    `work` are as in `xlfast.scale.topk`.
    """
    check_retrieval(retrieval, threshold)
    matrices = open_matrix("x", x, dim=dim, fp16=fp16), open_matrix("y", y, dim=dim, fp16=fp16)
    return retrieve(*best_matches(*matrices, k, margin, Resources(memory, ray, work, device)), retrieval, threshold)
