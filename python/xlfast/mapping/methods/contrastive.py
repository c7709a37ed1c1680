"""ContrastiveBLI's stage C1 (Li et al., 2022): VecMap's final map, fine-tuned against hard negatives, in rounds."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from xlfast.dense import Floats, Indices, cross_product, for_blocks, matmul, serial_blas
from xlfast.mapping.gradients import DistinctRows, weighted_sums
from xlfast.mapping.methods import DEFAULT_METHOD, find_method
from xlfast.mapping.problem import Problem, Record, Solution
from xlfast.mapping.settings import require
from xlfast.mapping.solvers import multi_step, warn_if_underdetermined
from xlfast.normalisation import normalise
from xlfast.progress import stage
from xlfast.search import csls_with_means, topk

Maps = tuple[Floats, Floats]

_MANY_PAIRS = 3000
_PRESETS: dict[str, dict[str, Any]] = {
    "5k": {
        "rounds": 2,
        "steps": 200,
        "negatives": 150,
        "rate": 1.5,
        "decay": 0.99,
        "frequent": 60_000,
        "added": 10_000,
    },
    "1k": {"rounds": 3, "steps": 50, "negatives": 60, "rate": 2.0, "decay": 1.0, "frequent": 20_000, "added": 6000},
}


@dataclass(frozen=True)
class Settings:
    """A 0 takes the preset's value."""

    preset: Literal["auto", "5k", "1k"] = "auto"
    """The paper's settings for about that many pairs. "1k" also trains on the pairs that it adds."""
    rounds: int = 0
    steps: int = 0
    negatives: int = 0
    rate: float = 0.0
    decay: float = 0.0
    frequent: int = 0
    """Words of each side that may propose a pair between rounds."""
    added: int = 0
    """Proposals kept in each direction."""
    candidates: int = 60_000
    """Negatives come from this many words of each side."""
    clip: float = 0.15
    """The largest norm of a gradient."""

    def __post_init__(self) -> None:
        require(self, "at least 0", *_PRESETS["5k"])
        require(self, "above 0", "candidates", "clip")

    def for_dictionary(self, pairs: int) -> "Settings":
        """Return these settings with every open choice made."""
        preset = self.preset if self.preset != "auto" else "5k" if pairs >= _MANY_PAIRS else "1k"
        chosen = {name: getattr(self, name) or value for name, value in _PRESETS[preset].items()}
        return replace(self, preset=preset, **chosen)


def fit(problem: Problem, settings: Settings) -> Solution:
    given = np.empty((0, 2), np.int64) if problem.pairs is None else problem.pairs
    settings = settings.for_dictionary(len(given))
    if len(given):
        warn_if_underdetermined(problem.x, problem.z, given)
    mapped = None if len(given) else _align_without_dictionary(problem)
    history: list[Record] = []
    for number in range(1, settings.rounds + 1):
        pairs = (
            given if mapped is None else np.concatenate([given, _new_pairs(*mapped, given, settings, problem.device)])
        )
        trained_on = given if settings.preset == "5k" and len(given) else pairs
        start = multi_step(problem.x, problem.z, pairs)
        maps, records = _fine_tune(problem, start, trained_on, settings, f"contrastive round {number}")
        mapped = matmul(problem.x, maps[0]), matmul(problem.z, maps[1])
        history += records
    return Solution(*maps, vars(settings) | {"pairs": len(pairs)}, history)


def _align_without_dictionary(problem: Problem) -> tuple[Floats, Floats]:
    method = find_method(DEFAULT_METHOD)
    x, z = normalise(problem.x, method.normalisation), normalise(problem.z, method.normalisation)
    start = replace(problem, x=x, z=z, normalisation=method.normalisation)
    solution: Solution = method.module.fit(start, method.module.Settings())
    return matmul(x, solution.source_map), z if solution.target_map is None else matmul(z, solution.target_map)


def _new_pairs(x: Floats, z: Floats, given: Indices, settings: Settings, device: str) -> Indices:
    """Return the best-scoring pairs of mapped `x` and `z` that share no word with `given`."""
    forward, backward, x_means, z_means = csls_with_means(x, z, device=device)
    proposals = []
    for best, own_means in ((forward, x_means), (backward, z_means)):
        scores = best.scores[:, 0] + own_means  # Only the candidate's CSLS term counts.
        rows = np.argsort(-scores[: settings.frequent], kind="stable")[: settings.added]
        proposals.append(np.column_stack([rows, best.indices[rows, 0]]))
    pairs = np.unique(np.concatenate([proposals[0], proposals[1][:, ::-1]]), axis=0)
    is_new = ~np.isin(pairs[:, 0], given[:, 0]) & ~np.isin(pairs[:, 1], given[:, 1])
    return pairs[is_new]


