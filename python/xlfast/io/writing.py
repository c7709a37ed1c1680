"""Writing a vector table, whole or in blocks."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xlfast.errors import InputError
from xlfast.io.embeddings import Embeddings, unwrapped
from xlfast.io.formats.encoders import ENCODERS, Bytes, Encoder
from xlfast.io.formats.table import BLOCK_BYTES, MAX_WIDTH, block_slices, first_not_finite, joined, quoted
from xlfast.io.formats.text import NOTATIONS
from xlfast.io.inputs import StrPath, codec_name
from xlfast.io.outputs import compressed, raw_output, without_compression_suffix
from xlfast.io.pipeline import map_ahead
from xlfast.io.scratch import scratch_file

_FORMAT_OF_SUFFIX = {".bin": "binary", ".pth": "pth", ".xlf": "xlf"}


class Writer:
    """Takes the blocks of one table, in order. `count` is the number of rows so far."""

    def __init__(self, file: BinaryIO, path: StrPath, encoder: Encoder, announced: int | None) -> None:
        self._file, self._path, self._encoder, self._announced = file, path, encoder, announced
        self.width = 0
        self.count = 0

    def _encode(self, block: Embeddings, part: slice) -> tuple[bytes, Bytes]:
        words, vectors = block.words[part], block.vectors[part]
        if (row := first_not_finite(vectors)) is not None:
            raise InputError(f"row {self.count + part.start + row} ({quoted(words[row])}) holds NaN or infinity")
        text = joined(words)
        return text, compressed(self._encoder.rows(text, vectors), self._path)

    def _write(self, block: Embeddings) -> None:
        if not block:
            return
        if not self.count:
            self._encoder.check_start(block.words[0], block.width)
            if not 1 <= block.width <= MAX_WIDTH:
                raise InputError(f"the width must be 1 to {MAX_WIDTH:,}, not {block.width}")
            self.width = block.width
            if self._announced is not None:
                self._file.write(compressed(self._encoder.header(self._announced, self.width), self._path))
        if block.width != self.width:
            raise InputError(f"a block of width {block.width} follows one of width {self.width}")
        for words, piece in map_ahead(lambda part: self._encode(block, part), block_slices(len(block), 8 * self.width)):
            self._encoder.written(words)
            self._file.write(piece)
        self.count += len(block)

    def write(self, block: Embeddings) -> None:
        try:
            self._write(block)
        except InputError as error:
            raise InputError(f"cannot write {self._path}: {error}") from None
        except UnicodeEncodeError as error:
            letter = quoted(error.object[error.start])
            raise InputError(f"cannot write {self._path}: {self._encoder.encoding} has no {letter}") from None


def _encoder(path: StrPath, format: str | None, encoding: str, numbers: str, language: str) -> Encoder:
    format = format or _FORMAT_OF_SUFFIX.get(without_compression_suffix(path).suffix, "text")
    if format not in ENCODERS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(ENCODERS)}")
    if numbers not in NOTATIONS:
        raise InputError(f"unknown notation {numbers!r}; choose from {', '.join(NOTATIONS)}")
    return ENCODERS[format](codec_name(encoding), numbers, language)


@contextmanager
def writer(
    path: StrPath,
    *,
    count: int | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    numbers: str = "%.6g",
    language: str = "",
) -> Iterator[Writer]:
    """Yield an object whose `write(block)` appends `Embeddings` to a file, which appears once the block ends.

    The options are those of `save`. The header holds the true number of rows. Give it as `count` if it is known:
    otherwise the rows wait in a temporary file, and are copied once more.
    """
    encoder = _encoder(path, format, encoding, numbers, language)
    with raw_output(path) as file:
        if count is not None and not encoder.header_needs_words:
            rows = Writer(file, path, encoder, count)
            yield rows
        else:
            beside_output = Path(file.name).parent if str(getattr(file, "name", "")).endswith(".partial") else None
            with scratch_file(beside_output) as body:
                rows = Writer(body, path, encoder, None)
                yield rows
                file.write(compressed(encoder.header(rows.count, rows.width), path))
                body.seek(0)
                shutil.copyfileobj(body, file, BLOCK_BYTES)
        if rows.count == 0:
            raise InputError(f"cannot write {path}: there are no vectors")
        if count not in (None, rows.count):
            raise InputError(f"cannot write {path}: {count} rows were announced, but {rows.count} came")
        file.write(compressed(encoder.trailer(), path))


def save(
    embeddings: Embeddings,
    path: StrPath,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    numbers: str = "%.6g",
    language: str = "",
) -> None:
    """Write a table atomically; a name ending in .gz, .xz or .bz2 is compressed.

    `format` is "text" (word2vec), "glove", "binary" (word2vec), "pth" (MUSE, which checks `language`) or "xlf"
    (memory-mapped). It defaults to text, unless the name ends in .bin, .pth or .xlf. The `numbers` of a text file are
    "%.6g", "%.5f", or "exact" for the shortest text that reads back bit for bit.
    """
    embeddings = unwrapped(embeddings)
    with writer(
        path, count=len(embeddings), format=format, encoding=encoding, numbers=numbers, language=language
    ) as rows:
        rows.write(embeddings)
