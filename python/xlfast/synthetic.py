"""Generated embedding tables that behave like real ones, and pairs of them whose translations are known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import for_blocks, polar
from xlfast.io import Embeddings

_WORDS_PER_TOPIC = 60
_WORDS_PER_FAMILY = 3


@dataclass(frozen=True)
class SyntheticPair:
    """Two tables in which source row `i` translates to target row `answer[i]`."""

    source: Embeddings
    target: Embeddings
    answer: NDArray[np.int64]

    def dictionary(self, start: int = 0, stop: int | None = None) -> list[tuple[str, str]]:
        """Return the true translations of source rows `start` to `stop`."""
        rows = range(len(self.answer))[start:stop]
        return [(self.source.words[row], self.target.words[self.answer[row]]) for row in rows]


def make_vectors(words: int, width: int, *, seed: int = 0) -> NDArray[np.float32]:
    """Return (words, width) vectors of length near 1 with the traits that make real search hard.

    Topics of very unequal size hold small families of near neighbours, variance falls off along a few directions,
    and all rows share a common component. Rows that lie close to their topic's centre are hubs.
    """
    random = np.random.default_rng([seed, 0])
    topic_count = max(2, words // _WORDS_PER_TOPIC)
    topic_shares = 1 / np.arange(1, topic_count + 1) ** 0.7
    family_count = max(1, words // _WORDS_PER_FAMILY)
    topic_of_family = random.choice(topic_count, family_count, p=topic_shares / topic_shares.sum())
    family_of_word = random.integers(family_count, size=words)
    spread = random.lognormal(-0.1, 0.35, (words, 1)).astype(np.float32)

    spectrum = np.arange(1, width + 1, dtype=np.float32) ** -0.35
    axes = (spectrum[:, None] / np.linalg.norm(spectrum) * _rotation(random, width, width)).astype(np.float32)
    common = 0.3 * random.standard_normal(width, np.float32)
    topics = 0.55 * random.standard_normal((topic_count, width), np.float32)
    families = 0.5 * random.standard_normal((family_count, width), np.float32)
    vectors = np.empty((words, width), np.float32)

    def fill(block: slice) -> None:
        family = family_of_word[block]
        own = 0.6 * np.random.default_rng([seed, 1, block.start]).standard_normal((len(family), width), np.float32)
        vectors[block] = (common + topics[topic_of_family[family]] + spread[block] * (families[family] + own)) @ axes

    for_blocks(fill, words)
    return vectors


def make_pair(
    words: int, width: int, *, target_width: int | None = None, noise: float = 0.3, seed: int = 0
) -> SyntheticPair:
    """Return a table and a rotated, shuffled copy with `noise` added, as a share of a row's length.

    As between real languages, rarer words are noisier, and a word keeps only roughly its frequency rank. The two
    vocabularies share no letters, so spelling gives nothing away.
    """
    target_width = target_width or width
    x = make_vectors(words, width, seed=seed)
    random = np.random.default_rng([seed, 2])
    ranks = np.arange(1, words + 1)
    source_row = np.argsort(ranks * random.lognormal(0, 0.3, words))
    rotation = _rotation(random, width, target_width).astype(np.float32)
    deviation = (noise / np.sqrt(target_width) * (0.5 + ranks / words)).astype(np.float32)
    z = np.empty((words, target_width), np.float32)

    def fill(block: slice) -> None:
        errors = np.random.default_rng([seed, 3, block.start]).standard_normal(z[block].shape, np.float32)
        z[block] = x[source_row[block]] @ rotation + deviation[block, None] * errors

    for_blocks(fill, words)
    source = Embeddings(_invent_words(random, words, "bdgklmn", "aei"), x)
    target = Embeddings(_invent_words(random, words, "fprstvz", "ouy"), z)
    return SyntheticPair(source, target, np.argsort(source_row))


def _rotation(random: np.random.Generator, rows: int, columns: int) -> NDArray[np.float64]:
    return np.asarray(polar(random.standard_normal((rows, columns))), np.float64)


def _invent_words(random: np.random.Generator, count: int, consonants: str, vowels: str) -> list[str]:
    """Return distinct words: the numbers below `count` in a random order, with syllables for digits."""
    syllables = np.array([consonant + vowel for consonant in consonants for vowel in vowels])
    numbers = random.permutation(count)
    words = syllables[numbers % len(syllables)]
    while (numbers := numbers // len(syllables)).any():
        words = np.strings.add(words, syllables[numbers % len(syllables)])
    spelled: list[str] = words.tolist()
    return spelled
