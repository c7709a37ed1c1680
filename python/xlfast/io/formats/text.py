"""word2vec text and GloVe: a word and its values on each line, after an optional line `COUNT WIDTH`."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice, takewhile
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast import _vectors
from xlfast.errors import FormatError, InputError
from xlfast.io.formats.table import ACCEPTED, BLOCK_BYTES, Rows, Table, check_width, quoted
from xlfast.io.inputs import MAX_LINE, file_size
from xlfast.io.pipeline import map_ahead

HEADER = re.compile(rb"[ \t]*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
NOTATIONS = ("%.6g", "%.5f", "exact")  # in the order of the extension's Notation

_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_FIELD = re.compile(rb"[^ \t]+")
_SAMPLED_LINES = 16
_USUAL_TAIL = 1 << 16
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103


class _Chunk(NamedTuple):
    """Whole lines, followed by the padding that the parser may read."""

    padded: memoryview
    size: int

    @property
    def text(self) -> memoryview:
        return self.padded[: self.size]


class _LongLine(Exception):
    pass


class _Utf8(io.RawIOBase):
    """Text in another encoding, as UTF-8."""

    def __init__(self, file: BinaryIO, name: str, encoding: str) -> None:
        self._texts = codecs.iterdecode(iter(lambda: file.read(BLOCK_BYTES), b""), encoding, "surrogateescape")
        self._ready = io.BytesIO()
        self._problem = f"{name}: not {encoding} text"

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._ready.readinto(buffer):
            return size
        try:
            self._ready = io.BytesIO(next(self._texts, "").encode("utf-8", "surrogateescape"))
        except UnicodeError as error:
            raise FormatError(f"{self._problem} ({error})") from None
        return self._ready.readinto(buffer)


def _chunks(file: Any, start: bytes) -> Iterator[_Chunk]:
    while True:
        buffer = np.empty(len(start) + BLOCK_BYTES + _USUAL_TAIL + _vectors.TEXT_PADDING, np.uint8).data
        buffer[: len(start)] = start
        size = len(start) + file.readinto(buffer[len(start) : len(start) + BLOCK_BYTES])
        if size == 0:
            return
        tail, start = file.readline(MAX_LINE + 1), b""
        if len(tail) > _USUAL_TAIL:
            buffer = memoryview(b"".join([buffer[:size], tail, bytes(_vectors.TEXT_PADDING)]))
            last_line = bytes(buffer[:size]).rfind(b"\n") + 1
            if size + len(tail) - last_line > MAX_LINE:
                yield _Chunk(buffer, last_line)
                raise _LongLine
        else:
            buffer[size : size + len(tail)] = tail
        yield _Chunk(buffer, size + len(tail))


def value_count(line: bytes) -> int:
    """Count the numbers that end a line, leaving the word one field, or all before a lone tab."""
    line = line.rstrip(b" \t\r\n")
    after_word = line.partition(b"\t") if line.count(b"\t") == 1 else line.replace(b"\t", b" ").partition(b" ")
    values = _FIELD.findall(after_word[2])
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(values)))


def _usual_value_count(text: bytes | memoryview) -> int:
    lines = islice(filter(bytes.strip, io.BytesIO(text)), _SAMPLED_LINES)
    return Counter(map(value_count, lines)).most_common(1)[0][0]


def _fault(line: bytes, width: int) -> str:
    """Say why the parser refused a line."""
    word, *values = _FIELD.findall(line)
    if len(values) < width:
        return f"word {quoted(word)}: expected {width} values, found {len(values)}"
    for value in values[-width:]:
        if not _NUMBER.fullmatch(value):
            hint = "; write decimals with a point" if _NUMBER.fullmatch(value.replace(b",", b".")) else ""
            return f"word {quoted(word)}: expected {width} values, but {quoted(value)} is not a number{hint}"
        if not abs(float(value)) < _FLOAT32_OVERFLOW:
            return f"word {quoted(word)}: the value {quoted(value)} is not a finite float32"
    return f"word {quoted(word)}: a value is out of range"


def _too_long(name: str, line: int) -> FormatError:
    return FormatError(f"{name}, line {line}: longer than the limit of {MAX_LINE:,} bytes; is this a vector file?")


def _blocks(chunks: Iterator[_Chunk], name: str, width: int, line: int) -> Generator[Rows, None, None]:
    def parse(chunk: _Chunk) -> Any:
        return chunk, _vectors.parse_text(chunk.padded, chunk.size, width)

    any_row_fits = False
    with closing(map_ahead(parse, chunks)) as parsed:
        try:
            for chunk, (words, vectors, lines, ambiguous, line_count, bad_line) in parsed:
                any_row_fits |= len(ambiguous) < len(lines)
                if ambiguous and not any_row_fits and (found := _usual_value_count(chunk.text)) > width:
                    raise FormatError(
                        f"{name}, line {line + lines[0]}: the header says {width} values, but the rows have {found}"
                    )
                yield Rows(words, vectors, lines + line, ambiguous)
                line += line_count
                if bad_line is not None:
                    cut = bytes(chunk.text).count(b"\n") == line_count
                    hint = "; the file may be truncated" if cut else ""
                    raise FormatError(f"{name}, line {line}: {_fault(bad_line, width)}{hint}")
        except _LongLine:
            raise _too_long(name, line) from None


def _first_line(file: BinaryIO, name: str) -> tuple[int, bytes]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
        if len(line) > MAX_LINE:
            raise _too_long(name, number)
        if number == 1:
            line = line.removeprefix(codecs.BOM_UTF8)
        if line.strip():
            if not line.endswith(b"\n") and b"\r" in line.rstrip() and b"\0" not in line:
                raise FormatError(f"{name}, line {number}: lines end in CR alone; save the file with LF or CRLF")
            return number, line
    raise FormatError(f"{name}: the file is empty")


def read(file: BinaryIO, name: str, encoding: str) -> Table:
    size = file_size(file) or 0
    if encoding != "utf-8":
        file = io.BufferedReader(_Utf8(file, name, encoding))
    number, line = _first_line(file, name)
    header = HEADER.match(line)
    chunks = _chunks(file, b"" if header else line)
    first = list(islice(chunks, 1))
    sample = bytes(first[0].text) if first else b""
    width = int(header[2]) if header else _usual_value_count(sample or line)
    if not header and width == 0:
        hint = "it looks like UTF-16, so name that encoding" if line[:2] in (b"\xff\xfe", b"\xfe\xff") else None
        raise FormatError(
            f"{name}, line {number}: neither a header (COUNT WIDTH) nor a row (a word and its values); "
            + (hint or f"the accepted formats are {ACCEPTED}")
        )
    check_width(width, f"{name}, line {number}")
    declared = int(header[1]) if header else None
    expected = min(size * (sample.count(b"\n") + 1) // (len(sample) + 1), size // (2 * width))
    blocks = _blocks(chain(first, chunks), name, width, number + bool(header))
    return Table(width, blocks, declared, expected, "line")


def encode_rows(words: bytes, vectors: NDArray[np.float32], numbers: str) -> memoryview:
    if b"\t" in words:
        for word in words.split(b"\n"):
            if not _vectors.is_writable(word):
                raise InputError(f"the word {quoted(word)} would not read back, because of its tab")
    return _vectors.print_text(words, vectors, NOTATIONS.index(numbers))
