"""VecMap's self-learning: fit a rotation to the dictionary, induce a new dictionary, and repeat."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.mapping.algebra import algebra_for
from xlfast.mapping.checkpoints import Checkpoints
from xlfast.mapping.problem import Record
from xlfast.mapping.settings import require
from xlfast.progress import stage
from xlfast.search import induce

_LONGEST_CYCLE = 8


@dataclass(frozen=True)
class Schedule:
    """How the loop runs and when it stops; the defaults are VecMap's."""

    cutoff: int = 20_000
    """Words of each side that take part; 0 is all."""
    neighbourhood: int = 10
    """Neighbours for CSLS; 0 ranks by the plain dot product."""
    direction: Literal["forward", "backward", "union"] = "union"
    keep: float = 0.1
    """The first probability with which a score survives dropout."""
    multiplier: float = 2.0
    """Raises `keep` each time that patience runs out."""
    patience: int = 50
    """Iterations without progress before `keep` is raised or, if it is 1, the loop ends."""
    threshold: float = 1e-6
    """The least gain in the objective that counts as progress."""
    max_iterations: int = 0
    """0 is no limit."""

    def __post_init__(self) -> None:
        require(self, "at least 0", "cutoff", "neighbourhood", "max_iterations")
        require(self, "above 0", "patience", "threshold")
        require(self, "in (0, 1]", "keep")
        if self.keep < 1:
            require(self, "above 1", "multiplier")


class Learned(NamedTuple):
    """The last dictionary, the objective of the last iteration, and one record for each iteration."""

    pairs: Indices
    objective: float
    history: list[Record]


class _Step(NamedTuple):
    rotation: Any
    pairs: Any
    objective: float


@dataclass(frozen=True)
class _State:
    pairs: Any
    """These stay on the device from one iteration to the next."""
    keep: float
    record: float = -100.0
    last_event: int = 0
    history: list[Record] = field(default_factory=list)


def self_learn(
    x: Floats,
    z: Floats,
    pairs: Indices,
    schedule: Schedule,
    *,
    seed: int = 0,
    device: str = "auto",
    checkpoints: Checkpoints | None = None,
    name: str = "self-learning",
    observe: Callable[[Record, Floats], None] | None = None,
) -> Learned:
    """Run the loop on normalised `x` and `z` from `pairs`, which may lie beyond the cutoff.

    `name` labels the progress bar, the history and the checkpoint, so each call of one run needs its own.
    `observe(record, rotation)` is called after every iteration.
    """
    checkpoints = checkpoints or Checkpoints()
    saved = checkpoints.load(name)
    state = _State(**saved) if saved else _State(pairs, schedule.keep)
    algebra = algebra_for(x, z, schedule.cutoff, device)

    def step(pairs: Any, keep: float, iteration: int) -> _Step:
        rotation = algebra.procrustes(pairs)
        induced = induce(
            algebra.mapped(rotation),
            algebra.targets,
            keep=keep,
            seed=seed,
            iteration=iteration,
            neighbourhood=schedule.neighbourhood,
            direction=schedule.direction,
            device=device,
        )
        return _Step(rotation, induced.pairs, float(induced.objective))

    # Without dropout a step depends on its dictionary alone, so once one repeats the rest costs nothing.
    known_steps: dict[Hashable, _Step] = {}
    with stage(name) as advance:
        while opened := _open_iteration(state, schedule):
            iteration = len(opened.history) + 1
            key = algebra.identity(opened.pairs) if opened.keep == 1 else None
            result = known_steps.get(key) or step(opened.pairs, opened.keep, iteration)
            if opened.keep == 1:
                known_steps = dict([*known_steps.items(), (key, result)][-_LONGEST_CYCLE:])
            record = {"stage": name, "iteration": iteration, "objective": result.objective, "keep": opened.keep}
            state = replace(opened, pairs=result.pairs, history=[*opened.history, record])
            if result.objective - state.record >= schedule.threshold:
                state = replace(state, record=result.objective, last_event=iteration)
            checkpoints.save(name, vars(state))
            advance(objective=f"{result.objective:.4f}", keep=f"{state.keep:g}")
            if observe:
                observe(record, np.asarray(result.rotation))
    return Learned(np.asarray(state.pairs), state.history[-1]["objective"], state.history)


def _open_iteration(state: _State, schedule: Schedule) -> _State | None:
    """Return the state in which the next iteration runs, or None if the loop is over."""
    iteration = len(state.history) + 1
    if 0 < schedule.max_iterations < iteration:
        return None
    if iteration - state.last_event <= schedule.patience:
        return state
    if state.keep == 1:
        return None
    return replace(state, keep=min(1.0, schedule.multiplier * state.keep), last_event=iteration)
