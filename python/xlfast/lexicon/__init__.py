"""Lexicons induced from two aligned tables, and looking words up in a result folder."""

from xlfast.lexicon.induced import DEFAULT_SIZE, Lexicon, Translation, build_lexicon
from xlfast.lexicon.results import LEXICON_FILE, TABLE_FILE, lookup

__all__ = ["DEFAULT_SIZE", "LEXICON_FILE", "TABLE_FILE", "Lexicon", "Translation", "build_lexicon", "lookup"]
