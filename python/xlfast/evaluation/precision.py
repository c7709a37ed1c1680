"""From the candidates that a rule found to precision and mean reciprocal rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Indices
from xlfast.evaluation.ranking import Retrieved
from xlfast.evaluation.statistics import Scores, interval_text, wilson_interval

DEEPEST_RANK = 10


@dataclass(frozen=True)
class Precision(Scores):
    """Shares, from 0 to 1, of the queries that have a right answer among their best 1, 5 and 10 candidates."""

    p1: float
    p5: float
    p10: float
    mrr: float  # The mean of 1 / the rank of the first right answer.
    p1_interval: tuple[float, float]  # 95%

    @staticmethod
    def of(ranks: NDArray[np.float64]) -> "Precision":
        p1, p5, p10 = (float(np.mean(ranks <= k)) for k in (1, 5, 10))
        return Precision(p1, p5, p10, float(np.mean(1 / ranks)), wilson_interval(int(np.sum(ranks == 1)), len(ranks)))

    def __str__(self) -> str:
        return (
            f"P@1 {self.p1:.2%} ({interval_text(self.p1_interval)})  "
            f"P@5 {self.p5:.2%}  P@10 {self.p10:.2%}  MRR {self.mrr:.4f}"
        )


def listed_ranks(indices: Indices, queries: Indices, answers: Indices) -> NDArray[np.float64]:
    """Return, for each row of `indices`, the place (from 1) of its first right answer, or infinity if it has none.

    `answers[p]` is right for the row `queries[p]`.
    """
    pair, place = np.nonzero(indices[queries] == answers[:, None])
    ranks = np.full(len(indices), np.inf)
    np.minimum.at(ranks, queries[pair], place + 1)
    return ranks


def first_right_ranks(found: Retrieved, queries: Indices, answers: Indices) -> NDArray[np.float64]:
    """Do as `listed_ranks`, but follow a missed query through all the candidates if the rule allows."""
    ranks = listed_ranks(found.indices, queries, answers)
    if found.ranking:
        missed = np.isinf(ranks)[queries]
        deep = found.ranking.ranks(queries[missed], answers[missed])
        np.minimum.at(ranks, queries[missed], np.maximum(deep, found.indices.shape[1] + 1))
    return ranks
