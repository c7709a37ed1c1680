"""The record of a work folder, which ties its shards to the inputs and settings that made them."""

import json
import shutil
from pathlib import Path
from typing import Any

from xlfast.errors import FormatError, InputError
from xlfast.io import atomic_output
from xlfast.io.inputs import read_json
from xlfast.io.scratch import scratch_folders_in

VERSION = 1
RECORD_FILE = "shards.json"
LOCK_FILE = "shards.lock"
LISTS_PREFIX = "lists-"


def _list_files(folder: Path) -> list[Path]:
    return list(folder.glob(f"{LISTS_PREFIX}*.npz"))


def remove_shards(folder: Path) -> None:
    """Remove our own files, and the folder if it holds nothing else."""
    for unfinished in scratch_folders_in(folder):
        shutil.rmtree(unfinished, ignore_errors=True)
    for path in (*_list_files(folder), folder / RECORD_FILE, folder / LOCK_FILE):
        path.unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()


class Record:
    """Holds the `recipe` of a job, and the shape of the tiles of each sweep that it has begun."""

    def __init__(self, folder: Path, recipe: dict[str, Any]) -> None:
        self._path, self._recipe = folder / RECORD_FILE, recipe
        self.shapes: dict[str, list[int]] = {}
        if not _list_files(folder):
            return
        stored = self._read()
        if changed := [name for name in recipe if stored["recipe"].get(name) != recipe[name]]:
            raise InputError(
                f"{folder} holds the shards of another job, which differs in {' and '.join(changed)}; "
                "delete it, or name another --work folder"
            )
        self.shapes = stored["shapes"]

    def _read(self) -> Any:
        try:
            stored = read_json(self._path)
        except (ValueError, FileNotFoundError):
            stored = None
        if not (isinstance(stored, dict) and stored.get("version") == VERSION and {"recipe", "shapes"} <= set(stored)):
            raise FormatError(f"{self._path}: not a record of shards in version {VERSION}; name another --work folder")
        return stored

    def begin(self, sweep: str, shape: tuple[int, int]) -> None:
        self.shapes[sweep] = list(shape)
        with atomic_output(self._path) as file:
            file.write(json.dumps({"version": VERSION, "recipe": self._recipe, "shapes": self.shapes}).encode())
