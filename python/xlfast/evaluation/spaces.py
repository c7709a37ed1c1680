"""The tables that an evaluation is given."""

import os

from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, load
from xlfast.io.embeddings import unwrapped
from xlfast.io.reading import check_limit


def as_embeddings(table: Embeddings | StrPath, limit: int | None, encoding: str) -> Embeddings:
    """Return the first `limit` rows of a table, or of the file at that path."""
    table = unwrapped(table)
    if isinstance(table, str | os.PathLike):
        return load(table, limit=limit, encoding=encoding)
    if not isinstance(table, Embeddings):
        raise InputError(f"a table must be a path or Embeddings(words, vectors), not {type(table).__name__}")
    check_limit(limit)
    return table.head(limit)


def check_same_space(source: Embeddings, target: Embeddings) -> None:
    """Refuse two tables that cannot be the two sides of one alignment."""
    if source.width != target.width:
        raise InputError(
            f"the source vectors have {source.width} values and the target vectors {target.width}, "
            "so they are not in one space; align them first"
        )
