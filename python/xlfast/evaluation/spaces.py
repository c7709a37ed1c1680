"""The tables that an evaluation is given."""

from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, load


def as_embeddings(table: Embeddings | StrPath, limit: int | None, encoding: str) -> Embeddings:
    """Return the first `limit` rows of a table, or of the file at that path."""
    if isinstance(table, Embeddings):
        return table.head(limit)
    return load(table, limit=limit, encoding=encoding)


def check_same_space(source: Embeddings, target: Embeddings) -> None:
    """Refuse two tables that cannot be the two sides of one alignment."""
    if source.width != target.width:
        raise InputError(
            f"the source vectors have {source.width} values and the target vectors {target.width}, "
            "so they are not in one space; align them first"
        )
