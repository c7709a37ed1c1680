"""Measuring how good aligned embeddings are."""

from typing import TYPE_CHECKING

from xlfast.lazy import lazy_exports

if TYPE_CHECKING:
    from xlfast.evaluation.analogy import analogies
    from xlfast.evaluation.retrieval import RULES, Settings, retrieve
    from xlfast.evaluation.sentences import sentence_retrieval
    from xlfast.evaluation.similarity import word_similarity
    from xlfast.evaluation.softmax import fit_temperature
    from xlfast.evaluation.transfer import classifier_transfer
    from xlfast.evaluation.translation import TranslationScores, evaluate
else:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "xlfast.evaluation.analogy": ("analogies",),
            "xlfast.evaluation.retrieval": ("RULES", "Settings", "retrieve"),
            "xlfast.evaluation.sentences": ("sentence_retrieval",),
            "xlfast.evaluation.similarity": ("word_similarity",),
            "xlfast.evaluation.softmax": ("fit_temperature",),
            "xlfast.evaluation.transfer": ("classifier_transfer",),
            "xlfast.evaluation.translation": ("TranslationScores", "evaluate"),
        },
    )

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
