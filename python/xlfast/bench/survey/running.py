"""Runs the cases, and describes what they found."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

from xlfast.backends import thread_count
from xlfast.bench.peers import MUSE_LAUNCHER, time_pass
from xlfast.bench.results import Peer
from xlfast.bench.survey import peer_programs
from xlfast.bench.survey.commands import COMMANDS, Command
from xlfast.bench.survey.data import Data
from xlfast.bench.survey.functions import FUNCTIONS, Call, Function, Sliced
from xlfast.bench.timing import XLFAST, Run, Timed, run
from xlfast.errors import InputError, XlfastError
from xlfast.io.scratch import scratch_folder

_PROGRAM_RUNS, _PROGRAM_SECONDS = 3, 0.6
_CALL_RUNS, _CALL_SECONDS = 25, 0.3
_FAILED_VERDICT = 3  # The work was all done.
_MISSING_EXTRA = re.compile(r'(?:error: )?(.*pip install ".*)')


@dataclass
class Row:
    case: str
    size: str
    seconds: float | None = None
    core_seconds: float | None = None
    peak_bytes: int | None = None
    peers: list[Peer] = field(default_factory=list)
    skipped: str = ""
    failed: str = ""

    @property
    def ratio(self) -> float | None:
        """The fastest peer's time over ours."""
        return min(peer.seconds for peer in self.peers) / self.seconds if self.peers and self.seconds else None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"ratio": self.ratio}

    def __str__(self) -> str:
        start = f"{self.case:38}{self.size:6}"
        if self.seconds is None:
            return f"{start}skipped: {self.skipped}" if self.skipped else f"{start}FAILED: {self.failed}"
        memory = "" if self.peak_bytes is None else f"{self.peak_bytes / 1e6:,.0f} MB"
        peers = [f"{peer.seconds / self.seconds:.2f}x {peer.name}{'*' * bool(peer.note)}" for peer in self.peers]
        notes = ", ".join(peers + [f"FAILED: {self.failed}"] * bool(self.failed))
        return f"{start}{self.seconds:10.5f} s{memory:>10}  {notes}".rstrip()


class _Programs:
    """Runs command lines on one set of data. `given` has the folders or programs of the peers that the user named."""

    def __init__(self, data: Data, given: Mapping[str, Path | None]) -> None:
        self._data, self._given = data, given
        self._finished: dict[tuple[str, str], Run] = {}

    def _field(self, out: Path, found: re.Match[str]) -> str:
        name, data = found[1], self._data
        if name.startswith("@"):
            needed = next(case for case in COMMANDS if case.name == name[1:])
            if ("xlfast", needed.line) not in self._finished:
                self.ours(needed, runs=1)
            return str(data.folder / needed.name / "out")
        return str({"out": out, "width": data.width, "steps": data.toy_lines // 400 + 1}.get(name) or data[name])

    def _time(self, who: str, start: Sequence[object], line: str, folder: Path, runs: int = _PROGRAM_RUNS) -> Run:
        fill = partial(self._field, folder / "out")
        arguments = [re.sub(r"\{(.+?)\}", fill, word) for word in line.split()]
        if who in ("VecMap", "MUSE"):
            arguments[0] = f"{self._given[who]}/{arguments[0]}.py"
        done: list[Run] = []
        while len(done) < runs and sum(each.seconds for each in done) < _PROGRAM_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)  # Or the command would resume.
            folder.mkdir()
            done.append(run(*start, *arguments, statuses=(0, _FAILED_VERDICT), cwd=folder))
        self._finished[who, line] = sorted(done)[(len(done) - 1) // 2]
        return self._finished[who, line]

    def ours(self, case: Command, runs: int = _PROGRAM_RUNS) -> Run:
        return self._time("xlfast", XLFAST, case.line, self._data.folder / case.name, runs)

    def _peer_start(self, name: str) -> Sequence[object] | None:
        if name in self._given:
            starts = {"VecMap": [sys.executable], "MUSE": [sys.executable, "-c", MUSE_LAUNCHER]}
            return starts.get(name, [self._given[name]]) if self._given[name] else None
        if name == "sed":
            return [name] if shutil.which(name) else None
        return (
            [sys.executable, "-m", name if name == "sacrebleu" else peer_programs.__name__] if find_spec(name) else None
        )

    def peers(self, case: Command) -> Iterator[Peer]:
        for name, line in case.peers.items():
            if start := self._peer_start(name):
                done = self._finished.get((name, line)) or self._time(name, start, line, self._data.folder / "peer")
                yield Peer(name, done.seconds, peak_bytes=done.peak_bytes)


def _time_call(call: Call) -> tuple[float, Timed[object]]:
    timed = Timed(call, _CALL_RUNS, _CALL_SECONDS)
    if len(timed.seconds) == 1 and timed.seconds[0] < 1:  # It may have been waiting for imports.
        timed.seconds += Timed(call).seconds
    return median(timed.seconds[1:] or timed.seconds), timed


def _time_slices(work: Sliced) -> tuple[float, bool]:
    work.call(work.items[:2])
    seconds, count = time_pass(work.call, work.items, _CALL_SECONDS / 2, work.least)
    if count < len(work.items):
        return seconds, True
    return min(seconds, _time_call(partial(work.call, work.items))[0]) if seconds < 0.05 else seconds, False


def _function_peers(case: Function, data: Data) -> Iterator[Peer]:
    for name, prepare in case.peers.items():
        if find_spec(name):
            work = prepare(data)
            with threadpool_limits(thread_count()):
                parts = list(map(_time_slices, work)) if isinstance(work, list) else [(_time_call(work)[0], False)]
            note = "scaled from a slice" * any(scaled for _, scaled in parts)
            yield Peer(name, sum(seconds for seconds, _ in parts), note)


def label(case: Command | Function) -> str:
    return case.name if isinstance(case, Command) else f"{case.name}()"


def _measure(case: Command | Function, data: Data, programs: _Programs, with_peers: bool) -> Row:
    row = Row(label(case), data.size)
    try:
        if isinstance(case, Command):
            row.seconds, row.core_seconds, row.peak_bytes, _ = programs.ours(case)
            peers = programs.peers(case)
        else:
            row.seconds, timed = _time_call(case.prepare(data))
            row.core_seconds, row.peak_bytes = timed.core_seconds, timed.peak_bytes
            peers = _function_peers(case, data)
        row.peers.extend(peers if with_peers else ())
    except XlfastError as error:
        if missing := _MISSING_EXTRA.search(str(error).rpartition("error: ")[2]):
            row.skipped = missing[1]
        else:
            row.failed = str(error)
    return row


def select(patterns: Sequence[str]) -> list[Command | Function]:
    """Return the cases whose labels match any of the shell patterns; all for none."""
    cases: list[Command | Function] = [*COMMANDS, *FUNCTIONS]
    for pattern in patterns:
        if not any(fnmatchcase(label(case), pattern) for case in cases):
            raise InputError(f"no case matches {pattern!r}; choose from {', '.join(map(label, cases))}")
    return [case for case in cases if any(fnmatchcase(label(case), pattern) for pattern in patterns or ["*"])]


def survey(
    cases: Sequence[Command | Function],
    size: str,
    *,
    seed: int,
    scale: float,
    given: Mapping[str, Path | None],
    with_peers: bool,
    on_start: Callable[[Data], object],
) -> Iterator[Row]:
    """Yield a row for each case, on fresh data of one size."""
    with scratch_folder() as folder:
        data = Data(folder, size, seed, scale)
        on_start(data)
        programs = _Programs(data, given)
        for case in cases:
            yield _measure(case, data, programs, with_peers)
