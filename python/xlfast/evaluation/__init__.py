"""Measuring how good aligned embeddings are."""

from xlfast.evaluation.analogy import analogies
from xlfast.evaluation.retrieval import RULES, Settings, retrieve
from xlfast.evaluation.sentences import sentence_retrieval
from xlfast.evaluation.similarity import word_similarity
from xlfast.evaluation.softmax import fit_temperature
from xlfast.evaluation.transfer import classifier_transfer
from xlfast.evaluation.translation import TranslationScores, evaluate

__all__ = [
    "RULES",
    "Settings",
    "TranslationScores",
    "analogies",
    "classifier_transfer",
    "evaluate",
    "fit_temperature",
    "retrieve",
    "sentence_retrieval",
    "word_similarity",
]
