"""The first dictionaries that `auto` tries, cheapest and likeliest first, each grown as far as it will go."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.mapping.cross_fitting import NO_PAIRS, CrossFit, cross_fit
from xlfast.mapping.problem import Problem, Record
from xlfast.mapping.seeds import identical_pairs, numeral_pairs
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.mapping.views import Components
from xlfast.search import similarity_init
from xlfast.spelling import similar_pairs

_FREQUENT_WORDS = 8000
_SEEDED_WIDTH = 200
_SEEDED = CrossFit(words=_FREQUENT_WORDS, shrinkage=0.5, rounds=25, patience=2)
_SEEDED_PATIENTLY = replace(_SEEDED, rounds=80, patience=12, least_gain=0.001)


@dataclass(frozen=True)
class Geometric:
    """A start from the similarity distributions of `words` words in `width` principal components."""

    words: int
    width: int
    whitening: float = 0
    dropout: bool = True
    """Whether VecMap's stochastic loop runs first: it suits spaces that are nearly rotations of each other."""


_GEOMETRIC = (
    Geometric(2000, 50),
    Geometric(3000, 128, dropout=False),
    Geometric(4000, 300),
    Geometric(2000, 100, whitening=0.5),
    Geometric(4000, 200, whitening=0.5, dropout=False),
    Geometric(1000, 24),
)
_DROPOUT = Schedule(cutoff=0, keep=0.1, multiplier=3.2, patience=5, threshold=5e-4, max_iterations=100)
_UNSEEDED_WIDTH = 128
_UNSEEDED = CrossFit(words=3000, shrinkage=10, rounds=30, patience=4)


class Grown(NamedTuple):
    """Where a start led: its induced `pairs`, and the `anchors` that it held on to throughout."""

    start: str
    pairs: Indices
    anchors: Indices
    history: list[Record]


class Views:
    """Both sides of a problem in their own principal components."""

    def __init__(self, problem: Problem) -> None:
        self._sides = [(rows, Components(rows[:_FREQUENT_WORDS])) for rows in (problem.x, problem.z)]

    def take(self, words: int, width: int, *, anchors: Indices = NO_PAIRS, whitening: float = 0) -> list[Floats]:
        """Return the first `words` rows of each side, or as many more as `anchors` need."""
        return [
            components.view(rows[: max(words, anchors[:, side].max(initial=0) + 1)], width, whitening=whitening)
            for side, (rows, components) in enumerate(self._sides)
        ]


def _from_seeds(problem: Problem, views: Views, start: str, anchors: Indices) -> Iterator[Grown]:
    """Yield a quick run and then its patient continuation: few or poor seeds can creep upwards for a long time."""
    x, z = views.take(_SEEDED.words, _SEEDED_WIDTH, anchors=anchors)
    pairs = NO_PAIRS
    for name, plan in ((start, _SEEDED), (f"{start}, continued", _SEEDED_PATIENTLY)):
        pairs, history = cross_fit(problem, x, z, pairs, plan, anchors=anchors, name=name)
        yield Grown(name, pairs, anchors, history)


def _from_geometry(problem: Problem, views: Views, start: str, how: Geometric, seed: int, given: Indices) -> Grown:
    x, z = views.take(how.words, how.width, whitening=how.whitening)
    pairs: Indices = similarity_init(x, z, words=how.words, device=problem.device).pairs
    history: list[Record] = []
    if how.dropout:
        pairs, _, history = self_learn(
            x, z, pairs, _DROPOUT, seed=seed, device=problem.device, checkpoints=problem.checkpoints, name=start
        )
    plan = replace(_UNSEEDED, words=max(how.words, _UNSEEDED.words))
    x, z = views.take(plan.words, max(how.width, _UNSEEDED_WIDTH), anchors=given)
    pairs, later_history = cross_fit(problem, x, z, pairs, plan, anchors=given, name=f"{start}, cross-fitted")
    return Grown(start, pairs, given, history + later_history)


def _spelled_alike(problem: Problem, words: int) -> Iterator[tuple[str, Indices]]:
    """Yield all the seeds that spelling gives, then narrower kinds, in case look-alikes misled."""
    vocabularies = problem.source_words[:words], problem.target_words[:words]
    identical = identical_pairs(*vocabularies)
    similar = similar_pairs(*vocabularies, limit=_FREQUENT_WORDS)
    both = np.unique(np.vstack([identical, similar]), axis=0)
    yield "identical and similar spellings" if len(both) > len(identical) else "identical words", both
    for start, seeds in (("similar spellings", similar), ("numerals", numeral_pairs(*vocabularies))):
        if len(seeds) < len(both):
            yield start, seeds


def grow_starts(problem: Problem, views: Views, *, words: int, given: Indices) -> Iterator[Grown]:
    """Yield one grown start after another, without end. The pairs `given` take part in all of them."""
    if len(given):
        yield from _from_seeds(problem, views, "dictionary", given)
    spelled = (
        _from_seeds(problem, views, start, np.vstack([given, seeds]))
        for start, seeds in (_spelled_alike(problem, words) if problem.spelling else ())
        if len(seeds)
    )
    yield from next(spelled, ())
    for number, how in enumerate(itertools.cycle(_GEOMETRIC)):
        start = f"similarity of {how.words:,} words in {how.width} dimensions"
        if restart := number // len(_GEOMETRIC):
            start += f", restart {restart}"
        yield _from_geometry(problem, views, start, how, int(problem.seed) + (number << 32), given)
        if number == 1:
            yield from itertools.chain.from_iterable(spelled)
