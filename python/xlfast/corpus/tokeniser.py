"""Moses punctuation normalisation and tokenising, by sacremoses.

sacremoses makes some sixty passes over each line, yet its rules see only a word's punctuation and the start of the
next word. So lines are cut at the spaces that no rule can see across, the letters of each piece are masked, and
sacremoses runs once for each distinct shape: `l'Europe,` and `l'Inde,` are one call. Masking also hides combining
marks and joiners, at which sacremoses would cut a Hindi or a stressed Russian word apart.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial

from xlfast.corpus.extra import require
from xlfast.corpus.memo import Memo

_MASK = "\u01c2"  # A letter with no case.
_JOINERS = "\u200c\u200d"
_NEXT_WORD = "a"
_BASIC_PLANE = 0x10000  # Beyond it, `re` tests a character class by linear search.


def _character_class(characters: Iterable[str]) -> str:
    """Return the inside of a regular expression's class, as ranges, which compile quickly."""
    codes = {code for code in map(ord, characters) if code < _BASIC_PLANE}
    firsts = sorted(code for code in codes if code - 1 not in codes)
    lasts = sorted(code for code in codes if code + 1 not in codes)
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in zip(firsts, lasts, strict=True))


class Tokeniser:
    """Callable that turns one raw line into its tokens, joined by single spaces."""

    def __init__(self, lang: str, *, escape: bool = False, split_hyphens: bool = False) -> None:
        sacremoses = require("sacremoses")
        moses = sacremoses.MosesTokenizer(lang)
        alphabetic, lower_case = frozenset(moses.IsAlpha), frozenset(moses.IsLower)
        # The originals build these sets again at every call.
        moses.islower = lower_case.issuperset
        moses.isanyalpha = lambda text: not alphabetic.isdisjoint(text)
        self._normalise = sacremoses.MosesPunctNormalizer(lang).normalize
        self._tokenise = partial(moses.tokenize, escape=escape, aggressive_dash_splits=split_hyphens)

        letters = set(type(moses).IsAlpha).intersection(moses.IsAlnum).difference(moses.IsN)
        letters = set(filter(str.isalpha, letters))
        marks = (character for character in map(chr, range(_BASIC_PLANE)) if unicodedata.category(character)[0] == "M")
        letter, lower = _character_class(letters), _character_class(letters & lower_case)
        word = re.compile(f"[{letter}][{letter}{_character_class(marks)}{_JOINERS}]*")
        self._words = re.compile(f"({word.pattern})")
        self._prefix_words = frozenset(word.findall(" ".join(moses.NONBREAKING_PREFIXES)))
        # Of a word's first letter, the rules see only its case and, for `1990's`, whether it is an s.
        self._initials = dict.fromkeys(lower_case, "a") | {"s": "s"}
        # The next word's case matters only after a period, so each piece may assume a lower-case one.
        self._pieces = re.compile(f" (?:(?=[{lower}])|(?<=[{letter},] )(?=[{letter}]))").split

        self._inner = Memo(partial(self._through_shape, Memo(self._tokenise_inner)))
        self._last = Memo(partial(self._through_shape, Memo(self._tokenise_last)))

    def __call__(self, line: str) -> str:
        pieces = self._pieces(line)
        last = self._last[pieces.pop()]
        return "".join(map(self._inner.__getitem__, pieces)) + last

    def _tokenise_last(self, piece: str) -> str:
        return " ".join(self._tokenise(self._normalise(piece)))

    def _tokenise_inner(self, piece: str) -> str:
        return self._tokenise_last(f"{piece} {_NEXT_WORD}").removesuffix(_NEXT_WORD)

    def _through_shape(self, shapes: Memo, piece: str) -> str:
        parts = self._words.split(piece)
        hidden = []
        for position in range(1, len(parts), 2):
            word = parts[position]
            if (len(word) > 1 or word == _MASK) and word not in self._prefix_words:
                parts[position] = self._initials.get(word[0], "A") + _MASK
                hidden.append(word)
        *before_words, end = shapes["".join(parts)].split(_MASK)
        return "".join([before[:-1] + word for before, word in zip(before_words, hidden, strict=True)]) + end
