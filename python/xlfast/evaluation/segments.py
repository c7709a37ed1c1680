"""Translations and references: reading them, and refusing what would give a misleading score."""

import os
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from xlfast.corpus.lines import lines_of, read_blocks
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, input_name

Text = StrPath | Iterable[str]

_SUBWORD_MARKER = re.compile(r"(?<=\S)@@(?!\S)|(?<!\S)\u2581")
_TOKENISED_ENDS = 20  # Fewer lines that end in " ." may be the writer's own.


@dataclass(frozen=True)
class Segments:
    name: str
    lines: list[str]

    @classmethod
    def read(cls, text: Text, role: str, encoding: str) -> "Segments":
        """Read a file, or take lines from memory and call them by their `role`."""
        if isinstance(text, str | os.PathLike):
            blocks = read_blocks(text, "reading", encoding=encoding)
            return cls(input_name(text), [line for block in blocks for line in lines_of(block)])
        lines = list(text)
        if not all(isinstance(line, str) for line in lines):
            raise InputError(f"{role} must be a path or lines of text; give each reference as an argument of its own")
        return cls(role, lines)

    def refuse_subwords(self) -> None:
        for number, line in enumerate(self.lines, 1):
            if ("@@" in line or "\u2581" in line) and (marker := _SUBWORD_MARKER.search(line)):
                raise InputError(
                    f"{self.name}, line {number}: holds the subword marker {marker[0]}, and BLEU on pieces is not "
                    "comparable with BLEU on words; run xlfast restore first, or add --allow-subwords"
                )

    def warn_if_tokenised(self) -> None:
        ends = sum(line.endswith(" .") for line in self.lines)
        if ends >= max(_TOKENISED_ENDS, len(self.lines) / 4):
            message = f"{self.name}: {ends:,} lines end in ' .', but sacreBLEU is for detokenised text"
            warnings.warn(f"{message}; run xlfast restore first, or add --tokenised", XlfastWarning, stacklevel=3)

    def is_in_form(self, form: Literal["NFC", "NFD"]) -> bool:
        return all(unicodedata.is_normalized(form, line) for line in self.lines)


def warn_if_accents_differ(texts: Sequence[Segments]) -> None:
    """sacreBLEU compares code points, so a decomposed é never matches a composed one."""
    composed = [text for text in texts if not text.is_in_form("NFD")]
    decomposed = [text for text in texts if composed and text.is_in_form("NFD") and not text.is_in_form("NFC")]
    if decomposed:
        found = f"{decomposed[0].name} has decomposed accents (NFD) and {composed[0].name} has not"
        warnings.warn(f"{found}, so their accented words never match; convert both to NFC", XlfastWarning, stacklevel=3)


def check_parallel(texts: Sequence[Segments]) -> None:
    first = texts[0]
    for text in texts:
        if len(text.lines) != len(first.lines):
            found = f"{text.name} has {len(text.lines):,} lines, but {first.name} has {len(first.lines):,}"
            raise InputError(f"{found}; they must match line by line")
    if not first.lines:
        raise InputError(f"{first.name} is empty")
