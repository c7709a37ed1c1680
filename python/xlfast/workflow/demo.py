"""`xlfast demo`: align a generated pair with no dictionary, and mark the result against the known answer."""

import time
from typing import Any

from xlfast.mapping.api import align
from xlfast.search import csls
from xlfast.synthetic import make_pair


def run_demo(words: int, width: int, *, seed: int, device: str) -> dict[str, Any]:
    pair = make_pair(words, width, seed=seed)
    started = time.perf_counter()
    alignment = align(pair.source, pair.target, seed=seed, device=device)
    seconds = time.perf_counter() - started
    forward, _ = csls(alignment.source.vectors, alignment.target.vectors, device=device)
    accuracy = float((forward.indices[:, 0] == pair.answer).mean())
    return {
        "words": words,
        "width": width,
        "accuracy": accuracy,
        "seconds": seconds,
        "device": alignment.report["device"],
    }
