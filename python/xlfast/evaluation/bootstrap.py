"""Bootstrap resampling of a test set's sentences, with sacreBLEU's draws, interval and paired test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]

_DRAWS_AT_ONCE = 1 << 20


def resampled_sums(counts: Counts, resamples: int, seed: int) -> Counts:
    """Return the column sums (resamples, columns) of resamples of the rows of `counts` (sentences, columns).

    The draws depend only on the seed and on the number of sentences, so separate calls are paired.
    """
    random, sentences = np.random.default_rng(seed), len(counts)
    columns = counts.astype(np.float64)  # Exact, and BLAS has no product of integers.
    step = max(_DRAWS_AT_ONCE // sentences, 1)
    sums = []
    for done in range(0, resamples, step):
        drawn = random.integers(sentences, size=(min(step, resamples - done), sentences))
        times_drawn = np.array([np.bincount(row, minlength=sentences) for row in drawn], np.float64)
        sums.append(times_drawn @ columns)
    return np.vstack(sums).astype(np.int64)


def _middle_95(values: NDArray[np.float64]) -> tuple[float, float]:
    ordered, tail = np.sort(values), len(values) // 40
    return float(ordered[tail]), float(ordered[-1 - tail])


@dataclass(frozen=True)
class Difference:
    """A system's `gain` over a baseline, its 95% `interval`, and the paired bootstrap's `p`."""

    gain: float
    interval: tuple[float, float]
    p: float


@dataclass(frozen=True)
class Estimate:
    """A score on the whole test set, and on each resample of it."""

    value: float
    resampled: NDArray[np.float64]

    @classmethod
    def mean(cls, runs: Sequence["Estimate"]) -> "Estimate":
        """Average several runs of one system, resample by resample."""
        return cls(float(np.mean([run.value for run in runs])), np.mean([run.resampled for run in runs], axis=0))

    @property
    def interval(self) -> tuple[float, float]:
        return _middle_95(self.resampled)

    def against(self, baseline: "Estimate") -> Difference:
        gain, gains = self.value - baseline.value, self.resampled - baseline.resampled
        # sacreBLEU counts only larger differences, and so finds a system significantly unlike itself.
        by_chance = np.count_nonzero(np.abs(gains) - np.abs(gains).mean() >= abs(gain))
        return Difference(gain, _middle_95(gains), (int(by_chance) + 1) / (len(gains) + 1))
