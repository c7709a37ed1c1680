"""Matrices that are read a block at a time, from an array or from a file."""

import hashlib
import mmap
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath
from xlfast.io.npy import stored_size
from xlfast.search.operands import count, matrix

MatrixSource = StrPath | ArrayLike
Numbers = NDArray[np.int64]

CHUNK_BYTES = 1 << 20
# In a map that is stored by columns, reading one value of each brings in many pages of each.
_SCATTERED_COLUMNS = 8


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


class Matrix(ABC):
    """Some of the rows of a source, in some order."""

    def __init__(self, name: str, source: NDArray[Any]) -> None:
        self.name, self.dtype = name, source.dtype
        self.width: int = source.shape[1]
        self.row_bytes: int = self.width * source.itemsize
        self._rows: range | Numbers = range(len(source))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, chosen: slice | Numbers) -> "Matrix":
        part = copy(self)
        if isinstance(chosen, slice):
            part._rows = self._rows[chosen]
        else:
            part._rows = self._rows.start + chosen if isinstance(self._rows, range) else self._rows[chosen]
        return part

    def source_row(self, row: int) -> int:
        return int(self._rows[row])

    @abstractmethod
    def read(self) -> NDArray[Any]:
        """Return the rows, in their own number type."""

    @abstractmethod
    def portable(self) -> "Matrix":
        """Return the same rows in a form that is cheap to send to another process."""

    def require_unchanged(self) -> None:  # noqa: B027 (only a file can tell)
        """Raise an error if the source is known to have changed since it was opened."""

    def chunks(self) -> list[slice]:
        return slices(len(self), 1 + CHUNK_BYTES // self.row_bytes)

    def digest(self) -> str:
        digest = hashlib.sha256(f"{self.dtype.str} {self.width}".encode())
        for chunk in self.chunks():
            digest.update(np.ascontiguousarray(self[chunk].read()).data)
        return digest.hexdigest()

    def _spans(self, window: int | None = None) -> Iterator[slice]:
        """Cut the rows into runs that are consecutive in the source or, given a `window`, lie in one of that length."""
        rows = np.arange(self._rows.start, self._rows.stop) if isinstance(self._rows, range) else self._rows
        breaks = np.flatnonzero(np.diff(rows // window) if window else np.diff(rows) - 1) + 1
        return starmap(slice, pairwise([0, *breaks, len(self)] if len(self) else []))

    def _taken(self, array: NDArray[Any]) -> NDArray[Any]:
        rows = self._rows
        return array[rows.start : rows.stop] if isinstance(rows, range) else array[rows]

    def _read_array(self, array: NDArray[Any]) -> NDArray[Any]:
        if (mapping := _shared_mapping(array)) is None:
            return self._taken(array)
        row_step, column_step = map(abs, array.strides)
        at_once = _SCATTERED_COLUMNS if column_step > row_step else self.width
        block = np.empty((len(self), self.width), self.dtype)
        for span in self._spans(1 + CHUNK_BYTES // max(row_step, at_once * array.itemsize)):
            for columns in slices(self.width, at_once):
                block[span, columns] = self[span]._taken(array[:, columns])
                mapping.madvise(mmap.MADV_DONTNEED)  # Pages that were read would count as this process's memory.
        return block


def _shared_mapping(array: NDArray[Any]) -> mmap.mmap | None:
    """Return the mapping behind `array`, if its pages can be dropped without losing a change."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.base if isinstance(array.base, mmap.mmap) and getattr(array, "mode", "c") != "c" else None


class ArrayMatrix(Matrix):
    def __init__(self, name: str, array: NDArray[Any]) -> None:
        super().__init__(name, array)
        self._array = array

    def read(self) -> NDArray[Any]:
        return self._read_array(self._array)

    def portable(self) -> Matrix:
        return _Excerpt(self)


class _Excerpt(ArrayMatrix):
    """Holds only its own rows, and remembers their numbers for messages."""

    def __init__(self, part: ArrayMatrix) -> None:
        super().__init__(part.name, np.ascontiguousarray(part.read()))
        self._source_rows = part._rows

    def source_row(self, row: int) -> int:
        return int(self._source_rows[row])


class FileMatrix(Matrix):
    def __init__(self, path: StrPath, mapped: NDArray[Any], offset: int) -> None:
        super().__init__(os.fspath(path), mapped)
        self._path, self._offset = Path(path).absolute(), offset
        self._shape, self._by_columns = mapped.shape, mapped.flags.fnc
        self._size, self._modified = self._stamp()

    def _stamp(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def read(self) -> NDArray[Any]:
        self._require_same_size()
        if self._by_columns:
            return self._read_array(np.memmap(self._path, self.dtype, "r", self._offset, self._shape, "F"))
        block = np.empty((len(self), self.width), self.dtype)
        with self._path.open("rb") as file:
            for span in self._spans():
                file.seek(self._offset + self.source_row(span.start) * self.row_bytes)
                file.readinto(block[span].view(np.uint8).data)
        self._require_same_size()
        return block

    def _require_same_size(self) -> None:
        """A worker's copy of the file may have its own time, so it compares only sizes."""
        if self._stamp()[0] != self._size:
            raise InputError(f"{self.name} no longer has the size that it had when the job began")

    def portable(self) -> Matrix:
        return self

    def require_unchanged(self) -> None:
        if self._stamp() != (self._size, self._modified):
            raise InputError(f"{self.name} changed while it was being searched")


def _open_npy(path: StrPath, dim: int | None) -> Matrix:
    try:
        with Path(path).open("rb") as file:
            if (size := stored_size(file)) > os.fstat(file.fileno()).st_size:
                raise ValueError(f"its header needs {size:,} bytes")
        mapped = np.load(path, mmap_mode="r")
    except (ValueError, EOFError, OverflowError) as error:
        raise FormatError(f"{path}: not a whole .npy file of numbers ({error})") from None
    array = matrix(os.fspath(path), mapped)
    if dim not in (None, array.shape[1]):
        raise InputError(f"{path} has rows of width {array.shape[1]}, but the width was given as {dim}")
    return FileMatrix(path, array, mapped.offset)


def _open_raw(path: StrPath, dim: int | None, fp16: bool) -> Matrix:
    if dim is None:
        raise InputError(f"{path} is not a .npy file; if it holds raw vectors, give their width with --dim")
    dtype, size = np.dtype("<f2" if fp16 else "<f4"), Path(path).stat().st_size
    rows, rest = divmod(size, count("dim", dim) * dtype.itemsize)
    if rest:
        raise FormatError(
            f"{path}: its {size:,} bytes are no whole number of {dtype.name} vectors of width {dim}; "
            "check --dim and --fp16, and that the file is neither compressed nor truncated"
        )
    return FileMatrix(path, matrix(os.fspath(path), np.broadcast_to(dtype.type(0), (rows, dim))), 0)


def is_npy(path: StrPath) -> bool:
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path} must be a plain file, because it is read more than once")
    with Path(path).open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX)) == np.lib.format.MAGIC_PREFIX


def open_matrix(name: str, source: MatrixSource, *, dim: int | None = None, fp16: bool = False) -> Matrix:
    """Open an array, a .npy file, or a file of raw float32 (or `fp16`) rows of width `dim`. No row is read."""
    if not isinstance(source, str | os.PathLike):
        return ArrayMatrix(name, matrix(name, source))
    return _open_npy(source, dim) if is_npy(source) else _open_raw(source, dim, fp16)
