"""Vectors for a given inventory of phrases: trained beside the words, or averaged from them."""

import os
import warnings
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from xlfast.corpus.composition import compose
from xlfast.corpus.lines import Sources, split_at_spaces
from xlfast.corpus.phrases import MAX_PHRASE_WORDS, read_phrases
from xlfast.corpus.tokens import token_file
from xlfast.embedding.phrase2vec import train_phrase2vec
from xlfast.embedding.settings import training
from xlfast.embedding.words import checked
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import Embeddings, StrPath
from xlfast.normalisation import normalise

# Stands between a phrase's words in a vector table, whose text formats separate by spaces.
PHRASE_SPACE = "&#32;"

Inventory = StrPath | Iterable[str]


def _words_by_phrase(inventory: Inventory, encoding: str) -> dict[str, list[str]]:
    """Return each distinct phrase of two or more words, under its name in a table."""
    if isinstance(inventory, str | os.PathLike):
        inventory = read_phrases(inventory, encoding=encoding)
    phrases = list(map(split_at_spaces, inventory))
    if overlong := [words for words in phrases if len(words) > MAX_PHRASE_WORDS]:
        raise InputError(f"a phrase has at most {MAX_PHRASE_WORDS} words, unlike {' '.join(overlong[0])!r}")
    return {PHRASE_SPACE.join(words): words for words in phrases if len(words) > 1}


def _report_missing(phrases: dict[str, list[str]], table: Embeddings, cause: str) -> Embeddings:
    if missing := [words for name, words in phrases.items() if name not in table]:
        message = f"{len(missing):,} of {len(phrases):,} phrases {cause}, such as {' '.join(missing[0])!r}"
        warnings.warn(f"{message}; they are left out", XlfastWarning, stacklevel=3)
    return table


def embed_phrases(
    sources: Sources, inventory: Inventory, *, preset: str = "phrase2vec", encoding: str = "utf-8", **settings: Any
) -> Embeddings:
    """Train skip-gram vectors for the words of a text and for `inventory`, a file or a list of phrases.

    Words come first, by frequency, and learn as if there were no phrases. The phrases follow in the order given, with
    `&#32;` between their words. `settings` are as for `embed`.
    """
    chosen = training(preset, **settings)
    if chosen.model != "skipgram" or chosen.char_ngrams or chosen.engine != "auto":
        raise InputError("phrase vectors are trained by our own skip-gram, with no character n-grams or other engine")
    phrases = _words_by_phrase(inventory, encoding)
    with token_file(sources, encoding) as corpus:
        vocabulary = corpus.vocabulary(chosen.min_count)
        usable = {name: words for name, words in phrases.items() if all(word in vocabulary for word in words)}
        vectors, seen = train_phrase2vec(corpus, vocabulary, list(usable.values()), chosen.seeded_for(vocabulary))
    table = checked(list(compress([*vocabulary, *usable], seen)), vectors if seen.all() else vectors[seen])
    return _report_missing(phrases, table, "hold a rare word or never occur")


def average_phrases(words: Embeddings, inventory: Inventory, *, encoding: str = "utf-8") -> Embeddings:
    """Return `words` at unit length, followed by each phrase as the normalised sum of its words' unit vectors."""
    phrases = _words_by_phrase(inventory, encoding)
    unit = Embeddings(words.words, normalise(words.vectors, ["unit"]))
    averaged = compose(unit, {name: parts for name, parts in phrases.items() if name not in unit})
    table = Embeddings(unit.words + averaged.words, np.concatenate([unit.vectors, averaged.vectors]))
    return _report_missing(phrases, table, "hold a word with no vector")
