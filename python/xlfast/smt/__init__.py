"""Phrase-based statistical translation, learned with or without parallel text."""

from xlfast.smt.decoder import Search
from xlfast.smt.results import export, score_stages
from xlfast.smt.settings import Settings, preset
from xlfast.smt.training import train
from xlfast.smt.translation import Translator, translate
from xlfast.smt.unsupervised import AlignmentFailed
from xlfast.smt.word_by_word import WordTranslator, translate_words

__all__ = [
    "AlignmentFailed",
    "Search",
    "Settings",
    "Translator",
    "WordTranslator",
    "export",
    "preset",
    "score_stages",
    "train",
    "translate",
    "translate_words",
]
