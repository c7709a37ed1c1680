"""Picking listed words out of a vector file."""

import warnings
from collections.abc import Iterator
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import InputError, XlfastWarning
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.detect import open_table
from xlfast.io.formats.table import quoted
from xlfast.io.inputs import StrPath, input_name, read_lines
from xlfast.io.reading import clean_blocks


def read_words(path: StrPath, *, encoding: str = "utf-8") -> list[str]:
    """Read a list of distinct words, one on each line."""
    lines = (line.strip(" \t") for _, line in read_lines(path, encoding=encoding, cr_ends_line=True))
    words = list(dict.fromkeys(filter(None, lines)))
    if not words:
        raise InputError(f"{input_name(path)}: the word list is empty")
    return words


def _chosen(blocks: Iterator[Embeddings], words: list[str]) -> dict[str, NDArray[np.float32]]:
    wanted = set(words)
    found: dict[str, NDArray[np.float32]] = {}
    for block in blocks:
        kept = [word in wanted for word in block.words]
        found.update(zip(compress(block.words, kept), block.vectors[kept], strict=True))
    return found


def select(path: StrPath, words: list[str], *, limit: int | None = None, encoding: str = "utf-8") -> Embeddings:
    """Return the vectors of `words`, in that order, holding no others in memory.

    A fastText model gives every word a vector. With any other file, unknown words are left out, with a warning.
    """
    name = input_name(path)
    with open_table(path, encoding) as table:
        if table.embed:
            return table.embed(words)
        found = _chosen(clean_blocks(table, name, limit, encoding, quiet=False), words)
    known, unknown = [word for word in words if word in found], [word for word in words if word not in found]
    if unknown:
        message = f"{name}: {len(unknown)} of the {len(words)} listed words are unknown, first {quoted(unknown[0])}"
        if not known:
            raise InputError(message)
        warnings.warn(message, XlfastWarning, stacklevel=2)
    return Embeddings(known, [found[word] for word in known])
