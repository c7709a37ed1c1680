"""A conditional logit: each query picks one of its candidates, with a softmax over weighted features."""

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, serial_blas

RIDGE = 1.0  # Keeps the weights small when there are few queries.
_NEWTON_STEPS = 30
_TOLERANCE = 1e-2


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    shares: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shares


def fit_choice(features: Floats) -> NDArray[np.float64]:
    """Return the weights (f) under which each query of `features` (n, k, f) most likely picks its first candidate."""
    width = features.shape[2]
    # Against the pick, so that a feature that never varies within a query gets exactly no weight.
    relative = (features - features[:, :1]).astype(np.float64)
    flat = relative.reshape(-1, width)

    def loss(weights: NDArray[np.float64]) -> float:
        return float(RIDGE / 2 * weights @ weights - log_softmax(relative @ weights)[:, 0].sum())

    weights = np.zeros(width)
    with serial_blas():
        for _ in range(_NEWTON_STEPS):
            weighted = relative * np.exp(log_softmax(relative @ weights))[:, :, None]
            expected = weighted.sum(axis=1)
            curvature = weighted.reshape(-1, width).T @ flat - expected.T @ expected + RIDGE * np.eye(width)
            step = -np.linalg.solve(curvature, expected.sum(axis=0) + RIDGE * weights)
            before = loss(weights)
            while np.abs(step).max() > _TOLERANCE and loss(weights + step) > before:
                step /= 2
            weights += step
            if np.abs(step).max() <= _TOLERANCE:
                break
    return weights
