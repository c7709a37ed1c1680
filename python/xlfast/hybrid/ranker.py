"""Ordering short lists by CSLS and spelling together, with a confidence for each candidate."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices
from xlfast.hybrid.choice import log_softmax
from xlfast.hybrid.evidence import FEATURES, Vocabulary, features
from xlfast.search import Neighbours

SHORTLIST = 32

# The log odds of a typical first candidate against the tenth. It cannot be fitted on a dictionary that CSLS induced.
CSLS_WEIGHT = 3.5
# A logistic regression of "is a right translation" on the signs of `Ranker.rank`, from bench/suite/calibrate.py.
CONFIDENCE_WEIGHTS = np.array([1.58, 0.58, 0.45, 0.66, 6.68, -4.61, 0.65])
_CALIBRATED_GAPS = (0.03, 0.7)  # The regression has seen nothing beyond these.

_QUERIES_AT_ONCE = 16_384
_TYPICAL_WORDS = 20_000
_LEAST_GAP = 1e-3


class Ranking(NamedTuple):
    indices: Indices  # (n, k) target rows, best first
    odds: Floats  # (n, k) of each against the best
    signs: Floats  # (n, s) from which the confidence in the best follows


@dataclass(frozen=True, eq=False)
class Ranker:
    """Translates in one direction. It holds no vectors, so it is small enough to store."""

    source: Vocabulary
    target: Vocabulary
    candidates: Indices  # (n, k) target rows for each source row, by falling CSLS
    scores: NDArray[np.float32]  # (n, k) their CSLS
    best_source: Indices  # (m) for each target row, by CSLS
    weights: NDArray[np.float64]  # Log odds for each of the features.

    def translate(self, rows: Indices, k: int) -> Neighbours:
        """Return the `k` best target rows for the source `rows`; the scores are confidences from 0 to 1."""
        confidences, indices = [], []
        for block in np.array_split(rows, len(rows) // _QUERIES_AT_ONCE + 1):
            ranking = self.rank(block, k)
            confidences.append(confidence(ranking.signs, CONFIDENCE_WEIGHTS)[:, None] * ranking.odds)
            indices.append(ranking.indices)
        return Neighbours(np.concatenate(confidences, dtype=np.float32), np.concatenate(indices, dtype=np.int64))

    def rank(self, rows: Indices, k: int) -> Ranking:
        """Order the short lists of the source `rows`, and keep the first `k` of each."""
        candidates, csls = self.candidates[rows], self.scores[rows]
        spelling = np.einsum("nkf,f->nk", features(self.source, self.target, rows, candidates), self.weights)
        head, tail = self._typical_gaps
        log_shares = log_softmax(CSLS_WEIGHT / head * csls + spelling)
        order = np.argsort(-log_shares, axis=1, kind="stable")[:, :k]
        chosen, log_shares = np.take_along_axis(candidates, order, 1), np.take_along_axis(log_shares, order, 1)
        # Under a good map, and for a word with a good vector, the head of a list stands out from its tail.
        gaps: list[Any] = [_gaps(csls, 1, 20), head, tail]
        signs: list[Any] = [
            log_shares[:, 0],
            spelling[np.arange(len(rows)), order[:, 0]],
            self.best_source[chosen[:, 0]] == rows,
            *(np.log(np.clip(gap, *_CALIBRATED_GAPS)) for gap in gaps),
            1.0,
        ]
        return Ranking(chosen, np.exp(log_shares - log_shares[:, :1]), np.column_stack(np.broadcast_arrays(*signs)))

    def summary(self, best: Indices) -> dict[str, Any]:
        """Return the fitted weights, and how the `best` target of every source row compares with plain CSLS."""
        return {
            "weights": dict(zip(FEATURES, self.weights.round(3).tolist(), strict=True)),
            "mean_csls": float(self.scores[:, 0].mean()),
            "agreement_with_csls": float((best == self.candidates[:, 0]).mean()),
        }

    @cached_property
    def _typical_gaps(self) -> tuple[float, float]:
        """The mean fall in CSLS over the head and over the tail of a frequent word's short list."""
        scores = self.scores[:_TYPICAL_WORDS]
        head, tail = _gaps(scores, 1, 10), _gaps(scores, 10, SHORTLIST - 1)
        return float(head.mean()) + _LEAST_GAP, float(tail.mean()) + _LEAST_GAP


def confidence(signs: Floats, weights: Floats) -> Floats:
    """Return the logistic function of the weighted signs, in a form that cannot overflow."""
    probabilities: Floats = np.exp(-np.logaddexp(0, -np.einsum("...s,s->...", signs, weights)))
    return probabilities


def _gaps(scores: NDArray[np.float32], upper: int, lower: int) -> NDArray[np.float32]:
    """Return each list's fall from one rank to another; a rank beyond its end stands for the last."""
    last = scores.shape[1]
    return scores[:, min(upper, last) - 1] - scores[:, min(lower, last) - 1]
