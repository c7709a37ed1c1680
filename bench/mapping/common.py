"""Shared by the scripts in this folder."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

XLFAST = (sys.executable, "-m", "xlfast")


class Run(NamedTuple):
    seconds: float
    core_seconds: float
    peak_bytes: int
    output: str


def run(*command: object, cwd: Path | None = None, statuses: tuple[int, ...] = (0,)) -> Run:
    """Run a program to its end, and return its times, its peak memory and all that it printed."""
    with tempfile.TemporaryFile() as printed:
        started = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=printed, stderr=printed, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        output = printed.read().decode(errors="replace")
    if process.returncode not in statuses:
        sys.exit(f"{command} ended with status {process.returncode}:\n{output[-2000:]}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output)


def pair_parser(description: str | None, *, peer: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)

    def path(text: str) -> Path:
        return Path(text).absolute()

    if peer:
        parser.add_argument("peer", type=path, help=f"{peer}'s folder")
    for name in ("source", "target"):
        parser.add_argument(name, type=path, help="a word2vec text file")
    for name in ("train", "test"):
        parser.add_argument(name, type=path, help="a dictionary")
    return parser


def first_words(path: Path, count: int, copy: Path) -> Path:
    """Return a file with the first `count` words of `path`; 0 is all."""
    if not count:
        return path
    with path.open("rb") as file:
        _, width = file.readline().split()
        rows = list(itertools.islice(file, count))
    copy.write_bytes(b"%d %s\n" % (len(rows), width) + b"".join(rows))
    return copy


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")
