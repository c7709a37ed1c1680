"""Accents as part of their letters (NFC), or as characters of their own (NFD)."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

Accents = Literal["composed", "decomposed"]

_ACCENTED = re.compile(".[\u0300-\u036f]+")


def usual_accents(words: Iterable[str]) -> Accents | None:
    """Return how most of these words write their accents, or None if none has any."""
    accented = (word for word in words if not word.isascii() and _ACCENTED.search(unicodedata.normalize("NFD", word)))
    apart = [bool(_ACCENTED.search(word)) for word in accented]
    if not apart:
        return None
    return "decomposed" if 2 * sum(apart) > len(apart) else "composed"


def with_accents(text: str, accents: Accents | None) -> str:
    if accents is None or text.isascii():
        return text
    if accents == "decomposed":
        return unicodedata.normalize("NFD", text)
    # Only accents, as NFC would take Hindi's precomposed letters apart.
    return _ACCENTED.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
