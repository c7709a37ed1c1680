"""The orthogonal map that fits the dictionary best."""

from dataclasses import dataclass

from xlfast.mapping.problem import Problem, Solution
from xlfast.mapping.solvers import procrustes, warn_if_underdetermined


@dataclass(frozen=True)
class Settings:
    pass


def fit(problem: Problem, settings: Settings) -> Solution:
    warn_if_underdetermined(problem.x, problem.z, problem.dictionary)
    return Solution(procrustes(problem.x, problem.z, problem.dictionary))
