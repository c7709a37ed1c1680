"""Truecasing: each word's usual case, as seen away from the starts of sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import BinaryIO

from xlfast._subwords import WordCounts
from xlfast.corpus.lines import block_of, filled_lines
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, input_name

CASES = ("keep", "lower", "true")

_OPENERS = r"""(?:[-(\["'¿¡]|&quot;|&apos;|&\#91;)\ """
_FIRST_WORD = re.compile(
    rf"""([\n.?!] (?: (?<=\n) | (?<=\s.)\ ) (?:{_OPENERS})*)  # a line's start or a sentence's end
         ([^\s.?!]\S*)""",
    re.VERBOSE,
)


def check_case(case: str) -> None:
    if case not in CASES:
        raise InputError(f"unknown case {case!r}; choose from {', '.join(CASES)}")


def _change_first_words(text: str, change: Callable[[str], str]) -> str:
    return _FIRST_WORD.sub(lambda match: match[1] + change(match[2]), "\n" + text)[1:]


def capitalise(text: str) -> str:
    """Give each sentence of tokenised text a capital letter, unless it starts with a name such as iPhone."""
    return _change_first_words(text, lambda word: word if word[1:2].isupper() else word[0].title() + word[1:])


class Truecaser:
    """Applies `usual`, which maps a word in lower case to its usual form."""

    def __init__(self, usual: dict[str, str]) -> None:
        self.usual = usual

    @classmethod
    def load(cls, path: StrPath) -> "Truecaser":
        """Read a Moses truecasing model: lines such as `the (90/100) The (10)`."""
        usual = {}
        for number, line in filled_lines(path):
            entry = re.match(r"(\S+) \([\d.]+/[\d.]+\)", line)
            if not entry:
                raise FormatError(f"{input_name(path)}, line {number}: expected a truecasing entry, as in `the (9/10)`")
            usual[entry[1].lower()] = entry[1]
        return cls(usual)

    def truecase(self, text: str) -> str:
        """Give the first word of each sentence its usual case."""
        return _change_first_words(text, lambda word: self.usual.get(word.lower(), word))

    def recase(self, line: str) -> str:
        """Give every word of a lower-cased line its usual case."""
        return " ".join([self.usual.get(word, word) for word in line.split(" ")])


class CaseCounts:
    """Learns a `Truecaser` from blocks of tokenised text."""

    def __init__(self) -> None:
        self._words = WordCounts()
        self._first_words: Counter[str] = Counter()

    def count(self, block: bytes) -> None:
        self._words.count(block)
        self._first_words.update(word for _, word in _FIRST_WORD.findall("\n" + block.decode()))

    def _forms(self) -> list[Counter[str]]:
        forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word, count in self._words.ranked().items():
            if count > self._first_words[word] and word.lower() != word.upper():
                forms[word.lower()][word] = count - self._first_words[word]
        return list(forms.values())

    def finish(self, file: BinaryIO | None) -> Truecaser:
        """Return the model, and write it to `file` in Moses's format."""
        usual, lines = {}, []
        for forms in self._forms():
            (best, best_count), *others = forms.most_common()
            usual[best.lower()] = best
            lines.append(f"{best} ({best_count}/{forms.total()})" + "".join(f" {form} ({n})" for form, n in others))
        if file is not None:
            file.write(block_of(lines))
        return Truecaser(usual)
