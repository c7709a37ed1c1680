"""Corpora as streams of blocks. A block is whole lines of UTF-8, each ending with one line feed."""

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, atomic_output, input_name, open_input
from xlfast.io.inputs import MAX_LINE, codec_name, file_size
from xlfast.progress import stage

BLOCK_BYTES = 1 << 18
MAX_LINE_BYTES = 1 << 28

Sources = StrPath | Iterable[StrPath]
Blocks = Generator[bytes, None, None]


class _LongLine(Exception):
    pass


def as_paths(sources: Sources) -> list[StrPath]:
    """Return one path, or several, as a list."""
    paths = [sources] if isinstance(sources, str) or not isinstance(sources, Iterable) else list(sources)
    if not paths:
        raise InputError("no text file was given")
    if paths.count("-") > 1:
        raise InputError("standard input can be read only once")
    return paths


def _utf8_chunks(file: BinaryIO, encoding: str, size: int, longest: int) -> Iterator[bytes]:
    """Yield whole lines. One line of more than `longest` bytes raises `_LongLine`, and is never held twice."""
    text = None if encoding == "utf-8" else io.TextIOWrapper(file, encoding, "surrogateescape", newline="\n")

    def read(whole_line: bool) -> bytes:
        if text is None:
            return file.readline(BLOCK_BYTES) if whole_line else file.read(size)
        return (text.readline(BLOCK_BYTES) if whole_line else text.read(size)).encode("utf-8", "surrogatepass")

    try:
        while start := read(False):
            last_line = start.rfind(b"\n") + 1
            pieces, length = [start], len(start) - last_line
            while piece := read(True):
                pieces.append(piece)
                if (length := length + len(piece)) > longest:
                    if last_line:
                        yield start[:last_line]
                    raise _LongLine
                if piece.endswith(b"\n"):
                    break
            chunk = b"".join(pieces)
            del pieces
            yield chunk
    finally:
        if text is not None and not file.closed:
            text.detach()


def _first_fault(chunk: bytes, encoding: str, at_start: bool) -> tuple[int, str] | None:
    """Return the offset and the cause of the first thing in `chunk` that is not lines of text."""
    try:
        chunk.decode()
    except UnicodeDecodeError as error:
        return error.start, f"not {encoding} text; name the file's encoding with --encoding"
    if at_start and b"\0" in chunk.partition(b"\n")[0]:
        return 0, f"not {encoding} text; if it is UTF-16, name that encoding"
    if at_start and b"\r" in chunk.rstrip() and b"\n" not in chunk.rstrip():
        return 0, "the lines end with a carriage return alone; convert them to line feeds"
    return None


def read_blocks(
    path: StrPath, label: str, *, encoding: str = "utf-8", size: int = BLOCK_BYTES, longest: int = MAX_LINE_BYTES
) -> Iterator[bytes]:
    """Yield a text in blocks of about `size` bytes, under a progress bar. Only a line feed ends a line.

    A byte order mark and the CR of a CRLF are dropped, and a last line gets its line feed.
    """
    name, encoding, lines = input_name(path), codec_name(encoding), 0
    with open_input(path) as file, stage(f"{label} {Path(name).name}", total=file_size(file), unit="B") as advance:
        try:
            for chunk in _utf8_chunks(file, encoding, size, longest):
                if fault := _first_fault(chunk, encoding, lines == 0):
                    line = lines + chunk.count(b"\n", 0, fault[0]) + 1
                    raise FormatError(f"{name}, line {line}: {fault[1]}")
                block = chunk.removeprefix(codecs.BOM_UTF8) if lines == 0 else chunk
                if block and not block.endswith(b"\n"):
                    block += b"\n"
                if b"\r" in block:
                    block = re.sub(rb"\r\r?\n", b"\n", block)
                lines += block.count(b"\n")
                yield block
                advance(len(chunk))
        except _LongLine:
            raise FormatError(f"{name}, line {lines + 1}: longer than the limit of {longest >> 20} MiB") from None
        except UnicodeError as error:
            raise FormatError(f"{name}, line {lines + 1} or later: not {encoding} text ({error})") from None


def entry_blocks(path: StrPath) -> Iterator[bytes]:
    """Do as `read_blocks` for a file with an entry on each line, whose lines are short."""
    return read_blocks(path, "reading", longest=MAX_LINE)


def filled_lines(path: StrPath, *, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Yield the number, from 1, and the text of each line that is not blank. It may hold any token of a corpus."""
    lines = chain.from_iterable(map(lines_of, read_blocks(path, "reading", encoding=encoding)))
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip(" \t"))


def split_at_spaces(line: str) -> list[str]:
    """Split at the ASCII space alone: any other blank is part of a token."""
    return list(filter(None, line.split(" ")))


def write_blocks(blocks: Iterable[bytes], path: StrPath) -> None:
    with atomic_output(path) as file:
        file.writelines(blocks)


def lines_of(block: bytes) -> list[str]:
    return block.decode().split("\n")[:-1]


def block_of(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode()
