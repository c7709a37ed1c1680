"""Language codes: checking one, or reading it from a file's name."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, input_name

# The languages for which Moses has rules or abbreviations.
_MOSES_LANGUAGES = re.compile(
    "as|bn|ca|cs|de|el|en|es|et|fi|fr|ga|gu|hi|hu|is|it|ja|kn|ko|lt|lv|ml|mni|mr|nl|or|pa|pl|pt|ro|ru|sk|sl|sv|ta|te"
    "|tdt|yue|zh"
)
UNDETERMINED = "und"


def language_code(lang: str) -> str:
    """Return `fr` for `fr`, `FR` or `fr-CA`."""
    code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", lang.lower())
    if not code:
        raise InputError(f"the language must be a code such as fr or en, not {lang!r}")
    return code[1]


def language_in_name(path: StrPath) -> str | None:
    """Return the code in a name such as `mono.fr`, `fr.txt` or `news.fr.gz`."""
    codes = list(filter(_MOSES_LANGUAGES.fullmatch, Path(path).name.lower().split(".")))
    return codes[-1] if codes else None


def check_order(paths: Sequence[StrPath], languages: Sequence[str]) -> None:
    """Refuse two parallel files whose names give the `languages` the other way round."""
    named = list(map(language_in_name, paths))
    if named != list(languages) and named[::-1] == list(languages):
        files = " and ".join(map(input_name, paths))
        raise InputError(f"{files} are the wrong way round, by their names: the order is {', '.join(languages)}")


def language_of(path: StrPath, lang: str | None) -> str:
    """Return the code `lang`, or else the one in the file's name."""
    if lang is not None:
        return language_code(lang)
    if code := language_in_name(path):
        return code
    message = f"{input_name(path)}: no language is named, so apostrophes are split off and abbreviations are English"
    warnings.warn(message, XlfastWarning, stacklevel=3)
    return UNDETERMINED
