"""Versioned .npz files of plain arrays and one JSON header. Nothing is pickled."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError
from xlfast.io.inputs import StrPath
from xlfast.io.npy import stored_size
from xlfast.io.outputs import atomic_output

Arrays = dict[str, NDArray[Any]]

_LARGEST_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


def write_archive(path: StrPath, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> None:
    labels = {"format": np.array(kind), "version": np.array(version), "header": np.array(json.dumps(header).encode())}
    # Before NumPy 2.2, savez cannot refuse to pickle, and stores `allow_pickle` as one more array.
    with atomic_output(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in (labels | arrays).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asanyarray(array), allow_pickle=False)


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, archive_size: int) -> NDArray[Any]:
    """Read an array, once it is known that the file is large enough to hold it."""
    with archive.open(member) as file:
        fits = stored_size(file) == member.file_size <= _LARGEST_EXPANSION[member.compress_type] * archive_size
        # The directory has no checksum, and a damaged length there turns the next members into a comment.
        if not fits or member.comment:
            raise ValueError
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def read_archive(path: StrPath, kind: str, version: int) -> tuple[dict[str, Any], Arrays]:
    """Return the header and arrays of a file that `write_archive` wrote with the same `kind` and `version`."""
    with Path(path).open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        try:
            with zipfile.ZipFile(file) as archive:
                arrays = {
                    member.filename.removesuffix(".npy"): _member(archive, member, size)
                    for member in archive.infolist()
                }
            arrays.pop("allow_pickle", None)  # 0.1.0 stored it under NumPy 2.0 and 2.1.
            found_kind, found_version = arrays.pop("format").item(), arrays.pop("version").item()
            header = dict(json.loads(arrays.pop("header").item()))
        except MemoryError:
            raise
        except Exception:  # A damaged archive can raise nearly anything.
            raise FormatError(f"{path}: not an {kind} file, or a damaged one") from None
    if found_kind != kind:
        raise FormatError(f"{path}: not an {kind} file")
    if found_version != version:
        raise FormatError(f"{path}: format version {found_version}, but this xlfast reads version {version}")
    return header, arrays
