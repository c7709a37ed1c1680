"""`xlfast embed`: texts in, vector files out."""

from collections.abc import Sequence
from typing import Any

from xlfast.embedding.phrases import embed_phrases
from xlfast.embedding.words import embed, embed_joint
from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, check_outputs, writer
from xlfast.io.outputs import outputs_together


def embed_files(
    sources: Sequence[StrPath],
    outs: Sequence[StrPath],
    *,
    joint: bool = False,
    phrases: StrPath | None = None,
    **settings: Any,
) -> list[Embeddings]:
    """Train as `embed`, `embed_joint` or `embed_phrases` does, and write the tables."""
    if len(outs) != (len(sources) if joint else 1):
        raise InputError("give one --out or, with --joint, one for each text")
    if joint and phrases is not None:
        raise InputError("a joint model cannot take --phrases")
    check_outputs([*sources, phrases], outs)
    with outputs_together() as stack:
        # Opened first, so that a bad path fails before the training.
        writers = [stack.enter_context(writer(out)) for out in outs]
        if joint:
            tables = embed_joint(sources, **settings)
        else:
            tables = [embed(sources, **settings) if phrases is None else embed_phrases(sources, phrases, **settings)]
        for rows, table in zip(writers, tables, strict=True):
            rows.write(table)
    return tables
