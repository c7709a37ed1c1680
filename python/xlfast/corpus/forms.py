"""One language's text as a translation system sees it: raw lines to tokens, and tokens back to text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from xlfast.corpus.accents import Accents, usual_accents, with_accents
from xlfast.corpus.casing import Truecaser, check_case
from xlfast.corpus.lines import block_of, lines_of
from xlfast.corpus.preparation import tokenise_block
from xlfast.corpus.restoration import detokenise_block
from xlfast.errors import InputError

_INVISIBLE = re.compile("[\u00ad\u2060\ufeff]")  # Moses would cut a word at a soft hyphen, word joiner or stray BOM.
_DIGIT_GROUP_SPACE = re.compile(r"(?<=\d)\u00a0(?=\d)")  # Moses would make it the language's decimal mark.


def checked_lines(lines: Iterable[str]) -> list[str]:
    """Return a caller's lines as a list, without their line endings."""
    if isinstance(lines, str):
        raise InputError("expected a list of lines, not one string")
    stripped = [line.rstrip("\r\n") for line in lines]
    for number, line in enumerate(stripped, 1):
        if "\n" in line:
            raise InputError(f"line {number} holds a line feed; pass each line as a string of its own")
    return stripped


@dataclass(frozen=True)
class TextForm:
    """Does in memory what `prepare` and `restore` do to files. Lines of tokens are joined by single spaces."""

    lang: str
    case: str = "keep"
    truecaser: Truecaser = field(default_factory=lambda: Truecaser({}))
    split_hyphens: bool = False

    def __post_init__(self) -> None:
        check_case(self.case)

    @cached_property
    def _accents(self) -> Accents | None:
        return usual_accents(self.truecaser.usual)

    def tidy(self, line: str) -> str:
        """Remove what a reader does not see in a raw line, and encode its accents as the training text did."""
        return with_accents(_DIGIT_GROUP_SPACE.sub(" ", _INVISIBLE.sub("", line)), self._accents)

    def tokenise(self, lines: Iterable[str]) -> list[str]:
        """Return the tokens of raw lines, in the case in which they were written."""
        moses = {"escape": False, "split_hyphens": self.split_hyphens}
        return lines_of(tokenise_block(self.lang, moses, False, block_of(checked_lines(lines))))

    def set_case(self, tokenised: Iterable[str]) -> list[str]:
        """Bring the result of `tokenise` to the case that the system was trained on."""
        if self.case == "keep":
            return list(tokenised)
        return list(map(str.lower if self.case == "lower" else self.truecaser.truecase, tokenised))

    def restore(self, translated: Iterable[str], sources: Iterable[str]) -> list[str]:
        """Return lines of tokens as readable text. `sources` are the other language's lines, from `tokenise`."""
        if self.case == "lower":
            translated = map(self._recase, translated, sources)
        return lines_of(detokenise_block(self.lang, self.case != "keep", block_of(translated)))

    def _recase(self, line: str, source: str) -> str:
        # A word that this language's text never showed was copied, most often a name, so it keeps the source's case.
        copied = Truecaser(
            {word.lower(): word for word in source.split(" ") if word.lower() not in self.truecaser.usual}
        )
        return copied.recase(self.truecaser.recase(line))
