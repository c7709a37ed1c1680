"""The unconstrained linear map that fits the dictionary best (Mikolov, Le and Sutskever, 2013)."""

from dataclasses import dataclass

from xlfast.mapping.problem import Problem, Solution
from xlfast.mapping.solvers import least_squares, warn_if_underdetermined


@dataclass(frozen=True)
class Settings:
    pass


def fit(problem: Problem, settings: Settings) -> Solution:
    warn_if_underdetermined(problem.x, problem.z, problem.dictionary)
    return Solution(least_squares(problem.x, problem.z, problem.dictionary))
