"""Shares, their confidence intervals, and correlations. Whatever is undefined is NaN."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Z_95 = 1.959964


def share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def wilson_interval(right: int, trials: int) -> tuple[float, float]:
    """Return the 95% score interval of a share."""
    centre = right + _Z_95**2 / 2
    margin = _Z_95 * math.sqrt(share(right * (trials - right), trials) + _Z_95**2 / 4)
    low, high = np.clip(np.array([centre - margin, centre + margin]) / (trials + _Z_95**2), 0, 1).tolist()
    return low, high


def interval_text(interval: tuple[float, float]) -> str:
    return f"95% interval {interval[0]:.2%} to {interval[1]:.2%}"


def pearson(a: ArrayLike, b: ArrayLike) -> float:
    left, right = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if len(left) < 2 or np.ptp(left) == 0 or np.ptp(right) == 0:
        return math.nan
    return float(np.corrcoef(left, right)[0, 1])


def _mean_ranks(values: ArrayLike) -> NDArray[np.float64]:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ranks: NDArray[np.float64] = (sizes.cumsum() - (sizes - 1) / 2)[groups]
    return ranks


def spearman(a: ArrayLike, b: ArrayLike) -> float:
    return pearson(_mean_ranks(a), _mean_ranks(b))


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return list(map(_without_nan, value))
    return None if isinstance(value, float) and math.isnan(value) else value


class Scores:
    """The base of each evaluation's result, a dataclass."""

    def as_dict(self: Any) -> dict[str, Any]:
        """Return the fields as valid JSON values, with None for NaN."""
        fields: dict[str, Any] = _without_nan(asdict(self))
        return fields
