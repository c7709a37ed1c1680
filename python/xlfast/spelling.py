"""How alike words are spelled, within one script or across scripts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from xlfast.dense import Indices, map_blocks

MAX_LETTERS = 64  # Edit distance is quadratic, and what is longer than this is no word.

SEED_CONSONANTS = 4  # Shorter words match by chance.
SEED_SIMILARITY = 0.8
SEED_LEAD = 0.05  # Over the second most similar word.

_INNER_APOSTROPHE = re.compile(r"(?<=\w)['`]")  # Transliteration writes soft signs and dots so.
# Letters and digraphs that loanwords trade for each other, each rewritten to one of them, in this order.
_SOUNDS = (
    (re.compile("ph"), "f"),
    (re.compile("x"), "ks"),
    (re.compile("dzh|zh"), "j"),
    (re.compile("ts|z|c(?=[eiy])|t(?=io)"), "s"),
    (re.compile("[cq]"), "k"),
    (re.compile("(?<=[^aeiou\n])h"), ""),
    (re.compile("m(?=[dgjkst])"), "n"),
    (re.compile("w"), "v"),
    (re.compile("y"), "i"),
    (re.compile(r"([a-z])(?=\1)"), ""),
)
_NO_VOWELS = str.maketrans("", "", "aeiou")


class Forms(NamedTuple):
    """Some words and three ever coarser forms of each, as arrays of strings."""

    word: NDArray[np.object_]
    latin: NDArray[np.object_]  # In lower case, without accents, transliterated.
    sounds: NDArray[np.object_]  # With letters that sound alike merged.
    consonants: NDArray[np.object_]  # Without vowels, which many scripts leave unwritten.

    def take(self, rows: Indices) -> "Forms":
        return Forms(*(form[rows] for form in self))


def forms_of(words: Sequence[str]) -> Forms:
    """Return the forms under which `words` are compared."""
    # With all words in one string, each rewrite is one call.
    latin = _INNER_APOSTROPHE.sub("", "\n".join(map(_transliterated, words)).lower())
    sounds = latin
    for pattern, replacement in _SOUNDS:
        sounds = pattern.sub(replacement, sounds)
    forms = [text.split("\n")[: len(words)] for text in (latin, sounds, sounds.translate(_NO_VOWELS))]
    return Forms(*(np.array(form, dtype=object) for form in (words, *forms)))


def lengths(strings: NDArray[np.object_]) -> NDArray[np.int32]:
    return np.fromiter(map(len, strings), np.int32, len(strings))


def similar_pairs(source_words: Sequence[str], target_words: Sequence[str], *, limit: int) -> NDArray[np.int64]:
    """Return (p, 2) rows of words that are spelled or transliterated alike, among the first `limit` of each side.

    A pair is kept if its words are long, each other's closest, and clearly closer than the next. The surest pairs
    come first. Time grows with the square of `limit`.
    """
    source_rows, source_sounds = _long_words(source_words[:limit])
    target_rows, target_sounds = _long_words(target_words[:limit])
    if not len(source_rows) or not len(target_rows):
        return np.empty((0, 2), np.int64)

    def closest(block: slice) -> tuple[Indices, NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
        table = cdist(source_sounds[block], target_sounds, scorer=Indel.normalized_similarity, dtype=np.float32)
        column_best = table.max(axis=0)
        rows, partners = np.arange(len(table)), table.argmax(axis=1)
        best = table[rows, partners]
        table[rows, partners] = 0
        return partners, best, best - table.max(axis=1), column_best

    *per_row, column_bests = zip(*map_blocks(closest, len(source_rows), block_rows=512), strict=True)
    partners, best, lead = map(np.concatenate, per_row)
    mutual = best == np.max(column_bests, axis=0)[partners]
    kept = np.flatnonzero(mutual & (best >= SEED_SIMILARITY) & (lead > SEED_LEAD))
    kept = kept[np.argsort(-(best + lead)[kept], kind="stable")]
    return np.column_stack([source_rows[kept], target_rows[partners[kept]]])


def _long_words(words: Sequence[str]) -> tuple[Indices, list[str]]:
    forms = forms_of(words)
    rows = np.flatnonzero(lengths(forms.consonants) >= SEED_CONSONANTS)
    return rows, forms.sounds[rows].tolist()


def _transliterated(word: str) -> str:
    word = word[:MAX_LETTERS]
    return (anyascii(word)[:MAX_LETTERS] or word).replace("\n", " ")
