"""Softmax and inverted softmax retrieval, and the fit of their temperature."""

import math
from collections.abc import Callable

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.evaluation.ranking import Ranking, Retrieved
from xlfast.normalisation import normalise
from xlfast.search import logsumexp, topk

COLDEST, HOTTEST = 0.005, 1.0

_FITTED_ROWS = 500
_SEARCH_STEPS = 13  # They narrow the range of temperatures to 1%.
_EXACT_PAIRS = 1 << 24  # Below this, exact sums take a moment.
_SCREEN_ERROR = 0.01  # in ln Z, for scales up to _SCREEN_SCALE
_SCREEN_SCALE = 100
_FLAT_SCALE = 5


def _minimum(function: Callable[[float], float], low: float, high: float) -> float:
    """Golden-section search."""
    ratio = (math.sqrt(5) - 1) / 2
    inner = low + ratio * (high - low)
    value = function(inner)
    for _ in range(_SEARCH_STEPS):
        probe = high - ratio * (high - low)
        if (probed := function(probe)) < value:
            high, inner, value = inner, probe, probed
        else:
            low, high = high, probe
    return inner


def _surprise(x: Floats, y: Floats, device: str) -> Callable[[float], float]:
    """Return, by scale, the mean of -ln P(y_j | the row of x nearest to y_j) over a sample of j."""
    nearest = topk(y[:: -(-len(y) // _FITTED_ROWS)], x, 1, device=device)
    queries, closeness = x[nearest.indices[:, 0]], float(nearest.scores.mean(dtype=np.float64))

    def at(scale: float) -> float:
        sums = logsumexp(queries, y, scale=scale, exact=len(y) <= 4 * _FITTED_ROWS, device=device)
        return float(sums.mean(dtype=np.float64)) - scale * closeness

    return at


def fit_temperature(x: Floats, y: Floats, *, device: str = "auto") -> float:
    """Return the temperature under which each side best predicts the pairs that the other side induces.

    Scores are cosines. The likelihood is concave in 1 / temperature, so the one optimum in the range is found.
    """
    x, y = normalise(x, ["unit"]), normalise(y, ["unit"])
    forward, backward = _surprise(x, y, device), _surprise(y, x, device)

    def loss(log_temperature: float) -> float:
        scale = math.exp(-log_temperature)
        return forward(scale) + backward(scale)

    return math.exp(_minimum(loss, math.log(COLDEST), math.log(HOTTEST)))


def softmax(x: Floats, y: Floats, k: int, temperature: float, device: str) -> Retrieved:
    """Rank by dot product; scores are probabilities over all rows of `y`."""
    found = Ranking(x, y).best(k, device)
    sums = logsumexp(x, y, scale=1 / temperature, device=device)
    return found._replace(scores=np.exp(found.scores / temperature - sums[:, None]))


def inverted_softmax(
    x: Floats, y: Floats, rivals: Floats, k: int, temperature: float, *, unit: bool, ranks_all: bool, device: str
) -> Retrieved:
    """Rank each row of `y` by the probability that it gives the query among `rivals`; scores are its logarithm."""
    scale = 1 / temperature

    def true_bias(rows: Indices | slice) -> Floats:
        return -temperature * logsumexp(y[rows], rivals, scale=scale, device=device)

    if not unit or scale > _SCREEN_SCALE or len(y) * len(rivals) <= _EXACT_PAIRS:
        found = Ranking(x, y, true_bias(slice(None))).best(k, device)
    else:
        if scale <= _FLAT_SCALE and not ranks_all:
            # By Jensen's inequality, which is nearly tight when the softmax is this flat.
            least_sums = math.log(len(rivals)) + scale * (y @ rivals.mean(axis=0, dtype=np.float64).astype(np.float32))
        else:
            least_sums = logsumexp(y, rivals, scale=scale, exact=False, device=device) - _SCREEN_ERROR
        found = Ranking(x, y, -temperature * least_sums).best_once_corrected(true_bias, k, device)
    return Retrieved(found.scores * scale, found.indices, found.ranking if ranks_all else None)
