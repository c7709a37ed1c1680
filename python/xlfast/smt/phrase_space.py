"""One language's words and phrases with their vectors."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlfast.corpus.phrases import frequent_phrases
from xlfast.embedding.phrases import PHRASE_SPACE, embed_phrases
from xlfast.embedding.settings import Training, training
from xlfast.io import Embeddings
from xlfast.normalisation import normalise
from xlfast.smt.phrase_table import PADDING, Phrases
from xlfast.smt.settings import Settings
from xlfast.smt.text import count_text

EMBEDDING_SETTINGS = ("min_count", "words", "phrases", "dim", "negatives", "sample", "rate", "epochs")

_LEAST_PHRASE_COUNT = 10
_TOKENS_SEEN = 150_000_000  # A smaller text is read more often.
_FEWEST_EPOCHS, _MOST_EPOCHS = 8, 30


def embedding_settings(settings: Settings, seed: int, tokens: int) -> Training:
    epochs = settings.epochs or min(max(_TOKENS_SEEN // tokens, _FEWEST_EPOCHS), _MOST_EPOCHS)
    shared = {name: getattr(settings, name) for name in ("min_count", "dim", "negatives", "sample", "rate")}
    return training("phrase2vec", epochs=epochs, seed=seed, **shared)


def embed_text(text: Path, settings: Settings, seed: int) -> Embeddings:
    """Train vectors for the frequent words, bigrams and trigrams of a prepared text."""
    least = max(settings.min_count, _LEAST_PHRASE_COUNT)
    phrases = frequent_phrases(text, sizes=[settings.phrases] * 2, words=settings.words, min_count=least)
    table = embed_phrases(text, phrases, **asdict(embedding_settings(settings, seed, count_text(text)[0])))
    words = len(single_words(table))
    if words <= settings.words:
        return table
    rows = np.r_[: settings.words, words : len(table)]
    return Embeddings([table.words[row] for row in rows], table.vectors[rows])


def single_words(table: Embeddings) -> Embeddings:
    """Return the rows of a table from `embed_phrases` that come before its phrases."""
    return table.head(next((row for row, name in enumerate(table.words) if PHRASE_SPACE in name), None))


@dataclass(frozen=True)
class PhraseSpace:
    """`table` has unit rows: first the words of `phrases`, then its longer phrases."""

    table: Embeddings
    phrases: Phrases

    @classmethod
    def of(cls, table: Embeddings) -> "PhraseSpace":
        words = single_words(table)
        spelled = [[words.index[word] for word in name.split(PHRASE_SPACE)] for name in table.words]
        width = max(map(len, spelled))
        tokens = np.array([numbers + [PADDING] * (width - len(numbers)) for numbers in spelled], np.int32)
        return cls(Embeddings(table.words, normalise(table.vectors, ["unit"])), Phrases(words.words, tokens))

    @property
    def vectors(self) -> NDArray[np.float32]:
        return self.table.vectors

    @property
    def word_vectors(self) -> NDArray[np.float32]:
        return self.vectors[: len(self.phrases.words)]
