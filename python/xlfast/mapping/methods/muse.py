"""MUSE (Conneau et al., 2018): adversarial training, then refinement; the unsupervised criterion picks the map."""

from dataclasses import dataclass

import numpy as np

from xlfast.dense import Floats
from xlfast.mapping.adversarial.game import Game
from xlfast.mapping.adversarial.rules import Rate, Rules
from xlfast.mapping.problem import Problem, Record, Solution
from xlfast.mapping.refinement import DictionaryRule, MappedSpace
from xlfast.mapping.settings import require
from xlfast.progress import stage

_NAME = "adversarial"
_ROUNDS_PER_SAVE = 125


@dataclass(frozen=True)
class Settings(Rules):
    """A smaller discriminator and shorter epochs than MUSE's, with a faster map, so that a CPU needs a minute."""

    epochs: int = 4
    epoch_size: int = 64_000
    frequent: int = 7500
    hidden: int = 256
    map_optimiser: str = "sgd,lr=1"
    orthogonality: float = 0.01
    length: float = 5.0
    """The players see vectors of this root-mean-square length, as their rates suit fastText's; 0 leaves it alone."""
    refinements: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 0", "length", "refinements")


@dataclass
class _Run:
    """All that a checkpoint holds besides the game."""

    best: Floats
    rate: float
    misses: int = 0
    played: int = 0
    record: float = -2.0
    chosen: str = "the start"
    history: tuple[Record, ...] = ()

    def score(self, space: MappedSpace, phase: str, number: int) -> float:
        """Return the criterion of `space`, and keep its map if that is a record."""
        criterion = space.criterion()
        self.history = (*self.history, {"stage": phase, "iteration": number, "objective": criterion})
        if criterion > self.record:
            self.best, self.record, self.chosen = space.w, criterion, f"{phase} {number}"
        return criterion


def fit(problem: Problem, settings: Settings) -> Solution:
    run = _train(problem, settings)
    space = MappedSpace(problem.x, problem.z, run.best, device=problem.device)
    with stage("refinement", total=settings.refinements) as advance:
        for number in range(1, settings.refinements + 1):
            space = space.refitted(space.dictionary(DictionaryRule()))
            advance(criterion=f"{run.score(space, 'refinement', number):.4f}")
    return Solution(run.best, None, {"criterion": run.record, "chosen": run.chosen}, list(run.history))


def _train(problem: Problem, rules: Settings) -> _Run:
    game = Game(_rescaled(problem.x, rules), _rescaled(problem.z, rules), rules, problem.seed)
    optimiser = game.map_optimiser
    run = _Run(game.w, optimiser.rate)
    if saved := problem.checkpoints.load(_NAME):
        game.restore(saved)
        run = _Run(**{name: saved[name] for name in vars(run)})
    with stage(_NAME, total=rules.epochs * rules.rounds - run.played) as advance:
        while run.played < rules.epochs * rules.rounds:
            epoch, done = divmod(run.played, rules.rounds)
            if epoch and optimiser.is_sgd and run.rate < rules.min_rate:
                break
            optimiser.rate = run.rate
            count = min(_ROUNDS_PER_SAVE, rules.rounds - done)
            advance(count, loss=f"{game.play(run.played, count):.4f}")
            run.played += count
            if done + count == rules.rounds:
                criterion = run.score(
                    MappedSpace(problem.x, problem.z, game.w, device=problem.device), _NAME, epoch + 1
                )
                rate = Rate(run.rate, run.misses).decayed(rules)
                run.rate, run.misses = rate.after_miss(rules) if criterion < run.record else rate
            problem.checkpoints.save(_NAME, vars(run) | game.state())
    return run


def _rescaled(rows: Floats, settings: Settings) -> Floats:
    """Return the rows that batches come from, at the length that `settings` asks for."""
    rows = rows[: settings.frequent or None]
    length = float(np.sqrt(np.square(rows).sum(dtype=np.float64) / len(rows)))
    return rows * (settings.length / length) if settings.length and length else rows
