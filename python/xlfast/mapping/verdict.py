"""Tells, without a dictionary, whether an alignment worked.

A failed run still ends with close mutual neighbours, because that is what it optimised, and it matches the broad
regions of one space with regions of the other. What it cannot arrange is that a word's few closest companions in
its own language are paired with the closest companions of its translation. The verdict measures that.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlfast.dense import Floats, Indices, matmul, serial_blas
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.mapping.solvers import procrustes
from xlfast.mapping.views import Components
from xlfast.normalisation import normalise
from xlfast.search import csls, topk
from xlfast.search.neighbours import mutual_pairs

Maps = tuple[Floats | None, Floats | None]  # None leaves a side as it is.

WORDS = 4000
CERTAIN = 0.9  # An agreement that passes however few the words.

_PAIRS = 300
_COMPANIONS = (1, 2, 4, 8)
_WORDS_A_COMPONENT = 8  # Whitening more components than the words can support leaves only noise.
_FEWEST_WORDS = 10
# Failed runs on real spaces score up to the sum of the first and the second over the root of their pairs.
_FALSE_AGREEMENT, _NOISE = 0.072, 0.36
# Hundreds of plain self-learning iterations gain up to this much more at these widths, unless a dictionary holds them.
_LONG_RUN_ALLOWANCE = (50, 300), (0, 0.02)
# In small or narrow spaces some agreement comes free, so there it is measured on random tables of the same shape.
_SMALL_WORDS, _SMALL_WIDTH, _NULL_RUNS = 1000, 40, 4
_FREE_SEARCH_FACTOR = 1.3  # Random tables lack the clusters that a long search can match.
_HIGHEST_NARROW_THRESHOLD = 0.96
# Tight groups of words, as in count-based spaces, agree under any map. A long failed search seldom beats a short blind
# one by the margin. Blind searches cost time, so they are run only for a result within the factor of its threshold.
_BLIND_SEARCH, _BLIND_MARGIN, _DOUBTFUL_FACTOR = Schedule(cutoff=2000, keep=1, max_iterations=8), 0.04, 1.6


@dataclass(frozen=True)
class Verdict:
    aligned: bool
    evidence: dict[str, Any]
    explanation: str


@dataclass(frozen=True)
class Agreement:
    """The share of close companions that `pairs` pairs of words have in common, beyond chance."""

    value: float
    pairs: int


def _surest_pairs(x: Floats, z: Floats, device: str) -> Indices:
    """Of the most frequent mutual neighbours, return the half that most clearly beat their runners-up."""
    forward, backward = csls(x - x.mean(axis=0), z - z.mean(axis=0), 2, device=device)
    sources, targets = mutual_pairs(forward.indices[:, 0], backward.indices[:, 0]).T
    leads = forward.scores[sources, 0] - np.maximum(forward.scores[sources, -1], backward.scores[targets, -1])
    frequent = np.argsort(np.maximum(sources, targets), kind="stable")[: 2 * _PAIRS]
    surest = frequent[np.argsort(-leads[frequent], kind="stable")[:_PAIRS]]
    return np.column_stack([sources[surest], targets[surest]])


def _companion_ranks(rows: Floats) -> Indices:
    with serial_blas():
        similarities = rows @ rows.T
    np.fill_diagonal(similarities, -np.inf)
    return np.argsort(np.argsort(-similarities, axis=1, kind="stable"), axis=1)


class Judge:
    """Judges maps between the rows `x` and `z`, the frequent words of two unaligned tables."""

    def __init__(self, x: Floats, z: Floats, *, device: str = "auto") -> None:
        self._device = device
        self._tables = x, z
        self._sides = [(Components(rows), rows) for rows in self._tables]
        # Whitening mutes the broad regions, which failed runs match too.
        self._fine = [
            components.view(rows, max(_WORDS_A_COMPONENT, len(rows) // _WORDS_A_COMPONENT), whitening=1)
            for components, rows in self._sides
        ]
        self._null: list[float] | None = None

    def agreement(self, mapped_x: Floats, mapped_z: Floats) -> Agreement:
        pairs = _surest_pairs(mapped_x, mapped_z, self._device)
        ranks = np.maximum(*(_companion_ranks(rows[pairs[:, side]]) for side, rows in enumerate(self._fine)))
        shares = []
        for k in _COMPANIONS:
            if 2 * k < len(pairs):
                chance = k / (len(pairs) - 1)
                shares.append(((ranks < k).sum() / (k * len(pairs)) - chance) / (1 - chance))
        return Agreement(float(np.mean(shares or [0])), len(pairs))

    def threshold(self, agreement: Agreement, *, given_pairs: int, allowance: float = 0) -> float:
        """Return the agreement that failed runs stay below, when they had a dictionary of `given_pairs`."""
        narrow = any(rows.shape[1] < _SMALL_WIDTH for rows in self._tables)
        if agreement.value >= CERTAIN and not narrow:
            return CERTAIN
        noise = _NOISE / max(agreement.pairs, 1) ** 0.5
        needed = _FALSE_AGREEMENT + noise + allowance
        # Unless a dictionary holds most of them, a search can pair a few words in whichever way agrees best.
        words = min(len(rows) for rows in self._tables)
        free = 2 * given_pairs < words < _SMALL_WORDS
        if narrow or free:
            self._null = self._null or [self._agreement_by_chance(seed) for seed in range(_NULL_RUNS)]
            needed += max(0, *self._null)
        if free:
            needed = _FREE_SEARCH_FACTOR * (needed + noise)
        return min(needed, _HIGHEST_NARROW_THRESHOLD if narrow else CERTAIN)

    def blind_agreement(self) -> float:
        """Return what a few rounds of self-learning reach on our own tables, from random pairs."""
        width = min(_PAIRS, *(rows.shape[1] for rows in self._tables))
        x, z = (components.view(rows, width) for components, rows in self._sides)
        words = min(len(x), len(z), _BLIND_SEARCH.cutoff)
        values = []
        for seed in range(_NULL_RUNS):
            start = np.column_stack([np.arange(words), np.random.default_rng(seed).permutation(words)])
            values.append(self._agreement_after_learning(x, z, start, _BLIND_SEARCH))
        return float(np.median(values))

    def _agreement_after_learning(self, x: Floats, z: Floats, start: Indices, schedule: Schedule) -> float:
        """`x` and `z` are our own tables, or views of them."""
        pairs = self_learn(x, z, start, schedule, device=self._device).pairs
        return self.agreement(matmul(x, procrustes(x, z, pairs)), z).value

    def _agreement_by_chance(self, seed: int) -> float:
        """Return what self-learning reaches between random tables with the sizes and spectra of ours."""
        random = np.random.default_rng(seed)
        tables = []
        for components, rows in self._sides:
            deviations = components.view(rows, _PAIRS).std(axis=0)
            tables.append(normalise(random.standard_normal((len(rows), len(deviations))) * deviations, ["unit"]))
        x, z = tables
        start = np.repeat(np.arange(min(len(x), len(z)))[:, None], 2, axis=1)
        schedule = Schedule(keep=0.5, patience=2, threshold=1e-3)
        return Judge(x, z, device=self._device)._agreement_after_learning(x, z, start, schedule)


def _mapped(rows: Floats, w: Floats | None) -> Floats:
    return rows if w is None else matmul(rows, w)


def judge(
    x: Floats, z: Floats, maps: Maps, *, given_pairs: int, device: str = "auto", frequent: Judge | None = None
) -> Verdict:
    """Say whether `maps` align the tables `x` and `z`, whose rows come most frequent first.

    `frequent` is the judge of their first `WORDS` rows, if the method has made one.
    """
    if min(len(x), len(z)) < _FEWEST_WORDS:
        explanation = f"it takes at least {_FEWEST_WORDS} words a side to tell an alignment from chance"
        return Verdict(given_pairs > 0, {"measure": "none", "note": explanation}, explanation)
    x, width = x[:WORDS], min(x.shape[1], z.shape[1])
    is_searched = given_pairs < width
    allowance = float(np.interp(width, *_LONG_RUN_ALLOWANCE)) if is_searched else 0

    def measure(targets: Floats, judge: Judge | None = None) -> tuple[Agreement, float]:
        judge = judge or Judge(x, targets, device=device)
        agreement = judge.agreement(_mapped(x, maps[0]), _mapped(targets, maps[1]))
        threshold = judge.threshold(agreement, given_pairs=given_pairs, allowance=allowance)
        is_large = min(len(x), len(targets)) >= _SMALL_WORDS and width >= _SMALL_WIDTH
        if is_searched and is_large and threshold <= agreement.value < _DOUBTFUL_FACTOR * threshold:
            threshold = max(threshold, judge.blind_agreement() + _BLIND_MARGIN)
        return agreement, threshold

    agreement, threshold = measure(z[:WORDS], frequent)
    if agreement.value < threshold and given_pairs and len(z) > WORDS:
        # A dictionary also aligns files that are not in order of frequency, whose first words share no meanings.
        candidates = normalise(_mapped(z, maps[1]), ["unit"])
        nearest = np.unique(topk(_mapped(x, maps[0]), candidates, 1, device=device).indices)
        if len(nearest) >= _SMALL_WORDS and np.median(nearest) > WORDS:
            agreement, threshold = measure(z[nearest])
    evidence = {
        "measure": "neighbourhood agreement",
        "value": round(agreement.value, 4),
        "threshold": round(threshold, 4),
        "pairs": agreement.pairs,
    }
    explanation = f"its neighbourhood agreement is {agreement.value:.3f}, and {threshold:.3f} is needed"
    return Verdict(agreement.value >= threshold, evidence, explanation)
