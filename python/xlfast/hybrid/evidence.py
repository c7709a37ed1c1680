"""What the words themselves say about a candidate translation, apart from their vectors."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cpdist

from xlfast.dense import Indices, map_blocks
from xlfast.spelling import Forms, forms_of, lengths

FEATURES = ("letters", "close_letters", "close_sounds", "close_consonants", "same_word")

# A likeness counts in full only between words of this many letters, or consonants.
_FULL_LETTERS = 6
_FULL_CONSONANTS = 4
_SHARED_CONSONANTS = 0.4  # Of those in either word; with fewer, all features are 0.


class Vocabulary:
    """Words whose forms are worked out when first needed, so that one look-up does not pay for all."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.forms = Forms(*(np.empty(len(words), object) for _ in Forms._fields))
        self.letters = np.full(len(words), -1, np.int32)
        self.consonants = np.zeros(len(words), np.int32)
        self.consonant_sets = np.zeros(len(words), np.uint32)

    def prepare(self, rows: Indices) -> None:
        """Fill in the arrays for `rows`."""
        new = np.unique(rows[self.letters[rows] < 0])
        forms = forms_of([self.words[row] for row in new.tolist()])
        for kept, made in zip(self.forms, forms, strict=True):
            kept[new] = made
        self.letters[new], self.consonants[new] = lengths(forms.latin), lengths(forms.consonants)
        self.consonant_sets[new] = _letter_sets(forms.consonants, self.consonants[new])


def _letter_sets(strings: NDArray[np.object_], sizes: Indices) -> NDArray[np.uint32]:
    """Return a bit for each distinct letter of each string."""
    codes = np.frombuffer("".join(strings).encode("ascii", "replace"), np.uint8)
    sets = np.zeros(len(strings), np.uint32)
    np.bitwise_or.at(sets, np.repeat(np.arange(len(strings)), sizes), np.uint32(1) << codes % 32)
    return sets


def features(source: Vocabulary, target: Vocabulary, rows: Indices, candidates: Indices) -> NDArray[np.float32]:
    """Return the `FEATURES` (n, k, f) of source `rows` (n) against their `candidates` (n, k) in the target."""
    source.prepare(rows)
    target.prepare(candidates)

    def of_block(block: slice) -> NDArray[np.float32]:
        left, right = np.repeat(rows[block], candidates.shape[1]), candidates[block].ravel()
        # Most candidates are plainly unlike the word, and are spared the edit distances.
        a, b = source.consonant_sets[left], target.consonant_sets[right]
        alike = np.flatnonzero(np.bitwise_count(a & b) >= _SHARED_CONSONANTS * np.bitwise_count(a | b))
        values = np.zeros((len(left), len(FEATURES)), np.float32)
        values[alike] = _pair_features(source, target, left[alike], right[alike])
        return values

    return np.concatenate(list(map_blocks(of_block, len(rows)))).reshape(*candidates.shape, len(FEATURES))


def _pair_features(source: Vocabulary, target: Vocabulary, left: Indices, right: Indices) -> NDArray[np.float32]:
    a, b = source.forms.take(left), target.forms.take(right)
    letters = _similarity(a.latin, b.latin, Levenshtein.normalized_similarity)
    sounds = _similarity(a.sounds, b.sounds, Indel.normalized_similarity)
    consonants = _similarity(a.consonants, b.consonants, Levenshtein.normalized_similarity)
    long = np.minimum(source.letters[left], target.letters[right]).clip(max=_FULL_LETTERS) / _FULL_LETTERS
    rich = np.minimum(source.consonants[left], target.consonants[right]).clip(max=_FULL_CONSONANTS) / _FULL_CONSONANTS
    # Unrelated words reach each floor by chance, so only the excess counts.
    columns = [
        letters * long,
        _excess(letters, 0.5),
        _excess(sounds, 0.4) * long,
        _excess(consonants, 0.3) * rich,
        a.word == b.word,
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def _similarity(a: NDArray[np.object_], b: NDArray[np.object_], scorer: Callable[..., float]) -> NDArray[np.float32]:
    similarities: NDArray[np.float32] = cpdist(a.tolist(), b.tolist(), scorer=scorer, dtype=np.float32)
    return similarities


def _excess(values: NDArray[np.float32], floor: float) -> NDArray[np.float32]:
    return (values - np.float32(floor)).clip(min=0)
