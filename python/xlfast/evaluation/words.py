"""Finding a test set's words in a table."""

from collections.abc import Callable
from typing import Literal

from xlfast.errors import InputError
from xlfast.io import Embeddings

Case = Literal["either", "exact", "lower"]

UNKNOWN = -1


def row_finder(table: Embeddings, case: Case) -> Callable[[str], int]:
    """Return a function from a word to its row, or UNKNOWN. "either" tries it as written, then in lower case."""
    find = table.index.get
    if case == "exact":
        return lambda word: find(word, UNKNOWN)
    if case == "lower":
        return lambda word: find(word.lower(), UNKNOWN)
    if case == "either":
        return lambda word: find(word, find(word.lower(), UNKNOWN))
    raise InputError(f"case must be either, exact or lower, not {case!r}")
