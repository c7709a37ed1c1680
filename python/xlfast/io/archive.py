"""Versioned .npz files of plain arrays and one JSON header. Nothing is pickled."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError
from xlfast.io.inputs import StrPath
from xlfast.io.outputs import atomic_output

Arrays = dict[str, NDArray[Any]]


def write_archive(path: StrPath, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> None:
    labels = {"format": np.array(kind), "version": np.array(version), "header": np.array(json.dumps(header).encode())}
    with atomic_output(path) as file:
        np.savez(file, allow_pickle=False, **labels, **arrays)


def read_archive(path: StrPath, kind: str, version: int) -> tuple[dict[str, Any], Arrays]:
    """Return the header and arrays of a file that `write_archive` wrote with the same `kind` and `version`."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        found_kind, found_version = arrays.pop("format").item(), arrays.pop("version").item()
        header = dict(json.loads(arrays.pop("header").item()))
    except (zipfile.BadZipFile, AttributeError, EOFError, KeyError, TypeError, ValueError):
        raise FormatError(f"{path}: not an {kind} file, or a damaged one") from None
    if found_kind != kind:
        raise FormatError(f"{path}: not an {kind} file")
    if found_version != version:
        raise FormatError(f"{path}: format version {found_version}, but this xlfast reads version {version}")
    return header, arrays
