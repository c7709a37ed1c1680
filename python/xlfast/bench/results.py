"""What a benchmark found, as text and as plain values."""

import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from xlfast import __version__, backends, gpu
from xlfast._kernels import Engine as CpuEngine


@dataclass(frozen=True)
class Peer:
    name: str
    seconds: float
    note: str = ""
    """How the figure was got, if not by running the whole job."""
    peak_bytes: int | None = None


@dataclass(frozen=True)
class Result:
    work: str
    runs: list[float]
    """Our seconds in each run."""
    peak_bytes: int | None
    checked: int
    wrong: int
    """How many of the `checked` answers disagree with the reference."""
    peers: list[Peer] = field(default_factory=list)
    share_of_peak: float | None = None
    """One int8 product's operations a second, over those of the micro-kernel's bare inner loop."""
    note: str = ""

    @property
    def seconds(self) -> float:
        return median(self.runs)

    def as_dict(self) -> dict[str, Any]:
        peers = [asdict(peer) | {"ratio": peer.seconds / self.seconds} for peer in self.peers]
        return asdict(self) | {"seconds": self.seconds, "peers": peers}

    def lines(self) -> list[str]:
        facts = [f"median of {len(self.runs)}, {min(self.runs):.3g} to {max(self.runs):.3g}"] * (len(self.runs) > 1)
        if self.peak_bytes is not None:
            facts.append(f"peak memory {self.peak_bytes / 1e6:,.0f} MB")
        if self.share_of_peak is not None:
            facts.append(f"{self.share_of_peak:.0%} of the int8 peak")
        facts.append(f"{self.wrong} of {self.checked:,} wrong")
        lines = [
            self.work,
            f"  {'xlfast':8}{self.seconds:10.4f} s{'':10}{'; '.join(filter(None, [*facts, self.note]))}",
        ]
        for peer in self.peers:
            lines.append(
                f"  {peer.name:8}{peer.seconds:10.4f} s{peer.seconds / self.seconds:7.1f}x  {peer.note}".rstrip()
            )
        return lines


def describe_machine(device: str = "cpu") -> dict[str, Any]:
    details = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", details.read_text()) if details.exists() else []
    facts = {
        "xlfast": __version__,
        "cpu": names[0] if names else platform.machine(),
        "kernel": backends.kernel_name(),
        "threads": backends.thread_count(),
    }
    engine = backends.engine(device)
    if not isinstance(engine, CpuEngine):
        facts |= {"gpu": gpu.devices()[int(device.partition(":")[2])].name, "sweep": engine.kernel}
    return facts
