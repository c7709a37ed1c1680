"""Versioned files of plain arrays that are used where they lie, through a memory map.

A file is a line with its kind and version, the arrays (each aligned to 64 bytes), a JSON directory, and then the
directory's offset (8 bytes) and the CRC-32 of all that comes before (4 bytes).
"""

import json
import math
import mmap
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from xlfast._decoder import BadInput
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, input_name
from xlfast.io.archive import Arrays
from xlfast.io.inputs import file_size
from xlfast.io.outputs import raw_output

ALIGNMENT = 64
_CHUNK_ROWS = 1 << 18
_CHUNK_BYTES = 1 << 18
_OFFSET = struct.Struct("<Q")
_CHECKSUM = struct.Struct("<I")


@dataclass(frozen=True)
class Rows:
    """Stands for `array[order]`, which is written without ever being whole in memory."""

    array: NDArray[Any]
    order: NDArray[np.uint32]


@dataclass(frozen=True)
class MappedFormat:
    kind: str
    version: int
    types: Mapping[str, str]  # The NumPy type of each array that a file may hold.

    def write(self, path: StrPath, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any] | Rows]) -> None:
        if path == "-" or (Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir()):
            raise InputError(f"{path}: an {self.kind} is mapped into memory, so it must go to a plain file")
        with raw_output(path) as file:
            checksum = 0
            for piece in self._pieces(file, header, arrays):
                checksum = zlib.crc32(piece, checksum)
                file.write(piece)
            file.write(_CHECKSUM.pack(checksum))

    def _pieces(
        self, file: BinaryIO, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any] | Rows]
    ) -> Iterator[bytes | memoryview]:
        yield f"{self.kind} {self.version}\n".encode()
        places = {}
        for name, rows in arrays.items():
            yield bytes(-file.tell() % ALIGNMENT)
            shape = (len(rows.order), *rows.array.shape[1:]) if isinstance(rows, Rows) else rows.shape
            places[name] = {"offset": file.tell(), "shape": shape}
            for start in range(0, shape[0], _CHUNK_ROWS):
                part = slice(start, start + _CHUNK_ROWS)
                chunk = rows.array.take(rows.order[part], axis=0) if isinstance(rows, Rows) else rows[part]
                yield np.ascontiguousarray(chunk, self.types[name]).data
        yield json.dumps({"header": header, "arrays": places}).encode() + _OFFSET.pack(file.tell())

    @contextmanager
    def open(self, path: StrPath) -> Iterator[tuple[dict[str, Any], Arrays]]:
        """Yield the header and the read-only arrays. If the block cannot use them, the file is reported as damaged."""
        with Path(path).open("rb") as file:
            kind, _, version = file.readline(ALIGNMENT).decode(errors="replace").strip().rpartition(" ")
            size = file_size(file)
            if kind != self.kind or size is None:
                raise FormatError(f"{path}: not an {self.kind} file")
            if version != str(self.version):
                raise FormatError(f"{path}: format version {version}, but this xlfast reads version {self.version}")
            if not _has_right_checksum(file, size):
                raise FormatError(f"{path}: this {self.kind} is damaged or truncated (wrong checksum); build it again")
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        try:
            end = size - _CHECKSUM.size - _OFFSET.size
            directory = json.loads(memory[_OFFSET.unpack_from(memory, end)[0] : end])
            arrays = {name: self._view(memory, name, **place) for name, place in directory["arrays"].items()}
            yield directory["header"], arrays
        except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise FormatError(f"{path}: this {self.kind} is damaged ({error}); build it again") from None

    def _view(self, memory: mmap.mmap, name: str, offset: int, shape: list[int]) -> NDArray[Any]:
        if offset % ALIGNMENT:
            raise ValueError(f"{name} is not aligned")
        return np.frombuffer(memory, self.types[name], math.prod(shape), offset).reshape(shape)


def _has_right_checksum(file: BinaryIO, size: int) -> bool:
    """Read the file, not the map, so that the process holds only the pages that it goes on to use."""
    file.seek(0)
    checksum = 0
    for left in range(size - _CHECKSUM.size, 0, -_CHUNK_BYTES):
        checksum = zlib.crc32(file.read(min(left, _CHUNK_BYTES)), checksum)
    return file.read() == _CHECKSUM.pack(checksum)


@contextmanager
def blamed_on(path: StrPath) -> Iterator[None]:
    """Add the file's name to a complaint of the native code."""
    try:
        yield
    except BadInput as error:
        raise FormatError(f"{input_name(path)}, {error}") from None
