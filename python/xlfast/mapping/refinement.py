"""MUSE's dictionary building, and the criterion by which it chooses a map without a dictionary."""

import re
import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np

from xlfast.dense import Floats, Indices, matmul
from xlfast.errors import InputError, XlfastWarning
from xlfast.mapping.settings import require
from xlfast.mapping.solvers import procrustes
from xlfast.normalisation import normalise
from xlfast.search import Neighbours, csls, logsumexp, topk

CRITERION_WORDS = 10_000
_RETRIEVAL = re.compile(r"nn|csls_knn_[1-9]\d*|invsm_beta_\d+(\.\d*)?")


@dataclass(frozen=True)
class DictionaryRule:
    """Which pairs of a mapped space are trusted. A pair's confidence is its lead over the runner-up."""

    retrieval: str = "csls_knn_10"
    """nn, csls_knn_K or invsm_beta_B."""
    build: Literal["S2T", "T2S", "S2T|T2S", "S2T&T2S"] = "S2T"
    max_rank: int = 15_000
    """Both words must be among this many; 0 is all."""
    max_size: int = 0
    min_size: int = 0
    """This many pairs are spared by `threshold`."""
    threshold: float = 0.0

    def __post_init__(self) -> None:
        require(self, "at least 0", "max_rank", "max_size", "min_size", "threshold")
        if not _RETRIEVAL.fullmatch(self.retrieval):
            raise InputError(f"the dictionary method must be nn, csls_knn_K or invsm_beta_B, not {self.retrieval!r}")


class MappedSpace:
    """`x @ w` beside `z`. The criterion and the next dictionary share its searches."""

    def __init__(self, x: Floats, z: Floats, w: Floats, *, device: str = "auto") -> None:
        self.x, self.z, self.w, self.device = x, z, w, device
        self.unit = normalise(matmul(x, w), ["unit"]), normalise(z, ["unit"])
        self._csls: dict[int, tuple[Neighbours, Neighbours]] = {}

    def criterion(self) -> float:
        """Return the mean cosine between frequent source words and their best targets, where those are frequent."""
        return self.mean_cosine(self.dictionary(DictionaryRule(max_rank=CRITERION_WORDS)))

    def mean_cosine(self, pairs: Indices) -> float:
        if len(pairs) == 0:
            return -1.0
        return float(np.einsum("ij,ij->i", self.unit[0][pairs[:, 0]], self.unit[1][pairs[:, 1]]).mean(dtype=float))

    def dictionary(self, rule: DictionaryRule) -> Indices:
        """Return the (source row, target row) pairs that `rule` trusts."""
        if rule.build == "S2T":
            return self._candidates(rule, 0)
        backward = self._candidates(rule, 1)[:, ::-1]
        if rule.build == "T2S":
            return backward
        pairs, counts = np.unique(np.concatenate([self._candidates(rule, 0), backward]), axis=0, return_counts=True)
        return pairs if rule.build == "S2T|T2S" else pairs[counts == 2]

    def refitted(self, pairs: Indices) -> "MappedSpace":
        """Return the space of the rotation that fits `pairs`."""
        if len(pairs) == 0:
            warnings.warn("refinement found no pair to trust, and kept the map as it was", XlfastWarning, stacklevel=2)
            return self
        return MappedSpace(self.x, self.z, procrustes(self.x, self.z, pairs), device=self.device)

    def _candidates(self, rule: DictionaryRule, side: int) -> Indices:
        """Return (query, best candidate) rows for the queries of `side`, most confident first."""
        scores, indices = self._best_two(rule, side)
        confidence = scores[:, 0] - scores[:, -1]
        rows = np.argsort(-confidence, kind="stable")
        if rule.max_rank:
            rows = rows[indices[rows, 0] < rule.max_rank]
        rows = rows[: rule.max_size or None]
        if rule.threshold:
            rows = rows[(confidence[rows] > rule.threshold) | (np.arange(len(rows)) < rule.min_size)]
        return np.column_stack([rows, indices[rows, 0]])

    def _best_two(self, rule: DictionaryRule, side: int) -> Neighbours:
        frequent = slice(rule.max_rank or None)
        queries, candidates = self.unit[side], self.unit[1 - side]
        if rule.retrieval == "nn":
            return topk(queries[frequent], candidates, 2, device=self.device)
        parameter = float(rule.retrieval.rpartition("_")[2])
        if rule.retrieval.startswith("invsm"):
            bias = -logsumexp(candidates, queries, scale=parameter, device=self.device)
            scores, indices = topk(parameter * queries[frequent], candidates, 2, bias=bias, device=self.device)
            return Neighbours(np.exp(scores), indices)
        neighbourhood = int(parameter)
        if neighbourhood not in self._csls:
            self._csls[neighbourhood] = csls(*self.unit, 2, neighbourhood=neighbourhood, device=self.device)
        scores, indices = self._csls[neighbourhood][side]
        return Neighbours(scores[frequent], indices[frequent])
