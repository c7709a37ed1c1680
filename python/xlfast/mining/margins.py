"""Margin scores: a pair's cosine, set against the mean cosine of each sentence's nearest neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xlfast import backends
from xlfast.errors import InputError
from xlfast.scale.jobs import Resources, started
from xlfast.scale.keys import indices_of, mean_scores, scores_of
from xlfast.scale.lists import Lists
from xlfast.scale.matrices import Matrix, Numbers
from xlfast.scale.searches import require_comparable
from xlfast.scale.tiles import Sweep
from xlfast.search.operands import Float32, as_unit, count

Margin = Callable[[Float32, Float32], Float32]

MARGINS: dict[str, Margin] = {
    "absolute": lambda cosines, means: cosines,
    "distance": lambda cosines, means: cosines - means,
    "ratio": lambda cosines, means: np.divide(cosines, means, out=np.zeros_like(cosines), where=means != 0),
}
# Its mean, best match and score, its place in the text, and its share of choosing the pairs.
BYTES_PER_SENTENCE = 96


@dataclass(frozen=True)
class Side:
    """For each sentence: the mean cosine of its neighbours, the best of them by margin, and that margin."""

    means: Float32
    best: Numbers
    scores: Float32

    @classmethod
    def of_length(cls, length: int) -> "Side":
        return cls(np.empty(length, np.float32), np.empty(length, np.int64), np.empty(length, np.float32))


def _choose_best(own: Side, other: Side, lists: Lists, margin: Margin) -> None:
    for rows, keys in lists:
        neighbours = indices_of(keys)
        scores = margin(scores_of(keys), (own.means[rows, None] + other.means[neighbours]) / 2)
        winners = np.arange(len(keys)), scores.argmax(axis=1)
        own.best[rows], own.scores[rows] = neighbours[winners], scores[winners]


def best_matches(x: Matrix, y: Matrix, k: int, margin: str, resources: Resources) -> tuple[Side, Side]:
    """Score both sides from one sweep. If either is empty, so are both results."""
    if margin not in MARGINS:
        raise InputError(f"unknown margin {margin!r}; choose one of {', '.join(MARGINS)}")
    require_comparable(x, y)
    sweep = Sweep(x, y, count("k", k, most=len(y)), count("k", k, most=len(x)), cosine=True)
    if not len(x) or not len(y):
        return Side.of_length(0), Side.of_length(0)
    with started(resources, sweep, BYTES_PER_SENTENCE * (len(x) + len(y))) as job:
        forward, backward = job.run("plain", sweep)
        source, target = Side.of_length(len(x)), Side.of_length(len(y))
        for side, lists in ((source, forward), (target, backward)):
            for rows, keys in lists:
                side.means[rows] = mean_scores(keys)
        _choose_best(source, target, forward, MARGINS[margin])
        _choose_best(target, source, backward, MARGINS[margin])
    return source, target


def paired_cosines(x: Matrix, y: Matrix) -> Float32:
    """Return the cosine of each row of `x` with the same row of `y`."""
    cosines, engine = np.empty(len(x), np.float32), backends.cpu_engine()
    for chunk in x.chunks():
        left, right = as_unit(engine, x.name, x[chunk].read()), as_unit(engine, y.name, y[chunk].read())
        cosines[chunk] = np.einsum("ij,ij->i", left.rows, right.rows, dtype=np.float64) * left.scale * right.scale
    return cosines
