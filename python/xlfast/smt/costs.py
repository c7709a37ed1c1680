"""What a stage costs: CPU time, elapsed time and peak memory, its worker processes included."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from xlfast.corpus.extra import require

_SAMPLING_SECONDS = 0.1
_SAMPLES_A_SEARCH = 10  # Finding the workers reads the whole table of processes.


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:,.0f} s, {self.cpu_seconds:,.0f} CPU s, {self.peak_bytes / 1e9:.1f} GB"


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def measure(work: Callable[[], object]) -> Cost:
    """Call `work`. Resident memory is sampled, as the system keeps only a process's all-time peak."""
    psutil = require("psutil", "smt")
    process, finished, peak = psutil.Process(), threading.Event(), 0

    def sample() -> None:
        nonlocal peak
        workers = []
        for number in count():
            with suppress(psutil.Error):  # A worker may end at any moment.
                if number % _SAMPLES_A_SEARCH == 0:
                    workers = process.children()
                peak = max(peak, sum(member.memory_info().rss for member in [process, *workers] if member.is_running()))
            if finished.wait(_SAMPLING_SECONDS):
                return

    sampler = threading.Thread(target=sample, daemon=True)
    start, cpu_start = time.monotonic(), _cpu_seconds()
    sampler.start()
    try:
        work()
    finally:
        finished.set()
        sampler.join()
    return Cost(round(_cpu_seconds() - cpu_start, 2), round(time.monotonic() - start, 2), peak)
