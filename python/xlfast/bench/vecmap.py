"""Runs VecMap from its own folder, as a program."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

from xlfast.errors import XlfastError


def command(folder: Path, script: str, *arguments: object) -> list[str]:
    return [sys.executable, str(folder / f"{script}.py"), *map(str, arguments)]


def iteration(folder: Path, tables: list[Path], *flags: object, number: int = 1) -> tuple[float, float]:
    """Return the seconds before one of VecMap's self-learning iterations, and those that it reports for that one."""
    arguments = command(folder, "map_embeddings", *tables, os.devnull, os.devnull, *flags, "--verbose")
    started = time.perf_counter()
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        assert process.stderr is not None
        line = ""
        try:
            for line in process.stderr:
                if found := re.match(rf"ITERATION {number} \(([\d.]+)s\)", line):
                    return time.perf_counter() - started - float(found[1]), float(found[1])
        finally:
            process.kill()
    raise XlfastError(f"VecMap ended before iteration {number}: {line.strip()}")
