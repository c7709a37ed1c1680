"""VecMap (Artetxe, Labaka and Agirre, 2018): a starting dictionary, self-learning, and the re-weighted final map."""

from dataclasses import dataclass
from typing import Any, Literal

from xlfast.dense import Indices
from xlfast.errors import InputError
from xlfast.mapping.problem import Problem, Record, Solution
from xlfast.mapping.seeds import identical_pairs, numeral_pairs
from xlfast.mapping.self_learning import Schedule, self_learn
from xlfast.mapping.settings import require
from xlfast.mapping.solvers import multi_step, procrustes, warn_if_underdetermined
from xlfast.search import similarity_init

_DICTIONARY_MODES = ("supervised", "semi-supervised")


@dataclass(frozen=True)
class Settings(Schedule):
    mode: Literal["auto", "supervised", "semi-supervised", "identical", "numerals", "unsupervised"] = "auto"
    """By default supervised if there is a dictionary, and otherwise unsupervised."""
    init_words: int = 4000
    """Words of each side in the unsupervised start; 0 is all."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 0", "init_words")


def fit(problem: Problem, settings: Settings) -> Solution:
    x, z = problem.x, problem.z
    mode: str = settings.mode
    if mode == "auto":
        mode = "unsupervised" if problem.pairs is None else "supervised"
    pairs = starting_pairs(problem, settings, mode)
    details: dict[str, Any] = {"mode": mode, "starting_pairs": len(pairs)}
    history: list[Record] = []
    if mode == "supervised":
        warn_if_underdetermined(x, z, pairs)
    else:
        pairs, objective, history = self_learn(
            x, z, pairs, settings, seed=problem.seed, device=problem.device, checkpoints=problem.checkpoints
        )
        details |= {"iterations": len(history), "objective": objective}
    if problem.fixed_target:  # Re-weighting moves both sides.
        return Solution(procrustes(x, z, pairs), None, details | {"final_map": "orthogonal"}, history)
    return Solution(*multi_step(x, z, pairs), details | {"final_map": "re-weighted"}, history)


def starting_pairs(problem: Problem, settings: Settings, mode: str) -> Indices:
    """Return the first dictionary of `mode`."""
    if (mode in _DICTIONARY_MODES) != (problem.pairs is not None):
        raise InputError(f"vecmap's {mode} mode {'needs a' if problem.pairs is None else 'takes no'} dictionary")
    if problem.pairs is not None:
        return problem.pairs
    if mode == "unsupervised":
        return similarity_init(
            problem.x,
            problem.z,
            words=settings.init_words,
            normalise=problem.normalisation,
            neighbourhood=settings.neighbourhood,
            direction=settings.direction,
            device=problem.device,
        ).pairs
    if not problem.spelling:
        raise InputError(f"vecmap's {mode} mode starts from the words' spelling, which was forbidden")
    find, wanted = (identical_pairs, "words") if mode == "identical" else (numeral_pairs, "numerals")
    pairs = find(problem.source_words, problem.target_words)
    if len(pairs) == 0:
        raise InputError(f"the two vocabularies share no {wanted} to start from; give a dictionary or go unsupervised")
    return pairs
