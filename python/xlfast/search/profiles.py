"""Similarity profiles: the sorted rows of the square root of a table's Gram matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xlfast import dense, normalisation
from xlfast._kernels import Engine as CpuEngine
from xlfast.backends import Engine
from xlfast.search.operands import Float32

# Whether a step works along rows, and whether it centres or scales.
_GPU_STEPS = {"unit": (True, False), "center": (False, True), "unitdim": (False, False), "centeremb": (True, True)}


def similarity_profiles(engine: Engine, rows: Float32, steps: Sequence[str]) -> Any:
    """Return the profiles (q, q) of `rows` (q, d) after the normalisation `steps`: on the engine's GPU, if they fit."""
    half = _half_of_root(rows)
    if isinstance(engine, CpuEngine) or not engine.has_room(4 * len(rows) ** 2):
        return normalisation.normalise(_sorted_products(half), steps)
    profiles = engine.multiply(engine.upload(half), engine.upload(np.ascontiguousarray(half.T)))
    engine.sort_rows(profiles)
    for step in normalisation.checked_steps(steps):
        if step != "none":
            engine.normalise(profiles, *_GPU_STEPS[step])
    return profiles


def _half_of_root(rows: Float32) -> Float32:
    """Return U sqrt(S) for rows = U S Vt, whose product with its transpose is that square root. It needs float64."""
    wide = rows.astype(np.float64)
    with dense.serial_blas():
        squares, axes = np.linalg.eigh(dense.cross_product(wide, wide))
    present = squares > squares[-1] * 1e-14
    if not present.any():
        return np.zeros((len(rows), 1), np.float32)
    return dense.matmul(wide, axes[:, present] / squares[present] ** 0.25).astype(np.float32)


def _sorted_products(half: Float32) -> Float32:
    profiles = np.empty((len(half), len(half)), np.float32)

    def fill(block: slice) -> None:
        np.matmul(half[block], half.T, out=profiles[block])
        profiles[block].sort(axis=1)

    dense.for_blocks(fill, len(half), block_rows=250)
    return profiles
