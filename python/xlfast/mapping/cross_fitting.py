"""Self-learning in which no word votes for its own translation.

A map with many free parameters reproduces whatever pairs it was fitted on, right or wrong, so plain self-learning
keeps its early mistakes. Here the source words are split at random: a map fitted on one half pairs up the other.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xlfast.dense import Floats, Indices, matmul
from xlfast.mapping.problem import Problem, Record
from xlfast.mapping.solvers import MultiStep, multi_step
from xlfast.progress import stage
from xlfast.search import csls
from xlfast.search.neighbours import mutual_pairs

NO_PAIRS: Indices = np.empty((0, 2), np.int64)

# With fewer pairs a dimension than this, their covariance says too little to whiten by.
_PAIRS_A_DIMENSION, _CAUTIOUS_SHRINKAGE = 3, 3.0


@dataclass(frozen=True)
class CrossFit:
    words: int
    """Of each side."""
    shrinkage: float
    """As in `MultiStep`: near 0 any linear distortion can be undone; above 5 the map stays close to a rotation."""
    rounds: int
    patience: int
    """Rounds without progress before the loop ends."""
    least_gain: float = 0.002


class Fitted(NamedTuple):
    pairs: Indices
    history: list[Record]


def joint_space(x: Floats, z: Floats, pairs: Indices, plan: CrossFit) -> tuple[Floats, Floats]:
    """Return the frequent rows of both sides, in the directions in which `pairs` correlate, weighted by how well."""
    few = len(pairs) < _PAIRS_A_DIMENSION * x.shape[1]
    shrinkage = max(plan.shrinkage, _CAUTIOUS_SHRINKAGE * few)
    source_map, target_map = multi_step(
        x, z, pairs, MultiStep(source_dewhiten=None, target_dewhiten=None, shrinkage=shrinkage)
    )
    return matmul(x[: plan.words], source_map), matmul(z[: plan.words], target_map)


def cross_fit(
    problem: Problem, x: Floats, z: Floats, pairs: Indices, plan: CrossFit, *, anchors: Indices = NO_PAIRS, name: str
) -> Fitted:
    """Improve `pairs` between `x` and `z`, which are views of the problem's rows. `anchors` join every fit.

    The objective is the mean CSLS score of the best candidates of words that the map has not seen.
    """
    if saved := problem.checkpoints.load(name):
        return Fitted(**saved)
    random = np.random.default_rng([problem.seed, *name.encode()])
    history: list[Record] = []
    record, last_progress = -np.inf, 0
    halves, words = [pairs], min(len(x), plan.words)
    with stage(name, total=plan.rounds) as advance:
        for iteration in range(1, plan.rounds + 1):
            scores = []
            for rows in np.array_split(random.permutation(words), min(2, words)):
                source, target = joint_space(x, z, np.vstack([halves[-1], anchors]), plan)
                forward, backward = csls(source[rows], target, device=problem.device)
                chosen, partners = mutual_pairs(forward.indices[:, 0], backward.indices[:, 0]).T
                halves = [halves[-1], np.column_stack([rows[chosen], partners])]
                scores.append(forward.scores.mean(dtype=np.float64))
            objective = float(np.mean(scores))
            history.append({"stage": name, "iteration": iteration, "objective": objective})
            advance(objective=f"{objective:.4f}")
            if objective >= record + plan.least_gain:
                record, last_progress = objective, iteration
            if iteration - last_progress >= plan.patience:
                break
    fitted = Fitted(np.vstack(halves), history)
    problem.checkpoints.save(name, fitted._asdict())
    return fitted
