"""Times and peak memory of calls and of programs."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from xlfast.errors import XlfastError

T = TypeVar("T")

XLFAST = (sys.executable, "-m", "xlfast")

_ENOUGH_SECONDS = 10
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Timed(Generic[T]):
    """The result of `call()`, its time in each of up to `repeats` runs, and the memory that the first run added."""

    def __init__(self, call: Callable[[], T], repeats: int = 1) -> None:
        self.seconds: list[float] = []
        before = _reset_peak_memory()
        self.result = self._run(call)
        self.peak_bytes = None if before is None else _status_bytes("VmHWM") - before
        while len(self.seconds) < repeats and sum(self.seconds) < _ENOUGH_SECONDS:
            self._run(call)

    def _run(self, call: Callable[[], T]) -> T:
        started = time.perf_counter()
        result = call()
        self.seconds.append(time.perf_counter() - started)
        return result


def _status_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _reset_peak_memory() -> int | None:
    """Return the memory in use, from which the peak now counts; None where Linux's files for this are absent."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
        return _status_bytes("VmRSS")
    return None


class Run(NamedTuple):
    seconds: float
    core_seconds: float
    peak_bytes: int
    output: str


def run(*command: object, cwd: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Run:
    """Run a program to its end, and return its times, its peak memory and all that it printed."""
    arguments = [str(part) for part in command]
    _reset_peak_memory()  # A child's peak starts from its parent's.
    with tempfile.TemporaryFile() as printed:
        started = time.perf_counter()
        process = subprocess.Popen(arguments, stdout=printed, stderr=printed, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read().decode(errors="replace")
    if process.returncode not in statuses:
        raise XlfastError(f"{' '.join(arguments)} ended with status {process.returncode}: {output[-2000:].strip()}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT, output)
