"""Reading a vector table in any format, whole or in blocks."""

import warnings
from collections.abc import Generator, Iterator
from itertools import compress
from numbers import Integral
from pathlib import Path

import numpy as np

from xlfast import _vectors
from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.detect import open_table
from xlfast.io.formats.table import Rows, Table, quoted
from xlfast.io.inputs import BAD_BYTE, StrPath, input_name
from xlfast.progress import stage

STREAM_BYTES = 1 << 23


class _Cleaner:
    """Drops repeated words, and keeps one warning for each kind of oddity."""

    def __init__(self, table: Table, name: str, encoding: str) -> None:
        self._table, self._name, self._encoding = table, name, encoding
        self._seen = _vectors.SeenWords()
        self._oddities: dict[str, tuple[str, int]] = {}

    def _note(self, kind: str, count: int, position: int, first: str) -> None:
        message, before = self._oddities.get(kind, (f"{self._table.unit} {position}: {first}", 0))
        self._oddities[kind] = message, before + count

    def clean(self, rows: Rows, wanted: int | None) -> Embeddings:
        """Return the first `wanted` new words of a block. Rows after them get no warning."""
        first = self._seen.add(rows.words, rows.positions)
        new = first == rows.positions
        end = len(new) if wanted is None else min(len(new), int(np.searchsorted(new.cumsum(), wanted)) + 1)
        decoded = rows.words.decode("utf-8", "surrogateescape")
        words, vectors, new = decoded.split("\n")[:end], rows.vectors[:end], new[:end]
        if BAD_BYTE.search(decoded) and (bad := [row for row in range(end) if BAD_BYTE.search(words[row])]):
            problem = f"a word is not valid {self._encoding}, and keeps its bytes"
            self._note("such words", len(bad), rows.positions[bad[0]], problem)
        if unsure := [row for row in rows.ambiguous if row < end]:
            problem = f"more than {self._table.width} values, so the word was read as {quoted(words[unsure[0]])}"
            self._note("such rows", len(unsure), rows.positions[unsure[0]], problem)
        if new.all():
            return Embeddings(words, vectors)
        row = int(new.argmin())
        problem = f"{quoted(words[row])} repeats {self._table.unit} {first[row]}, whose vector is kept"
        self._note("repeats", int((~new).sum()), rows.positions[row], problem)
        return Embeddings(compress(words, new), vectors[new])

    def messages(self) -> list[str]:
        return [
            f"{self._name}, {message}" + (f" ({count:,} {kind} in all)" if count > 1 else "")
            for kind, (message, count) in self._oddities.items()
        ]


def clean_blocks(
    table: Table, name: str, limit: int | None, encoding: str, quiet: bool
) -> Generator[Embeddings, None, None]:
    cleaner = _Cleaner(table, name, encoding)
    found = kept = 0
    for rows in table.blocks:
        block = cleaner.clean(rows, None if limit is None else limit - kept)
        found += len(rows.positions)
        kept += len(block)
        if block:
            yield block
        if kept == limit:
            break
    if kept == 0:
        raise FormatError(f"{name}: the file holds no vectors")
    messages = cleaner.messages()
    if kept != limit and table.declared not in (None, found):
        messages.append(f"{name}: the header declares {table.declared} rows, but {found} were found")
    for message in [] if quiet else messages:
        warnings.warn(message, XlfastWarning, stacklevel=4)


def _gather(blocks: Iterator[Embeddings], width: int, capacity: int, enough: int | None = None) -> Embeddings:
    """Join blocks until there are `enough` rows. Spare capacity is never touched, so it takes no memory."""
    words: list[str] = []
    try:
        vectors = np.empty((capacity, width), np.float32)
    except MemoryError:  # The capacity is a guess from the file's size, and the rows may not be there.
        vectors = np.empty((0, width), np.float32)
    for block in blocks:
        end = len(words) + len(block)
        if end > len(vectors):
            vectors.resize((end + end // 8, width), refcheck=False)
        vectors[len(words) : end] = block.vectors
        words += block.words
        if enough is not None and end >= enough:
            break
    vectors.resize((len(words), width), refcheck=False)
    return Embeddings(words, vectors)


def check_limit(limit: int | None) -> None:
    if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
        raise InputError(f"limit must be a whole number of 1 or more, or None for all words, not {limit!r}")


def load(path: StrPath, *, limit: int | None = None, encoding: str = "utf-8", quiet: bool = False) -> Embeddings:
    """Read the first `limit` distinct words (all for None) of a vector file, whose format is told by its content.

    `path` may also be "-" for standard input, a model's folder, or "hf:NAME" for a model on the Hugging Face hub.
    A repeated word keeps its first vector. Oddities get one `XlfastWarning` of each kind unless `quiet`; a file
    that cannot be read raises a `FormatError` that names the line.
    """
    check_limit(limit)
    name = input_name(path)
    with open_table(path, encoding) as table:
        if table.mapped:
            return table.mapped.head(limit)
        capacity = table.expected + table.expected // 8
        total = min(filter(None, [limit, table.declared]), default=None)
        with stage(f"Reading {Path(name).name}", total=total, unit="word") as advance:

            def counted() -> Iterator[Embeddings]:
                for block in clean_blocks(table, name, limit, encoding, quiet):
                    advance(len(block))
                    yield block

            return _gather(counted(), table.width, min(capacity, limit or capacity))


def stream(
    path: StrPath, *, limit: int | None = None, encoding: str = "utf-8", quiet: bool = False
) -> Generator[Embeddings, None, None]:
    """Yield the rows of `load` in consecutive blocks of about 8 MB, which the caller may keep or change.

    Only the words' text stays in memory, to find repeats. Warnings come after the last block.
    """
    check_limit(limit)
    with open_table(path, encoding) as table:
        blocks = clean_blocks(table, input_name(path), limit, encoding, quiet)
        # A word's string weighs about as much as 16 values.
        rows = STREAM_BYTES // (4 * (table.width + 16))
        while block := _gather(blocks, table.width, rows + rows // 2, rows):
            yield block
