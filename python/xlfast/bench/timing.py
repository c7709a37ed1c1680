"""Times and peak memory of calls and of programs."""

import ctypes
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

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# A child's peak memory starts from its parent's, so programs start from this small one.
_LAUNCHER = """
import os, sys, time
report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
figures = time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss
os.write(int(report), " ".join(map(str, figures)).encode())
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timed(Generic[T]):
    """The result of `call()`, its time in each run, and the CPU time and added memory of the first.

    The runs stop at `repeats`, or after `enough` seconds.
    """

    def __init__(self, call: Callable[[], T], repeats: int = 1, enough: float = 10) -> None:
        self.seconds: list[float] = []
        before, started = _reset_peak_memory(), time.process_time()
        self.result = self._run(call)
        self.core_seconds = time.process_time() - started
        self.peak_bytes = None if before is None else _status_bytes("VmHWM") - before
        while len(self.seconds) < repeats and sum(self.seconds) < enough:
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
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)  # Or a call could reuse freed memory unseen.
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
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as report:
        launcher = [sys.executable, "-IS", "-c", _LAUNCHER, str(report.fileno()), *arguments]
        status = subprocess.call(launcher, stdout=printed, stderr=printed, cwd=cwd, pass_fds=[report.fileno()])
        printed.seek(0)
        report.seek(0)
        output, figures = printed.read().decode(errors="replace"), report.read().split()
    if status not in statuses or not figures:
        raise XlfastError(f"{' '.join(arguments)} ended with status {status}: {output[-2000:].strip()}")
    return Run(float(figures[0]), float(figures[1]), int(figures[2]) * _RSS_UNIT, output)
