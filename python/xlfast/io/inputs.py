"""Opening input: files, pipes and standard input, compressed or not."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import mmap
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from xlfast.errors import FormatError, InputError
from xlfast.io.scratch import StrPath as StrPath
from xlfast.io.scratch import scratch_file

MAX_LINE = 1 << 22
MAX_WHOLE_FILE = 1 << 27
# What an undecodable byte becomes.
BAD_BYTE = re.compile("[\udc80-\udcff]")

_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
}


class _Rejoined(io.RawIOBase):
    """The bytes already taken from a stream, and then the rest of it."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto1(buffer))


class _Decompressed(_Rejoined):
    def __init__(self, name: str, decompressor: Any) -> None:
        super().__init__(b"", decompressor)
        self._name = name

    def readinto(self, buffer: Any) -> int:
        try:
            return super().readinto(buffer)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise FormatError(f"{self._name}: the compressed data is damaged or truncated ({error})") from None


def input_name(path: StrPath) -> str:
    """Return what messages call this input."""
    return "standard input" if path == "-" else os.fspath(path)


def peek(file: BinaryIO, size: int) -> tuple[bytes, BinaryIO]:
    """Return the next `size` bytes (fewer only at the end), and a stream that still starts with them."""
    head = file.read(size)
    if file.seekable():
        file.seek(-len(head), os.SEEK_CUR)
        return head, file
    return head, io.BufferedReader(_Rejoined(head, file), 1 << 16)


def file_size(file: BinaryIO) -> int | None:
    """Return the size of a plain file on disk, and None for any other stream."""
    if not file.seekable():
        return None
    try:
        status = os.fstat(file.fileno())
    except io.UnsupportedOperation:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def map_file(file: BinaryIO) -> mmap.mmap:
    """Map the rest of a stream into memory, through a temporary file if need be. Changes stay in memory."""
    if file_size(file) is not None and file.tell() == 0:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    with scratch_file() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        return map_file(copy)


@contextmanager
def open_input(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file or pipe, or standard input for "-", as bytes. Gzip, xz and bzip2 are told by content and undone."""
    with ExitStack() as stack:
        head, file = peek(sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb")), 10)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, head):
                file = io.BufferedReader(
                    _Decompressed(input_name(path), stack.enter_context(decompress(file))), 1 << 16
                )
        yield file


def read_whole(path: StrPath) -> bytearray:
    """Return the bytes of a file that is parsed in one piece."""
    data = bytearray()
    with open_input(path) as file:
        while piece := file.read(1 << 20):
            data += piece
            if len(data) > MAX_WHOLE_FILE:
                raise FormatError(f"{input_name(path)}: larger than the limit of {MAX_WHOLE_FILE >> 20} MiB")
    return data


def read_json(path: StrPath) -> Any:
    data = read_whole(path)
    try:
        return json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{input_name(path)}: truncated or damaged, as it is not JSON ({error})") from None


def codec_name(encoding: str) -> str:
    """Return Python's own name for a text encoding."""
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    return codecs.lookup(encoding).name


def read_lines(path: StrPath, *, encoding: str = "utf-8", cr_ends_line: bool = False) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text without a BOM or line end.

    Undecodable bytes become lone surrogates, as in the words of a vector file, so the two still match.
    """
    name, number = input_name(path), 0
    with open_input(path) as file:
        text = io.TextIOWrapper(file, codec_name(encoding), "surrogateescape", newline=None if cr_ends_line else "\n")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise FormatError(f"{name}, line {number}: longer than the limit of {MAX_LINE:,} characters")
                if "\0" in line:
                    raise FormatError(
                        f"{name}, line {number}: not {encoding} text; if it is UTF-16, name that encoding"
                    )
                yield number, (line.removeprefix("\ufeff") if number == 1 else line).rstrip("\r\n")
        except UnicodeError as error:
            raise FormatError(f"{name}, line {number + 1} or later: not {encoding} text ({error})") from None
        finally:
            text.detach()
