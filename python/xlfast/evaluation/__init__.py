"""Measuring how good aligned embeddings are."""

from xlfast.evaluation.retrieval import RULES, Settings, retrieve
from xlfast.evaluation.translation import TranslationScores, evaluate

__all__ = ["RULES", "Settings", "TranslationScores", "evaluate", "retrieve"]
