"""Bilingual dictionaries: reading them, and finding their words in two vocabularies."""

import math
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.table import quoted
from xlfast.io.inputs import BAD_BYTE, StrPath, codec_name, input_name, read_lines
from xlfast.io.outputs import atomic_output

Vocabulary = Embeddings | Mapping[str, int]

_SHOWN_WORDS = 3
# A spreadsheet takes a cell that starts so for a formula or a quotation, unless an apostrophe comes first.
# The same mark keeps a word that starts with a BOM whole.
_FORMULA = re.compile(r"""\A('*[=+\-@"\ufeff])""")
_GUARDED = re.compile(r"""\A'('*[=+\-@"\ufeff])""")
_SEPARATOR = re.compile(r"[\t\r\n\0]")


def _unknown(words: list[str], side: str) -> str:
    shown = ", ".join(map(quoted, words[:_SHOWN_WORDS])) + (", ..." if len(words) > _SHOWN_WORDS else "")
    return f"{len(words)} unknown {side} word{'s' * (len(words) != 1)} ({shown})"


@dataclass(frozen=True)
class Match:
    """The entries of a dictionary whose words are both known."""

    pairs: NDArray[np.int64]  # (p, 2): source row, target row; in the dictionary's order, repeats kept
    total: int  # entries in the dictionary
    unknown_source: list[str]  # distinct, in order
    unknown_target: list[str]

    def summary(self) -> str:
        """Return one line with the counts and the first unknown words."""
        sides = {"source": self.unknown_source, "target": self.unknown_target}
        unknown = [_unknown(words, side) for side, words in sides.items() if words]
        return ", ".join([f"{len(self.pairs)} of {self.total} pairs used", *unknown])


@dataclass(frozen=True)
class Dictionary:
    """(source word, target word) `pairs` in the order given, and their `scores`, None where there was none."""

    pairs: list[tuple[str, str]]
    scores: list[float | None]
    name: str = "the dictionary"

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.pairs)

    def match(self, source: Vocabulary, target: Vocabulary) -> Match:
        """Look the pairs up in two tables, or in two maps from word to row. No usable pair is an error."""
        left = source.index if isinstance(source, Embeddings) else source
        right = target.index if isinstance(target, Embeddings) else target
        rows = [(left[a], right[b]) for a, b in self.pairs if a in left and b in right]
        match = Match(
            np.array(rows, np.int64).reshape(-1, 2),
            len(self),
            list(dict.fromkeys(a for a, _ in self.pairs if a not in left)),
            list(dict.fromkeys(b for _, b in self.pairs if b not in right)),
        )
        if not rows:
            swapped = sum(b in left and a in right for a, b in self.pairs)
            hint = f"; with its columns swapped, {swapped} would match" if swapped else ""
            raise InputError(f"{self.name}: no usable pair: {match.summary()}{hint}")
        return match


DictionarySource = StrPath | Dictionary | Mapping[str, str] | Iterable[tuple[str, str]]


def _number(field: str) -> float | None:
    try:
        return value if math.isfinite(value := float(field)) else None
    except ValueError:
        return None


def _is_quoted(field: str) -> bool:
    return len(field) > 2 and field[0] == field[-1] == '"'


def split_fields(line: str) -> list[str]:
    """Split a typed line at its tabs or, if it has none, at its spaces. Tab-separated words may both be quoted."""
    line = line.strip(" \t")
    fields = list(filter(None, (field.strip(" ") for field in line.split("\t" if "\t" in line else " "))))
    if "\t" in line and all(map(_is_quoted, fields[:2])):
        return [field[1:-1].replace('""', '"') if _is_quoted(field) else field for field in fields]
    return fields


def separator_hint(fields: list[str]) -> str:
    """Return the end of a message about a line that may have been saved as CSV."""
    return "; separate them with tabs or spaces" if len(fields) == 1 and re.search("[,;]", fields[0]) else ""