def _fine_tune(
    problem: Problem, maps: Maps, pairs: Indices, settings: Settings, name: str
) -> tuple[Maps, list[Record]]:
    history: list[Record] = []
    if saved := problem.checkpoints.load(name):
        maps, history = (saved["source_map"], saved["target_map"]), saved["history"]
    with stage(name, total=settings.steps - len(history)) as advance:
        for step in range(len(history), settings.steps):
            loss, gradients = loss_and_gradients(problem.x, problem.z, pairs, maps, settings, device=problem.device)
            norm = np.sqrt(sum(np.square(gradient).sum() for gradient in gradients))
            rate = settings.rate * settings.decay**step * settings.clip / max(norm, settings.clip)
            maps = maps[0] - rate * gradients[0], maps[1] - rate * gradients[1]
            history = [*history, {"stage": name, "iteration": step + 1, "objective": -loss}]
            problem.checkpoints.save(name, {"source_map": maps[0], "target_map": maps[1], "history": history})
            advance(loss=f"{loss:.4f}")
    return maps, history


class _Mapped(NamedTuple):
    """Rows before mapping, after mapping at length 1, and the factors that gave them that length."""

    rows: Floats
    unit: Floats
    scales: Floats

    @classmethod
    def of(cls, rows: Floats, w: Floats) -> "_Mapped":
        w = w.astype(rows.dtype)
        unit, scales = np.empty((len(rows), w.shape[1]), rows.dtype), np.empty(len(rows), rows.dtype)

        def map_block(block: slice) -> None:
            mapped = np.matmul(rows[block], w, out=unit[block])
            lengths = np.sqrt(np.einsum("ij,ij->i", mapped, mapped))
            scales[block] = 1 / np.where(lengths > 0, lengths, 1)
            mapped *= scales[block, None]

        for_blocks(map_block, len(rows))
        return cls(rows, unit, scales)


class _Negatives:
    """One side's dictionary words, with each pair's hard negatives from the other side."""

    def __init__(self, table: Floats, w: Floats, pairs: Indices, others: _Mapped, count: int, device: str) -> None:
        self.words = DistinctRows.of(pairs[:, 0])
        self.queries = _Mapped.of(table[self.words.rows], w)
        self.others = others
        scores, self.nearest = topk(self.queries.unit, others.unit, count + 1, device=device)
        self.exponentials = np.exp(scores)
        # Each pair leaves one neighbour out: its own partner if that is listed, or else the last.
        left_out = self.nearest[self.words.of_pair] == pairs[:, 1:]
        left_out[:, -1] = True
        self.left_out = self.words.of_pair, left_out.argmax(axis=1)
        self.mass = self.exponentials.sum(axis=1)[self.words.of_pair] - self.exponentials[self.left_out]

    def pull(self, shares: Floats) -> Floats:
        """Return the sum over pairs, weighted by `shares`, of the gradient of their `mass` with respect to A B'."""
        weights = self.exponentials * self.words.total(shares)[:, None]
        np.subtract.at(weights, self.left_out, self.exponentials[self.left_out] * shares)
        weights *= self.queries.scales[:, None] * self.others.scales[self.nearest]
        return cross_product(self.queries.rows, weighted_sums(self.others.rows, self.nearest, weights))


def loss_and_gradients(
    x: Floats, z: Floats, pairs: Indices, maps: Maps, settings: Settings, *, device: str = "auto"
) -> tuple[float, Maps]:
    """Return the mean contrastive loss of `pairs`, and its gradients for both maps with the vector lengths held.

    The maps A and B then enter every cosine only through A B', so one gradient serves both.
    """
    a, b = maps
    forward = _Negatives(x, a, pairs, _Mapped.of(z[: settings.candidates], b), settings.negatives, device)
    backward = _Negatives(z, b, pairs[:, ::-1], _Mapped.of(x[: settings.candidates], a), settings.negatives, device)
    sources, targets = forward.words.of_pair, backward.words.of_pair
    cosines = np.einsum("ij,ij->i", forward.queries.unit[sources], backward.queries.unit[targets])
    totals = np.exp(cosines) + forward.mass + backward.mass

    weights = (np.exp(cosines) / totals - 1) * forward.queries.scales[sources] * backward.queries.scales[targets]
    positives = cross_product(x[pairs[:, 0]] * weights[:, None], z[pairs[:, 1]])
    gradient = (positives + forward.pull(1 / totals) + backward.pull(1 / totals).T) / len(pairs)
    with serial_blas():
        return float(np.mean(np.log(totals) - cosines, dtype=np.float64)), (gradient @ b, gradient.T @ a)
