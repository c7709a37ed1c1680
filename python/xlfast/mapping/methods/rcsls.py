"""RCSLS (Joulin et al., 2018): gradient descent on the CSLS score of the dictionary, starting from Procrustes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xlfast.dense import Floats, Indices, cross_product, matmul, pair_product, serial_blas
from xlfast.mapping.gradients import DistinctRows, weighted_sums
from xlfast.mapping.problem import Problem, Solution
from xlfast.mapping.settings import require
from xlfast.mapping.solvers import procrustes, warn_if_underdetermined
from xlfast.progress import stage
from xlfast.search import topk

_NAME = "rcsls"
_SMALLEST_RATE = 1e-4


@dataclass(frozen=True)
class Settings:
    steps: int = 11
    rate: float = 5.0
    neighbourhood: int = 10
    candidates: int = 200_000
    """Neighbours come from this many words of each side."""
    weight_decay: float = 0.0
    spectral: bool = False
    """Cap the map's singular values at 1 after each step."""
    batch: int = 0
    """Pairs drawn for each step; 0 is all, and then a step that raises the loss is undone and the rate halved."""

    def __post_init__(self) -> None:
        require(self, "above 0", "rate", "neighbourhood", "candidates")
        require(self, "at least 0", "steps", "weight_decay", "batch")


def fit(problem: Problem, settings: Settings) -> Solution:
    x, z, pairs = problem.x, problem.z, problem.dictionary
    warn_if_underdetermined(x, z, pairs)

    def state_at(w: Floats, step: int) -> dict[str, Any]:
        batch = pairs
        if settings.batch:
            batch = np.random.default_rng([problem.seed, step]).permutation(pairs)[: settings.batch]
        loss, gradient = loss_and_gradient(x, z, batch, w, settings, device=problem.device)
        return {"w": w, "loss": loss, "gradient": gradient}

    state = problem.checkpoints.load(_NAME) or state_at(procrustes(x, z, pairs), 0)
    rate, history = state.get("rate", settings.rate), state.get("history", [])
    with stage(_NAME, total=settings.steps - len(history)) as advance:
        while len(history) < settings.steps and rate >= _SMALLEST_RATE:
            w = (1 - rate * settings.weight_decay) * state["w"] - rate * state["gradient"]
            tried = state_at(_cap_singular_values(w) if settings.spectral else w, len(history) + 1)
            if settings.batch or tried["loss"] <= state["loss"]:
                state = tried
            else:
                rate /= 2
            record = {"stage": _NAME, "iteration": len(history) + 1, "objective": -state["loss"], "rate": rate}
            history = [*history, record]
            problem.checkpoints.save(_NAME, state | {"rate": rate, "history": history})
            advance(loss=f"{state['loss']:.4f}")
    return Solution(state["w"], None, {"loss": state["loss"], "final_rate": rate}, history)


def loss_and_gradient(
    x: Floats, z: Floats, pairs: Indices, w: Floats, settings: Settings, *, device: str = "auto"
) -> tuple[float, Floats]:
    """Return the mean over `pairs` of minus the CSLS score under `w`, and its gradient with the neighbours held."""

    def pull(queries: Floats, others: Floats, column: Indices, to_others: Floats) -> Floats:
        words = DistinctRows.of(column)
        rows = queries[words.rows]
        candidates = others[: settings.candidates]
        nearest = topk(matmul(rows, to_others), candidates, settings.neighbourhood, device=device).indices
        weights = words.total(np.ones(len(column)))[:, None] / nearest.shape[1]
        return cross_product(rows, weighted_sums(candidates, nearest, weights))

    # z . (x W) = (z W') . x, so only dictionary words are ever mapped.
    gradient = (pull(x, z, pairs[:, 0], w) + pull(z, x, pairs[:, 1], w.T).T - 2 * pair_product(x, z, pairs)) / len(
        pairs
    )
    return float(np.sum(gradient * w)), gradient  # With the neighbours held, the loss is linear in W.


def _cap_singular_values(w: Floats) -> Floats:
    with serial_blas():
        u, values, vt = np.linalg.svd(w, full_matrices=False)
        capped: Floats = (u * np.minimum(values, 1)) @ vt
    return capped
