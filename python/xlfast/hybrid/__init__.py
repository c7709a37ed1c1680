"""Hybrid retrieval: CSLS proposes a short list of translations, and spelling helps to order it."""

from xlfast.hybrid.evidence import Vocabulary
from xlfast.hybrid.ranker import SHORTLIST, Ranker
from xlfast.hybrid.training import fit_rankers, hybrid_queries

__all__ = ["SHORTLIST", "Ranker", "Vocabulary", "fit_rankers", "hybrid_queries"]
