"""Saved training state, from which a killed run continues to the result that it would have had."""

import time
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from xlfast import gpu
from xlfast.errors import FormatError, InputError
from xlfast.io.archive import Arrays, read_archive, write_archive

State = dict[str, Any]

_KIND = "xlfast checkpoint"
_VERSION = 1
_LEAST_SECONDS_APART = 2.0
_LARGEST_SHARE_OF_TIME = 0.02


def _is_array(value: object) -> bool:
    return isinstance(value, np.ndarray) or gpu.index_of(value) is not None


class Checkpoints:
    """Named states, each a flat mapping of arrays and JSON values. Without a `path`, nothing is kept.

    `describe()` returns all that the result depends on, under the names that an error should use. It is called
    only if a file is read or written, so a short run never pays for hashing its inputs.
    """

    def __init__(self, path: Path | None = None, describe: Callable[[], Mapping[str, str]] = dict) -> None:
        self._path = path
        self._describe = cache(describe)
        self._states: dict[str, State] = {}
        self._next_write = time.monotonic() + _LEAST_SECONDS_APART
        self.resumed = path is not None and path.exists()
        if path is not None and self.resumed:
            self._read(path)

    def load(self, name: str) -> State | None:
        """Return the state last saved under `name`, by this run or by the one that it continues."""
        return self._states.get(name)

    def save(self, name: str, state: Mapping[str, Any]) -> None:
        """Keep `state`, whose values must not be changed later. It is cheap: the file is written now and then."""
        if self._path is None:
            return
        self._states[name] = dict(state)
        if time.monotonic() >= self._next_write:
            self._write(self._path)

    def _write(self, path: Path) -> None:
        run = dict(self._describe())
        started = time.monotonic()
        arrays: Arrays = {}
        values: dict[str, State] = {}
        for number, (name, state) in enumerate(self._states.items()):
            values[name] = {key: value for key, value in state.items() if not _is_array(value)}
            arrays |= {f"{number}.{key}": np.asarray(value) for key, value in state.items() if key not in values[name]}
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, _KIND, _VERSION, {"run": run, "states": values}, arrays)
        ended = time.monotonic()
        self._next_write = ended + max(_LEAST_SECONDS_APART, (ended - started) / _LARGEST_SHARE_OF_TIME)

    def _read(self, path: Path) -> None:
        remedy = "to start afresh, pass --restart or delete that file"
        try:
            header, arrays = read_archive(path, _KIND, _VERSION)
        except FormatError as error:
            raise FormatError(f"{error}; {remedy}") from None
        then, now = header["run"], self._describe()
        changes = [
            f"{name} (was {then[name]}, now {now[name]})" for name in now if then.get(name, now[name]) != now[name]
        ]
        if changes:
            raise InputError(f"cannot resume the run saved in {path}, as this changed: {', '.join(changes)}; {remedy}")
        self._states = header["states"]
        names = list(self._states)
        for label, array in arrays.items():
            number, _, key = label.partition(".")
            self._states[names[int(number)]][key] = array
