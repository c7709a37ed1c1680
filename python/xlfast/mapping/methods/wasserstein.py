"""Wasserstein Procrustes (Grave, Joulin and Berthet, 2019): a convex start, then optimal transport on batches."""

from dataclasses import dataclass

import numpy as np

from xlfast.dense import Floats, cross_product, matmul, polar, serial_blas
from xlfast.mapping.problem import Problem, Record, Solution
from xlfast.mapping.refinement import DictionaryRule, MappedSpace
from xlfast.mapping.settings import require
from xlfast.mapping.transport import transport_plan
from xlfast.progress import stage

_NAME = "wasserstein"
_STEPS_PER_RECORD = 25


@dataclass(frozen=True)
class Settings:
    init_words: int = 2500
    init_steps: int = 100
    epochs: int = 5
    """Each has twice the batch of the one before, and a quarter of its steps."""
    steps: int = 5000
    batch: int = 500
    rate: float = 500.0
    cutoff: int = 20_000
    """Batches come from this many words of each side."""
    entropy: float = 0.05
    refinements: int = 5
    """Rounds of Procrustes on mutual CSLS neighbours at the end."""

    def __post_init__(self) -> None:
        require(self, "above 0", "init_words", "init_steps", "batch", "rate", "cutoff", "entropy")
        require(self, "at least 0", "epochs", "steps", "refinements")


def fit(problem: Problem, settings: Settings) -> Solution:
    x, z = problem.x[: settings.cutoff], problem.z[: settings.cutoff]
    words = min(len(x), len(z))
    batches = [
        min(settings.batch << epoch, words)
        for epoch in range(settings.epochs)
        for _ in range(settings.steps >> 2 * epoch)
    ]
    history: list[Record] = []
    if saved := problem.checkpoints.load(_NAME):
        w, done, history = saved["w"], saved["done"], saved["history"]
    else:
        count = min(settings.init_words, words)
        w, done = convex_start(x[:count], z[:count], settings.init_steps, settings.entropy), 0

    with stage(_NAME, total=len(batches) - done) as advance:
        for step, batch in enumerate(batches[done:], done + 1):
            random = np.random.default_rng([problem.seed, step])
            sources, targets = (rows[random.choice(len(rows), batch, replace=False)] for rows in (x, z))
            matched = matmul(transport_plan(matmul(sources, w), targets, settings.entropy), targets)
            gradient = cross_product(sources, matched) / batch
            if step % _STEPS_PER_RECORD == 0:
                history = [*history, {"stage": _NAME, "iteration": step, "objective": float(np.sum(gradient * w))}]
            w = polar((w + settings.rate * gradient).astype(x.dtype))
            problem.checkpoints.save(_NAME, {"w": w, "done": step, "history": history})
            advance()

    space = MappedSpace(problem.x, problem.z, w, device=problem.device)
    with stage("refinement", total=settings.refinements) as advance:
        for _ in range(settings.refinements):
            space = space.refitted(space.dictionary(DictionaryRule(build="S2T&T2S")))
            advance()
    return Solution(space.w, None, {"steps": len(batches)}, history)


def convex_start(x: Floats, z: Floats, steps: int, entropy: float) -> Floats:
    """Return the rotation that fits a soft matching of the two sides' similarity structures."""
    a, b = _root_spectrum(x), _root_spectrum(z)
    return polar(cross_product(softly_matched(a, b, steps, entropy), b))


def softly_matched(a: Floats, b: Floats, steps: int, entropy: float) -> Floats:
    """Return P a for the plan P that minimises |P Kx - Kz P|, found by Frank-Wolfe.

    Kx = a a' and Kz = b b' (scaled to the same norm) have low rank, so P is needed only as P a and P' b.
    """
    aa, bb = cross_product(a, a), cross_product(b, b)
    ratio = float(np.linalg.norm(aa) / (np.linalg.norm(bb) or 1))
    b, bb = b * ratio**0.5, bb * ratio
    pa, ptb = np.tile(a.mean(axis=0), (len(a), 1)), np.tile(b.mean(axis=0), (len(b), 1))
    with stage("convex start", total=steps) as advance:
        for step in range(1, steps + 1):
            # Minus the gradient, 2 Kz P Kx - P Kx Kx - Kz Kz P, is left @ right.T.
            left = np.hstack([matmul(b, 2 * cross_product(b, pa)) - matmul(pa, aa), -matmul(b, bb)])
            plan = transport_plan(left, np.hstack([a, ptb]), entropy)
            share = 2 / (2 + step)
            pa = (1 - share) * pa + share * matmul(plan, a)
            ptb = (1 - share) * ptb + share * cross_product(plan, b).astype(b.dtype)
            advance()
    return pa


def _root_spectrum(x: Floats) -> Floats:
    """Return U sqrt(S) Vt, where x = U S Vt."""
    with serial_blas():
        u, values, vt = np.linalg.svd(x, full_matrices=False)
        rooted: Floats = (u * np.sqrt(values)) @ vt
    return rooted
