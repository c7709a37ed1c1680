"""Numbers and names, which a translation must keep.

Vectors cannot tell 1997 from 1998 or Amsterdam from Maastricht, and a language model would choose the commoner.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from xlfast.embedding.phrases import PHRASE_SPACE

_DIGIT = re.compile(r"\d")
_WELL_KNOWN_WORDS = 1000  # Their vectors are good enough, and `Union` may become part of `EU`.
_RANK_RATIO = 3  # A word much rarer on one side is a quotation there, as `Parlement` is in English.


class Literals:
    """A name is a capitalised word that is about as frequent in both vocabularies, which are in order of frequency."""

    def __init__(self, source_words: Sequence[str], target_words: Sequence[str]) -> None:
        ranks = {word: rank for rank, word in enumerate(source_words) if word[0].isupper()}
        shared = ((word, sorted((ranks[word], rank))) for rank, word in enumerate(target_words) if word in ranks)
        self.names = {word for word, (low, high) in shared if low >= _WELL_KNOWN_WORDS and high <= _RANK_RATIO * low}
        self._classes: dict[object, int] = {}

    def _class_of(self, phrase: str) -> int:
        words = phrase.split(PHRASE_SPACE)
        literals = tuple(map(int, _DIGIT.findall("".join(words)))), frozenset(self.names.intersection(words))
        return self._classes.setdefault(literals, len(self._classes))

    def classes(self, phrases: Iterable[str]) -> NDArray[np.int32]:
        """Number phrases of either language, so that those with the same digits and the same names are equal."""
        return np.fromiter(map(self._class_of, phrases), np.int32)
