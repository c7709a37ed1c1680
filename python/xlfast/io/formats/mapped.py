"""Our own table, used where it lies on disk: a header, the float32 rows, then the words, one on each line."""

import mmap
import struct
from collections.abc import Generator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.table import Rows, Table, block_slices, check_width, numbered_rows, split

MAGIC = b"\x93XLFAST\0"
VERSION = 1

_HEADER = struct.Struct("<8sIIQ40x")  # magic, version, width, rows; padded to a cache line


class _MappedEmbeddings(Embeddings):
    """Makes the words' strings, the only real cost of opening a table, when they are first used."""

    def __init__(self, text: NDArray[np.uint8], vectors: NDArray[np.float32]) -> None:
        self._text, self.vectors = text, vectors

    @cached_property
    def words(self) -> list[str]:  # type: ignore[override]
        return split(self._text.tobytes())

    def head(self, count: int | None) -> Embeddings:
        if count is None or count >= len(self) or "words" in vars(self):
            return super().head(count)
        return _MappedEmbeddings(self._text[: _word_starts(self._text)[count]], self.vectors[:count])


def _word_starts(text: NDArray[np.uint8]) -> NDArray[np.intp]:
    return np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1])


def _blocks(
    data: mmap.mmap, text: NDArray[np.uint8], vectors: NDArray[np.float32], name: str
) -> Generator[Rows, None, None]:
    starts = _word_starts(text)
    for part in block_slices(len(vectors), vectors.strides[0]):
        yield numbered_rows(text[starts[part.start] : starts[part.stop]].tobytes(), vectors[part], part.start, name)
        data.madvise(mmap.MADV_DONTNEED)  # Rows already passed would count as this process's memory.


def read(data: mmap.mmap, name: str) -> Table:
    truncated = FormatError(f"{name}: the table is truncated or damaged")
    if len(data) < _HEADER.size:
        raise truncated
    _, version, width, count = _HEADER.unpack_from(data)
    if version != VERSION:
        raise FormatError(f"{name}: the table has version {version}, and this xlfast reads version {VERSION}")
    check_width(width, name)
    end = _HEADER.size + 4 * width * count
    if end >= len(data):
        raise truncated
    text = np.frombuffer(data, np.uint8, offset=end)
    if text[-1] != ord("\n") or np.count_nonzero(text == ord("\n")) != count:
        raise truncated
    vectors = np.frombuffer(data, "<f4", count * width, _HEADER.size).reshape(count, width)
    return Table(width, _blocks(data, text, vectors, name), count, count, mapped=_MappedEmbeddings(text, vectors))


def header(count: int, width: int) -> bytes:
    return _HEADER.pack(MAGIC, VERSION, width, count)
