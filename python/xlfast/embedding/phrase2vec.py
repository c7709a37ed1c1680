"""Skip-gram in which the phrases of an inventory learn vectors beside the words, and the text stays as it is."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from xlfast._subwords import WordNumbers, train_phrase_skipgram
from xlfast.corpus.ngrams import ABSENT, NgramTrie, Numbers, pair_keys
from xlfast.corpus.tokens import TokenFile
from xlfast.embedding.settings import Training
from xlfast.io.pipeline import map_ahead

_NOISE_SLOTS_A_WORD = 50
_NOISE_POWER = 0.75
_LAST_RATE_SHARE = 1e-4
_BLOCK_BYTES = 1 << 18
_CACHE_LINE_BYTES = 64


class PhraseMatcher:
    """Finds words and phrases in text. Their rows follow `words`, then `phrases`, whose words are all in `words`."""

    def __init__(self, words: list[str], phrases: Sequence[Sequence[str]]) -> None:
        self._encode = WordNumbers(words).encode
        self._trie = NgramTrie()
        self._rows: list[Numbers] = []
        number_of = {word: number for number, word in enumerate(words)}
        lengths = np.array([len(phrase) for phrase in phrases], np.int64)
        spelled = np.array([number_of[word] for phrase in phrases for word in phrase], np.int32)
        starts = np.cumsum(lengths) - lengths
        prefixes = spelled[starts]
        for length in range(2, lengths.max(initial=0) + 1):
            reaching = np.flatnonzero(lengths >= length)
            keys = pair_keys(prefixes[reaching], spelled[starts[reaching] + length - 1])
            level, prefixes[reaching] = np.unique(keys, return_inverse=True)
            self._trie.levels.append(level)
            # The extra last entry is the one that ABSENT indexes.
            self._rows.append(np.full(len(level) + 1, ABSENT, np.int32))
            ending = np.flatnonzero(lengths == length)
            self._rows[-1][prefixes[ending]] = len(words) + ending

    def rows(self, block: bytes) -> Numbers:
        """Return (longest phrase, positions): the row of the n words that start at each position, or a negative."""
        (words, *ngrams), _ = self._trie.walk(self._encode(block))
        return np.stack([words, *(rows[found] for rows, found in zip(self._rows, ngrams, strict=True))])


def _aligned_zeros(rows: int, width: int) -> NDArray[np.float32]:
    """Return a table that starts on a cache line, so that vector loads do not straddle two."""
    space = np.zeros(rows * width + _CACHE_LINE_BYTES, np.float32)
    start = -space.ctypes.data % _CACHE_LINE_BYTES // space.itemsize
    return space[start : start + rows * width].reshape(rows, width)


def _scheduled_blocks(corpus: TokenFile, settings: Training) -> Iterator[tuple[bytes, float, float]]:
    """Yield the blocks of all epochs, each with the learning rate at its start and at its end."""
    epochs = settings.epochs_for(corpus.tokens)
    total = left = epochs * corpus.path.stat().st_size
    for epoch in range(1, epochs + 1):
        for block in corpus.blocks(f"epoch {epoch} of {epochs} on", size=_BLOCK_BYTES):
            first, last = (settings.first_rate * max(n / total, _LAST_RATE_SHARE) for n in (left, left - len(block)))
            left -= len(block)
            yield block, first, last


def train_phrase2vec(
    corpus: TokenFile, vocabulary: dict[str, int], phrases: Sequence[Sequence[str]], settings: Training
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return the vectors of the words and then of the phrases, and which of them occur in the text."""
    matcher = PhraseMatcher(list(vocabulary), phrases)
    counts = np.array(list(vocabulary.values()), np.float64)
    excess = (settings.sample or 1.0) * counts.sum() / counts
    keep = (np.sqrt(excess) + excess).astype(np.float32)
    weights = counts**_NOISE_POWER
    slots = np.ceil(weights * (_NOISE_SLOTS_A_WORD / weights.mean())).astype(np.int64)
    noise = np.repeat(np.arange(len(counts), dtype=np.int32), slots)

    inputs = _aligned_zeros(len(counts) + len(phrases), settings.dim)
    np.random.default_rng(settings.seed).random(out=inputs, dtype=np.float32)
    inputs -= 0.5
    inputs /= settings.dim
    outputs = _aligned_zeros(len(counts), settings.dim)
    seen = np.zeros(len(inputs), np.bool_)

    def train(task: tuple[int, tuple[bytes, float, float]]) -> None:
        number, (block, first_rate, last_rate) = task
        rows = matcher.rows(block)
        seen[rows[rows >= 0]] = True
        train_phrase_skipgram(
            inputs,
            outputs,
            rows,
            keep=keep,
            noise=noise,
            window=settings.window,
            negatives=settings.negatives,
            first_rate=first_rate,
            last_rate=last_rate,
            seed=((settings.seed << 32) + number) % 2**64,
        )

    for _ in map_ahead(train, enumerate(_scheduled_blocks(corpus, settings))):
        pass
    return inputs, seen
