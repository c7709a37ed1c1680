"""Finding a test set's words in a table."""

import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Literal

from xlfast.errors import InputError
from xlfast.io import Embeddings

Case = Literal["either", "exact", "lower"]

UNKNOWN = -1


def _any_form(index: dict[str, int], word: str) -> int:
    if word in index:
        return index[word]
    composed = unicodedata.normalize("NFC", word)
    return index.get(composed, index.get(composed.lower(), UNKNOWN))


def row_finder(table: Embeddings, case: Case) -> Callable[[str], int]:
    """Return a function from a word to its row, or UNKNOWN.

    "either" tries it as written, then with its accents composed, then in lower case too.
    """
    find = table.index.get
    if case == "exact":
        return lambda word: find(word, UNKNOWN)
    if case == "lower":
        return lambda word: find(word.lower(), UNKNOWN)
    if case == "either":
        return partial(_any_form, table.index)
    raise InputError(f"case must be either, exact or lower, not {case!r}")
