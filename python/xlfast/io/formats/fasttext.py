"""fastText .bin models, whose character n-grams give any word a vector."""

import mmap
import re
import struct
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from xlfast import _vectors
from xlfast.errors import FormatError
from xlfast.io.embeddings import Embeddings
from xlfast.io.formats.table import Table, block_slices, check_width, joined, table_of
from xlfast.io.inputs import MAX_LINE, StrPath, input_name, map_file, open_input, peek
from xlfast.io.pipeline import map_ahead

MAGIC = struct.pack("<i", 793712314)
VERSION = 12

# Version, width, model, buckets, shortest and longest n-gram, entries, words, pruned n-grams; the rest is skipped.
_HEADER = struct.Struct("<4x ii 24x iiii 12x ii 12x q")
# A word, its count and its type. A run of zeros is no entry.
_ENTRY = re.compile(rb"(?!\0{10})([^\0\n]{0,%d})\0.{9}" % MAX_LINE, re.DOTALL)
_MATRIX = struct.Struct("<?qq")  # quantised, rows, columns
_SUPERVISED = 3


class FastTextModel:
    """A model's `words`, and the vectors of any words. `FastTextModel.load(path)` opens one."""

    def __init__(self, data: mmap.mmap, name: str) -> None:
        damaged = FormatError(f"{name}: the fastText model is truncated or damaged")
        if len(data) < _HEADER.size:
            raise damaged
        version, width, model, buckets, shortest, longest, entries, count, pruned = _HEADER.unpack_from(data)
        if version > VERSION:
            raise FormatError(f"{name}: the fastText model has version {version}, and the newest known is {VERSION}")
        check_width(width, name)
        words, offset = [], _HEADER.size
        for _ in range(entries):
            if not (entry := _ENTRY.match(data, offset)):
                raise damaged
            words.append(entry[1].decode("utf-8", "surrogateescape"))
            offset = entry.end()
        offset += 8 * max(pruned, 0)
        if offset + _MATRIX.size > len(data):
            raise damaged
        quantised, rows, columns = _MATRIX.unpack_from(data, offset)
        if quantised or pruned >= 0:
            raise FormatError(f"{name}: a quantised fastText model (.ftz) cannot be read; use the .bin model")
        self._matrix = memoryview(data)[offset + _MATRIX.size :]
        if version == 11 and model == _SUPERVISED:
            longest = 0
        consistent = 0 <= count <= entries and buckets >= 0 and (rows, columns) == (count + buckets, width)
        if not consistent or 4 * rows * width > len(self._matrix):
            raise damaged
        self._shape = (width, count, buckets, shortest, longest)
        self.words: list[str] = words[:count]
        self.width: int = width

    @classmethod
    def load(cls, path: StrPath) -> "FastTextModel":
        with open_input(path) as file:
            head, file = peek(file, len(MAGIC))
            if head != MAGIC:
                raise FormatError(f"{input_name(path)}: not a fastText .bin model")
            return cls(map_file(file), input_name(path))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def _vectors(self, words: list[str], own_rows: Iterable[int]) -> NDArray[np.float32]:
        return _vectors.ngram_vectors(joined(words), np.fromiter(own_rows, np.int64), self._matrix, *self._shape)

    def embed(self, words: Iterable[str]) -> Embeddings:
        """Return the vectors of any words. One outside the vocabulary is the mean of its n-grams, or zero if none."""
        table = Embeddings(listed := list(words), np.empty((len(listed), self.width), np.float32))
        own_rows = [self._index.get(word, -1) for word in listed]
        parts = list(block_slices(len(listed), 4 * self.width))
        blocks = map_ahead(lambda part: self._vectors(listed[part], own_rows[part]), parts)
        for part, vectors in zip(parts, blocks, strict=True):
            table.vectors[part] = vectors
        return table


def read(data: mmap.mmap, name: str) -> Table:
    model = FastTextModel(data, name)

    def rows(part: slice) -> NDArray[np.float32]:
        return model._vectors(model.words[part], range(part.start, part.stop))

    return replace(table_of(model.words, rows, model.width, name), embed=model.embed)
