"""Stages of a long job that run again only if their settings, inputs or outputs have changed."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from xlfast.errors import FormatError
from xlfast.io import atomic_output
from xlfast.io.inputs import read_json

RECORD_VERSION = 1


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def read_record(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {"version": RECORD_VERSION, "stages": {}}
    try:
        record = read_json(path)
    except ValueError:
        record = None
    stages = record.get("stages") if isinstance(record, dict) and record.get("version") == RECORD_VERSION else None
    if not (isinstance(stages, dict) and all(isinstance(entry, dict) for entry in stages.values())):
        raise FormatError(f"{path}: not a record of stages in version {RECORD_VERSION}; choose another output folder")
    return dict(record)


def _link_or_copy(origin: Path, path: Path) -> None:
    """Outputs are replaced and never rewritten, so two folders can share one."""
    path.unlink(missing_ok=True)
    try:
        path.hardlink_to(origin.resolve())
    except OSError:
        shutil.copyfile(origin, path)


class StageDue(Exception):
    """A stage would have to run, where none may."""


class Stages:
    """Keeps a JSON record of finished stages. Files are compared by content, so a folder may be moved or copied.

    `report(name, ran)` is called after each stage. `donors` are the records of other folders with this layout: a
    stage that one of them has finished alike is taken from there. If `read_only`, a due stage raises `StageDue`.
    """

    def __init__(
        self,
        record: Path,
        report: Callable[[str, bool], object] = lambda name, ran: None,
        *,
        donors: Sequence[Path] = (),
        read_only: bool = False,
    ) -> None:
        self.folder = record.parent
        self._donors = donors
        self._read_only = read_only
        self._path = record
        self._record = read_record(record)
        self._report = report
        self._digests: dict[Path, str] = {}

    def _contents(self, paths: Sequence[Path]) -> list[str | None]:
        for path in paths:
            if path not in self._digests and path.is_file():
                self._digests[path] = _digest(path)
        return [self._digests.get(path) for path in paths]

    def _save(self) -> None:
        with atomic_output(self._path) as file:
            file.write(json.dumps(self._record, indent=2).encode() + b"\n")

    def _recipe(self, inputs: Sequence[Path], settings: Mapping[str, object]) -> dict[str, Any]:
        return {"settings": json.loads(json.dumps(settings)), "inputs": self._contents(inputs)}

    def _adopt(self, donor: Path, name: str, recipe: dict[str, Any], outputs: Sequence[Path]) -> bool:
        """Take a stage's outputs from a donor, if it made them by this recipe and they are still whole."""
        entry = read_record(donor)["stages"].get(name, {})
        theirs = [donor.parent / path.relative_to(self.folder) for path in outputs]
        if entry.get("recipe") != recipe or entry.get("outputs") != self._contents(theirs):
            return False
        for origin, path in zip(theirs, outputs, strict=True):
            _link_or_copy(origin, path)
        return True

    def was_started(self, name: str, inputs: Sequence[Path], settings: Mapping[str, object]) -> bool:
        """Say whether the last attempt at this stage had these inputs and settings."""
        return bool(self._record["stages"].get(name, {}).get("recipe") == self._recipe(inputs, settings))

    def is_due(
        self, name: str, inputs: Sequence[Path], settings: Mapping[str, object], outputs: Sequence[Path]
    ) -> bool:
        done = {"recipe": self._recipe(inputs, settings), "outputs": self._contents(outputs)}
        return bool(self._record["stages"].get(name) != done)

    def run(
        self,
        name: str,
        work: Callable[[], object],
        *,
        inputs: Sequence[Path],
        settings: Mapping[str, object],
        outputs: Sequence[Path],
    ) -> None:
        """Call `work`, unless `outputs` are what it wrote before from the same `inputs` and `settings`."""
        recipe, is_due = self._recipe(inputs, settings), self.is_due(name, inputs, settings, outputs)
        if is_due and self._read_only:
            raise StageDue(name)
        if is_due:
            for folder in {self.folder, *(path.parent for path in outputs)}:
                folder.mkdir(parents=True, exist_ok=True)
            self._record.pop("result", None)
            self._record["stages"][name] = {"recipe": recipe}
            self._save()
            if not any(self._adopt(donor, name, recipe, outputs) for donor in self._donors):
                work()
            for path in outputs:
                self._digests.pop(path, None)
            self._record["stages"][name]["outputs"] = self._contents(outputs)
            self._save()
        self._report(name, is_due)

    def finish(self, result: Mapping[str, object]) -> None:
        """Record what the job made. The record holds a `result` only while all its files belong to one run."""
        if not self._read_only:
            self._record["result"] = result
            self._save()
