"""Minimum error rate training: the weights under which a pool of n-best lists has the best BLEU."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from xlfast import _decoder
from xlfast.backends import thread_count
from xlfast.errors import InputError
from xlfast.smt.decoder import NBest
from xlfast.smt.language_model import checked_lines
from xlfast.smt.weights import Weights

# A pool says little about weights far from those that decoded it, so a weight moves by at most this share of its
# own size plus the mean size.
REACH = 0.4


def _normalised(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.append(vector[:-1] / (abs(vector[:-1]).sum() or 1), vector[-1])


def _trusted_box(weights: Weights) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the least and the greatest values that `Pool.optimise` tries, for weights scaled to an L1 norm of 1."""
    centre = _normalised(weights.vector())
    radius = np.append(REACH * (abs(centre[:-1]) + 1 / len(centre[:-1])), 0)
    return centre - radius, centre + radius


class Pool:
    """The candidates of all rounds so far, for sentences with these tokenised references."""

    def __init__(self, references: Sequence[str]) -> None:
        self._references = list(checked_lines(references))
        if not self._references:
            raise InputError("tuning needs at least one sentence")
        self._native: _decoder.Pool | None = None
        self._features = 0

    def add(self, nbest: NBest) -> int:
        """Add the lists of all the sentences, and return how many candidates were new."""
        if not np.array_equal(np.unique(nbest.sentences), np.arange(len(self._references))):
            raise InputError(f"the lists must be for the pool's {len(self._references):,} sentences, all and no others")
        shape = (len(nbest.texts), self._features or nbest.features.shape[-1])
        if nbest.features.shape != shape or nbest.sentences.shape != shape[:1] or not np.isfinite(nbest.features).all():
            raise InputError(f"each candidate needs a sentence and {shape[1]} finite features")
        if self._native is None:
            self._native, self._features = _decoder.Pool(self._references, shape[1]), shape[1]
        return self._native.add(checked_lines(nbest.texts), nbest.sentences, nbest.features, thread_count())

    def _filled(self, weights: Weights) -> _decoder.Pool:
        if self._native is None:
            raise InputError("the pool is empty; add n-best lists first")
        if len(weights.vector()) != self._features:
            raise InputError(f"the pool has {self._features} features, but there are {len(weights.vector())} weights")
        return self._native

    def bleu(self, weights: Weights) -> float:
        """Return the corpus BLEU, from 0 to 100, of the candidates that these weights prefer."""
        return self._filled(weights).bleu(weights.vector().tolist())

    def optimise(self, weights: Weights, *, restarts: int = 20, directions: int = 5, seed: int = 0) -> Weights:
        """Climb from `weights` and from `restarts` random points near them, and return the best weights found.

        Each round searches exactly along every axis and `directions` random lines. `unknown` is left as it is, and
        the other weights get an L1 norm of 1. If nothing beats `weights`, they are returned unchanged.
        """
        if min(restarts, directions, seed) < 0:
            raise InputError("restarts, directions and seed must be 0 or more")
        pool, random = self._filled(weights), np.random.default_rng(seed)
        low, high = _trusted_box(weights)
        starts = np.vstack([(low + high) / 2, random.uniform(low, high, (restarts, len(low)))])
        key = int(random.integers(1 << 63))
        best = pool.optimise(low.tolist(), high.tolist(), starts.tolist(), directions, key, thread_count())
        tuned = weights.with_vector(_normalised(np.array(best)))
        return tuned if self.bleu(tuned) > self.bleu(weights) else weights
