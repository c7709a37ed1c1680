"""Writing a vector table, whole or in blocks."""

import codecs
import gzip
import lzma
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from xlfast.errors import InputError
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats import text
from xlfast.io.formats.table import BLOCK_BYTES, MAX_WIDTH, quoted
from xlfast.io.inputs import StrPath, codec_name
from xlfast.io.outputs import GZIP_LEVEL, XZ_PRESET, raw_output
from xlfast.io.pipeline import map_ahead

FORMATS = ("text", "glove")

Bytes = bytes | memoryview


class Writer:
    """Takes the blocks of one table, in order. `count` is the number of rows so far."""

    def __init__(self, file: BinaryIO, path: StrPath, format: str, encoding: str, promised: int | None) -> None:
        self._file, self._path, self._format, self._encoding, self._promised = file, path, format, encoding, promised
        self._width = 0
        self.count = 0

    def _pack(self, data: Bytes, *, first: bool = False) -> Bytes:
        """Encode and compress one piece. Compressed pieces may follow one another, so threads can share the work."""
        if self._encoding != "utf-8":
            encoder = codecs.getincrementalencoder(self._encoding)("surrogateescape")
            if not first:
                encoder.encode("")  # Spends the byte order mark.
            data = encoder.encode(str(data, "utf-8", "surrogateescape"), final=True)
        if Path(self._path).suffix == ".gz":
            return gzip.compress(data, GZIP_LEVEL, mtime=0)
        return lzma.compress(data, preset=XZ_PRESET) if Path(self._path).suffix == ".xz" else data

    def _header(self, count: int) -> Bytes:
        return self._pack(b"" if self._format == "glove" else b"%d %d\n" % (count, self._width), first=True)

    def _encode(self, block: Embeddings, rows: slice) -> Bytes:
        words, vectors = block.words[rows], block.vectors[rows]
        if not np.isfinite(vectors).all():
            row = int(np.isfinite(vectors).all(axis=1).argmin())
            where = f"row {self.count + rows.start + row} ({quoted(words[row])})"
            raise InputError(f"cannot write {self._path}: {where} holds NaN or infinity")
        joined = "\n".join(words) + "\n"
        if joined.count("\n") != len(words):
            word = next(word for word in words if "\n" in word)
            raise InputError(f"cannot write {self._path}: the word {quoted(word)} holds a line break")
        try:
            return self._pack(text.encode_rows(joined.encode("utf-8", "surrogateescape"), vectors))
        except UnicodeEncodeError as error:
            letter = quoted(error.object[error.start])
            raise InputError(f"cannot write {self._path}: {self._encoding} has no {letter}") from None

    def write(self, block: Embeddings) -> None:
        if not self._width:
            if not 1 <= block.width <= MAX_WIDTH:
                raise InputError(f"cannot write {self._path}: the width must be 1 to {MAX_WIDTH:,}, not {block.width}")
            self._width = block.width
            if self._promised is not None:
                self._file.write(self._header(self._promised))
        if block.width != self._width:
            raise InputError(f"cannot write {self._path}: a block of width {block.width} follows {self._width}")
        step = max(1, BLOCK_BYTES // (9 * self._width))
        pieces = (slice(start, start + step) for start in range(0, len(block), step))
        for piece in map_ahead(lambda rows: self._encode(block, rows), pieces):
            self._file.write(piece)
        self.count += len(block)


@contextmanager
def writer(
    path: StrPath, *, count: int | None = None, format: str = "text", encoding: str = "utf-8"
) -> Iterator[Writer]:
    """Yield an object whose `write(block)` appends `Embeddings` to a file, which appears once the block ends.

    The header holds the true number of rows. Give it as `count` if it is known: otherwise the rows wait in a
    temporary file, and are copied once more.
    """
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    encoding = codec_name(encoding)
    with raw_output(path) as file:
        if count is not None:
            rows = Writer(file, path, format, encoding, count)
            yield rows
        else:
            with tempfile.TemporaryFile(dir=Path(path).parent if file.seekable() and path != "-" else None) as body:
                rows = Writer(body, path, format, encoding, None)
                yield rows
                file.write(rows._header(rows.count))
                body.seek(0)
                shutil.copyfileobj(body, file, BLOCK_BYTES)
        if rows.count == 0:
            raise InputError(f"cannot write {path}: there are no vectors")
        if count not in (None, rows.count):
            raise InputError(f"cannot write {path}: {count} rows were announced, but {rows.count} came")


def save(embeddings: Embeddings, path: StrPath, *, format: str = "text", encoding: str = "utf-8") -> None:
    """Write a table atomically. Text keeps six significant digits; a name ending in .gz or .xz is compressed."""
    with writer(path, count=len(embeddings), format=format, encoding=encoding) as rows:
        rows.write(embeddings)
