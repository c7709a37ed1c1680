"""CSLS as users of torch and flashlib write it for a GPU."""

from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

from xlfast.bench.peers import time_passes
from xlfast.bench.results import Peer
from xlfast.dense import Floats

_BLOCK_SCORES = 1 << 29


def _by_torch(queries: Any, rows: Any, k: int) -> None:
    for block in queries.split(max(1, _BLOCK_SCORES // len(rows))):
        scores = block @ rows.T
        scores.max(dim=1) if k == 1 else scores.topk(k)


def time_csls(x: Floats, y: Floats, k: int, budget: float, device: str) -> Iterator[Peer]:
    """Time each library that can use `device`, with the rows already there."""
    if find_spec("torch") is None:
        return
    import torch

    if not torch.cuda.is_available():
        return

    def timed(name: str, search: Callable[[Any, Any, int], object], precision: torch.dtype, note: str) -> Peer:
        def to_its_end(queries: Any, rows: Any, k: int) -> None:
            search(queries, rows, k)
            torch.cuda.synchronize()

        tables = [torch.from_numpy(side).to(device, precision) for side in (x, y)]
        with torch.cuda.device(device):
            time_passes(to_its_end, tables[0], tables[1], k, budget)  # Each shape is compiled or tuned on first use.
            seconds, how = time_passes(to_its_end, tables[0], tables[1], k, budget)
        return Peer(name, seconds, f"{note}; {how}")

    yield timed("torch", _by_torch, torch.float32, "float32")
    if find_spec("flashlib"):
        from flashlib import flash_knn

        yield timed("flashlib", flash_knn, torch.float16, "float16, so not exact")
    torch.cuda.empty_cache()