def _entry(line: str) -> tuple[str, str, float | None]:
    """Split a line that is not blank; a ValueError says what is wrong with it."""
    typed, tabbed = split_fields(line), "\t" in line.strip(" \t")
    # A program wrote any scored line, so spaces belong to the words.
    scored = typed if tabbed and _is_quoted(line.partition("\t")[0]) else line.rstrip(" \t").split("\t")
    if len(scored) == 3 and (score := _number(scored[2])) is not None:
        return _GUARDED.sub(r"\1", scored[0]), _GUARDED.sub(r"\1", scored[1]), score
    if len(typed) == 2:
        return typed[0], typed[1], None
    if tabbed and len(typed) == 3:
        raise ValueError(f"the third field must be a score, not {quoted(typed[2])}")
    is_phrase = len(typed) > 2 and not tabbed
    hint = "; separate the two sides with a tab if one is a phrase" if is_phrase else separator_hint(typed)
    raise ValueError(f"expected 2 fields, found {len(typed)} field{'s' * (len(typed) > 1)}{hint}")


def _read_file(path: StrPath, encoding: str) -> Dictionary:
    dictionary = Dictionary([], [], input_name(path))
    undecoded = []
    for number, line in read_lines(path, encoding=encoding, cr_ends_line=True):
        if BAD_BYTE.search(line):
            undecoded.append(number)
        if line.strip(" \t"):
            try:
                source, target, score = _entry(line)
            except ValueError as error:
                raise FormatError(f"{dictionary.name}, line {number}: {error}") from None
            dictionary.pairs.append((source, target))
            dictionary.scores.append(score)
    if not dictionary:
        raise FormatError(f"{dictionary.name}: the dictionary is empty")
    if undecoded:
        problem = f"a word is not valid {encoding}, and matches only the same bytes ({len(undecoded):,} in all)"
        warnings.warn(f"{dictionary.name}, line {undecoded[0]}: {problem}", XlfastWarning, stacklevel=3)
    return dictionary


def read_dictionary(source: DictionarySource, *, encoding: str = "utf-8") -> Dictionary:
    """Read a file of `source target` lines ("-" is standard input), or take pairs of words as they are.

    A tab separates phrases, and a tab-separated third field is a score.
    """
    if isinstance(source, Dictionary):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_file(source, encoding)
    pairs = []
    for number, pair in enumerate(source.items() if isinstance(source, Mapping) else source):
        words = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else ()
        if len(words) != 2 or not all(isinstance(word, str) for word in words):
            raise InputError(f"dictionary entry {number} must be a pair of words, not {pair!r}")
        pairs.append((words[0], words[1]))
    if not pairs:
        raise InputError("the dictionary is empty")
    return Dictionary(pairs, [None] * len(pairs))


def write_dictionary(entries: Iterable[tuple[str, str, float]], path: StrPath, *, encoding: str = "utf-8") -> None:
    """Write `source<TAB>target<TAB>score` lines atomically, so that `read_dictionary` gives the same words back.

    A word that a spreadsheet would run as a formula gets an apostrophe in front. A pair with a tab or a line break
    in a word is left out, with a warning.
    """
    lines, left_out = [], []
    for source, target, score in entries:
        if _SEPARATOR.search(source + target):
            left_out.append(f"{quoted(source)} and {quoted(target)}")
        else:
            lines.append(f"{guarded(source)}\t{guarded(target)}\t{score:.4f}\n")
    if left_out:
        message = f"{len(left_out)} pairs with a tab or line break in a word were not written, first {left_out[0]}"
        warnings.warn(message, XlfastWarning, stacklevel=2)
    with atomic_output(path) as file:
        file.write("".join(lines).encode(codec_name(encoding), "surrogateescape"))


def guarded(word: str) -> str:
    """Return `word` in a form that a spreadsheet shows as text."""
    return "'" + word if _FORMULA.match(word) else word
