"""Retrieval rules: how a source word ranks the target words. A rule is one function and one row of `RULES`."""

from collections.abc import Callable
from dataclasses import dataclass

from xlfast.dense import Indices
from xlfast.errors import InputError
from xlfast.hybrid import hybrid_queries
from xlfast.io import Embeddings
from xlfast.normalisation import normalise
from xlfast.search import Neighbours, csls_queries, topk


@dataclass(frozen=True)
class Settings:
    """What the rules can be told; each reads the fields that apply to it."""

    neighbourhood: int = 10
    device: str = "auto"


# (source, target, rows of source to translate, k, settings) -> the k best targets of each, best first
Rule = Callable[[Embeddings, Embeddings, Indices, int, Settings], Neighbours]


def _cosine(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Neighbours:
    x, y = normalise(source.vectors[queries], ["unit"]), normalise(target.vectors, ["unit"])
    return topk(x, y, k, device=settings.device)


def _csls(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Neighbours:
    x, y = source.vectors, target.vectors
    return csls_queries(x, y, queries, k, neighbourhood=settings.neighbourhood, device=settings.device)


def _hybrid(source: Embeddings, target: Embeddings, queries: Indices, k: int, settings: Settings) -> Neighbours:
    return hybrid_queries(source, target, queries, k, neighbourhood=settings.neighbourhood, device=settings.device)


RULES: dict[str, Rule] = {
    "csls": _csls,
    "cosine": _cosine,
    "hybrid": _hybrid,
}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f"unknown retrieval rule {name!r}; choose from {', '.join(RULES)}")
    return RULES[name]


def check_same_space(source: Embeddings, target: Embeddings) -> None:
    """Refuse two tables that cannot be the two sides of one alignment."""
    if source.width != target.width:
        raise InputError(
            f"the source vectors have {source.width} values and the target vectors {target.width}, "
            "so they are not in one space; align them first"
        )


def retrieve(
    source: Embeddings, target: Embeddings, queries: Indices, k: int, *, retrieval: str, settings: Settings
) -> Neighbours:
    """Return the `k` best rows of `target` for the rows `queries` of `source`, by the rule named `retrieval`."""
    check_same_space(source, target)
    return rule_named(retrieval)(source, target, queries, k, settings)
