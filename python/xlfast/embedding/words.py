"""Word vectors for one corpus, or for several corpora in one joint model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.corpus.lines import Sources
from xlfast.corpus.tokens import TokenFile, token_file
from xlfast.embedding.fasttext import train_fasttext
from xlfast.embedding.settings import Training, training
from xlfast.embedding.svd import train_svd
from xlfast.embedding.word2vec import train_word2vec
from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, input_name

# (corpus, its words with their counts, settings) -> a row for each word, in order
Trainer = Callable[[TokenFile, dict[str, int], Training], NDArray[np.float32]]


def _trainer(settings: Training) -> Trainer:
    if settings.model == "svd":
        return train_svd
    return train_fasttext if settings.char_ngrams or settings.engine == "fasttext" else train_word2vec


def checked(words: list[str], vectors: NDArray[np.float32]) -> Embeddings:
    if not np.isfinite(vectors).all():
        raise InputError("training diverged; lower --rate")
    return Embeddings(words, vectors)


def _train(corpus: TokenFile, settings: Training) -> Embeddings:
    vocabulary = corpus.vocabulary(settings.min_count)
    return checked(list(vocabulary), _trainer(settings)(corpus, vocabulary, settings.seeded_for(vocabulary)))


def embed(sources: Sources, *, preset: str = "default", encoding: str = "utf-8", **settings: Any) -> Embeddings:
    """Train word vectors on one or more tokenised texts, and return them with the most frequent word first.

    `settings` change fields of the preset: model, dim, window, min_count, epochs, negatives, sample, rate,
    char_ngrams, buckets, engine and seed. Except with the svd model, a run repeats exactly only on one thread.
    """
    chosen = training(preset, **settings)
    with token_file(sources, encoding) as corpus:
        return _train(corpus, chosen)


def embed_joint(
    sources: Sequence[StrPath], *, preset: str = "default", encoding: str = "utf-8", **settings: Any
) -> list[Embeddings]:
    """Train one model on the texts together, as `embed` does, and return a table for each text.

    A table holds the words that reach `min_count` in its own text, in that text's order of frequency. A spelling
    that two texts share has the same vector in both.
    """
    chosen = training(preset, **settings)
    with token_file(sources, encoding) as corpus:
        own_words = [list(counts.ranked(chosen.min_count)) for counts in corpus.counts_by_source]
        if [] in own_words:
            name = input_name(sources[own_words.index([])])
            raise InputError(f"{name}: no word occurs {chosen.min_count} times; lower --min-count")
        joint = _train(corpus, chosen)
    return [Embeddings(words, joint.vectors[[joint.index[word] for word in words]]) for words in own_words]
