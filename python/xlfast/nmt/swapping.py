"""Varies the training pairs through the shared space, so that a model learns to read its tables, not to recite."""

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.nmt.batches import Batch
from xlfast.normalisation import normalise
from xlfast.search import topk

_FUNCTION_WORDS = 100  # Tokens this frequent have no like.
_NEIGHBOURS = 30


class Swapper:
    """Where a sentence and its translation each hold one token of a pair, puts a similar pair in their place."""

    def __init__(self, source: Floats, target: Floats, pairs: Indices, share: float, seed: list[int]) -> None:
        self._pairs = pairs[pairs.min(axis=1) > _FUNCTION_WORDS]
        self._share, self._random = share, np.random.default_rng(seed)
        self._pair_of = np.full(len(source), -1)
        self._pair_of[self._pairs[:, 0]] = np.arange(len(self._pairs))
        if len(self._pairs):
            sides = [
                normalise(table[rows], ["unit"]) for table, rows in zip((source, target), self._pairs.T, strict=True)
            ]
            meanings = normalise(sides[0] + sides[1], ["unit"])
            self._similar = topk(meanings, meanings, _NEIGHBOURS, device="cpu").indices

    def __call__(self, batch: Batch) -> Batch:
        """Change `batch` in place, and return it."""
        if not len(self._pairs):
            return batch
        source, target = batch["src"][..., 0], batch["tgt"][..., 0]
        pair = self._pair_of[source]
        links = np.where(pair >= 0, self._pairs[pair, 1], -1)[:, :, None] == target[:, None, :]
        links &= (links.sum(axis=1, keepdims=True) == 1) & (links.sum(axis=2, keepdims=True) == 1)
        found = np.argwhere(links)
        sentence, at_source, at_target = found[self._random.random(len(found)) < self._share].T
        choices = self._random.integers(self._similar.shape[1], size=len(sentence))
        replacements = self._pairs[self._similar[pair[sentence, at_source], choices]]
        source[sentence, at_source], target[sentence, at_target] = replacements.T
        return batch
