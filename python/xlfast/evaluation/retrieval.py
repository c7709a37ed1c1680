"""Retrieval rules: how a source word ranks the target words. A rule is one function and one row of `RULES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.errors import InputError
from xlfast.evaluation.inverted import inverted_neighbours
from xlfast.evaluation.ranking import Ranking, Retrieved
from xlfast.evaluation.softmax import fit_temperature, inverted_softmax, softmax
from xlfast.evaluation.spaces import check_same_space
from xlfast.io import Embeddings
from xlfast.normalisation import normalise
from xlfast.search import neighbourhood_means

_SAMPLING = 8
_ROWS_PER_QUERY = 10  # With fewer, most targets are some query's contender.


@dataclass(frozen=True)
class Settings:
    """What the rules can be told; each reads the fields that apply to it."""

    neighbourhood: int = 10
    temperature: float | None = None  # None is fitted to the two tables.
    rivals: Indices | None = None  # The source rows that the inverted softmax sums over; None is all.
    unit: bool = True  # False puts dot products in the place of cosines.
    ranks_all: bool = False  # Whether ranks past k will be asked for; if not, some rules skip most of their work.
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.temperature is not None and not 0 < self.temperature < math.inf:
            raise InputError(f"the temperature must be above 0, not {self.temperature}")

    def scaled(self, vectors: Floats) -> Floats:
        return normalise(vectors, ["unit"]) if self.unit else vectors

    def temperature_for(self, source: Embeddings, target: Embeddings) -> float:
        return self.temperature or fit_temperature(source.vectors, target.vectors, device=self.device)

    def fitted(self, retrieval: str, source: Embeddings, target: Embeddings) -> "Settings":
        """Return the settings with the temperature that the rule will use, so that it can be reported."""
        check_same_space(source, target)
        if retrieval in TEMPERED_RULES:
            return replace(self, temperature=self.temperature_for(source, target))
        if self.temperature is not None:
            raise InputError(f"only {' and '.join(TEMPERED_RULES)} take a temperature, not {retrieval}")
        return self


# (source, target, rows of source to translate, k, settings) -> the k best targets of each, best first
Rule = Callable[[Embeddings, Embeddings, Indices, int, Settings], Retrieved]


def _euclidean(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    # Distances survive a shift, and far from the origin float32 would lose them.
    centre = target.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    x, y = source.vectors[queries] - centre, target.vectors - centre
    found = Ranking(x, y, -np.einsum("ij,ij->i", y, y) / 2).best(k, settings.device)
    squares = np.einsum("ij,ij->i", x, x)[:, None] - 2 * found.scores
    return found._replace(scores=-np.sqrt(np.maximum(squares, 0)))


def _cosine(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    return Ranking(settings.scaled(source.vectors[queries]), settings.scaled(target.vectors)).best(k, settings.device)


def _csls(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    x, y = settings.scaled(source.vectors), settings.scaled(target.vectors)
    asked, neighbourhood, device = x[queries], settings.neighbourhood, settings.device

    def bias(candidates: Floats, sources: Floats) -> Floats:
        return neighbourhood_means(candidates, sources, neighbourhood, device=device) / -2

    few_contenders = min(len(x), len(y) // k) >= _ROWS_PER_QUERY * len(queries)
    if settings.ranks_all or not few_contenders or len(x) < _SAMPLING * neighbourhood:
        found = Ranking(asked, y, bias(y, x)).best(k, device)
    else:
        # A mean over some of the sources is never above the mean over all.
        hopeful = Ranking(asked, y, bias(y, x[::_SAMPLING]))
        found = hopeful.best_once_corrected(lambda rows: bias(y[rows], x), k, device)._replace(ranking=None)
    return found._replace(scores=2 * (found.scores + bias(asked, y)[:, None]))


def _softmax(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    x, y = settings.scaled(source.vectors), settings.scaled(target.vectors)
    return softmax(x[queries], y, k, settings.temperature_for(source, target), settings.device)


def _inverted_softmax(
    source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings
) -> Retrieved:
    x, y = settings.scaled(source.vectors), settings.scaled(target.vectors)
    rivals, temperature = x if settings.rivals is None else x[settings.rivals], settings.temperature_for(source, target)
    return inverted_softmax(
        x[queries], y, rivals, k, temperature, unit=settings.unit, ranks_all=settings.ranks_all, device=settings.device
    )


def _inverted_nn(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    x, y = settings.scaled(source.vectors), settings.scaled(target.vectors)
    return inverted_neighbours(x, y, queries, k, settings.device)


def _hybrid(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Retrieved:
    from xlfast.hybrid import hybrid_queries  # Its spelling libraries are slow to import.

    found = hybrid_queries(source, target, queries, k, neighbourhood=settings.neighbourhood, device=settings.device)
    return Retrieved(*found)


RULES: dict[str, Rule] = {
    "csls": _csls,
    "cosine": _cosine,
    "euclidean": _euclidean,
    "softmax": _softmax,
    "inverted-nn": _inverted_nn,
    "inverted-softmax": _inverted_softmax,
    "hybrid": _hybrid,
}
TEMPERED_RULES = ("softmax", "inverted-softmax")


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f"unknown retrieval rule {name!r}; choose from {', '.join(RULES)}")
    return RULES[name]


def retrieve(
    source: Embeddings,
    target: Embeddings,
    queries: Indices,
    k: int,
    *,
    retrieval: str = "csls",
    settings: Settings | None = None,
) -> Retrieved:
    """Return the `k` best rows of `target` for the rows `queries` of `source`, by the rule named `retrieval`."""
    check_same_space(source, target)
    return rule_named(retrieval)(source, target, queries, k, settings or Settings())
