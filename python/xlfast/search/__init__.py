"""Exact nearest-neighbour search, and what is built directly on it."""

from xlfast.search.index import Index
from xlfast.search.induction import Induction, induce, similarity_init
from xlfast.search.neighbours import (
    Neighbours,
    csls,
    csls_queries,
    csls_with_means,
    neighbourhood_means,
    topk,
    topk_both,
)
from xlfast.search.softmax import logsumexp

__all__ = [
    "Index",
    "Induction",
    "Neighbours",
    "csls",
    "csls_queries",
    "csls_with_means",
    "induce",
    "logsumexp",
    "neighbourhood_means",
    "similarity_init",
    "topk",
    "topk_both",
]
