"""word2vec binary: a line `COUNT WIDTH`, then each word, a space, its float32 values and maybe a newline."""

import codecs
import re
from collections.abc import Generator
from itertools import chain, repeat
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError, InputError
from xlfast.io.formats.table import BLOCK_BYTES, Rows, Table, check_width, numbered_rows, quoted
from xlfast.io.formats.text import HEADER, value_count
from xlfast.io.inputs import MAX_LINE, file_size

_NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff]")


def is_binary(head: bytes) -> bool:
    """Tell from a file's start: after the header, no line is a row of numbers, and what follows a word is not text."""
    if not (header := HEADER.match(head)):
        return False
    body, width = head[header.end() :], int(header[2])
    if any(value_count(line) >= min(width, 2) for line in body.split(b"\n")):
        return False
    return bool(_NOT_TEXT.search(codecs.utf_8_decode(body.partition(b" ")[2], "surrogateescape")[0]))


def _blocks(file: BinaryIO, name: str, width: int, encoding: str) -> Generator[Rows, None, None]:
    row_or_rest = re.compile(rb"\n*([^ \n]*) (.{%d})|(.+)" % (4 * width), re.DOTALL)
    rest, count = b"", 0
    while len(rest) <= MAX_LINE and (data := file.read(BLOCK_BYTES)):
        rows = row_or_rest.findall(rest + data)
        rest = rows.pop()[2] if rows[-1][2] else b""
        words = b"".join([row[0] + b"\n" for row in rows])
        if encoding != "utf-8":
            words = words.decode(encoding, "surrogateescape").encode("utf-8", "surrogateescape")
        vectors = np.frombuffer(b"".join([row[1] for row in rows]), "<f4").reshape(-1, width)
        yield numbered_rows(words, vectors, count, name)
        count += len(rows)
    if rest.strip():
        raise FormatError(
            f"{name}, row {count + 1}: expected a word, a space and {width} binary values; "
            "the file may be truncated, or its header wrong"
        )


def check_encoding(encoding: str) -> None:
    if " \n".encode(encoding) != b" \n":
        raise InputError(f"the words of a word2vec binary file cannot be in {encoding}")


def read(file: BinaryIO, name: str, encoding: str) -> Table:
    check_encoding(encoding)
    count, width = map(int, file.readline().split())
    check_width(width, f"{name}, line 1")
    return Table(width, _blocks(file, name, width, encoding), count, (file_size(file) or 0) // (4 * width))


def encode_rows(words: bytes, vectors: NDArray[np.float32], encoding: str) -> bytes:
    if b" " in words:
        word = next(word for word in words.split(b"\n") if b" " in word)
        raise InputError(f"the word {quoted(word)} holds a space, which word2vec binary cannot store")
    encoded = words.decode("utf-8", "surrogateescape").encode(encoding, "surrogateescape").split(b"\n")
    values = np.ascontiguousarray(vectors).view(f"V{4 * vectors.shape[1]}").ravel().tolist()
    return b"".join(chain.from_iterable(zip(encoded, repeat(b" "), values, repeat(b"\n"), strict=False)))
