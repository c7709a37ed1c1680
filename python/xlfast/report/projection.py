"""One plane for both languages, before and after mapping."""

from collections.abc import Sequence

import numpy as np

from xlfast.dense import Floats, polar
from xlfast.mapping.transform import Transform
from xlfast.normalisation import normalise


def _unmapped(mapped: Floats, transform: Transform) -> Floats:
    """Return the normalised input rows, as far as the map kept them. The input files need not exist any more."""
    rows = mapped if transform.offset is None else mapped - transform.offset
    return rows if transform.matrix is None else rows @ np.linalg.pinv(transform.matrix)


def shared_projection(mapped: Sequence[Floats], transforms: Sequence[Transform]) -> tuple[Floats, Floats]:
    """Return both sides' rows before and after mapping, each (2, pairs, 2), on one pair of principal axes."""
    original = list(map(_unmapped, mapped, transforms))
    width = max(rows.shape[1] for rows in (*original, *mapped))
    x0, z0, x1, z1 = (
        np.pad(normalise(rows, ["unit"]), [(0, 0), (0, width - rows.shape[1])]) for rows in (*original, *mapped)
    )
    # A method may turn both sides. Turning them back together changes no distance, and keeps the target in place.
    back = polar(z1.T @ z0)
    points = np.stack([x0, z0, x1 @ back, z1 @ back])
    points -= points.mean(axis=(0, 1))
    axes = np.linalg.svd(points.reshape(-1, width), full_matrices=False)[2][:2]
    flat = np.pad(points @ axes.T, [(0, 0), (0, 0), (0, 2 - len(axes))])
    return flat[:2], flat[2:]
