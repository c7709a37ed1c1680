"""Dictionary induction: pairing each row with a row of the other side."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast import backends
from xlfast._kernels import MAX_DIM
from xlfast.errors import InputError
from xlfast.search.operands import as_given, count, first_rows, require_rows, require_same_width, returned
from xlfast.search.profiles import similarity_profiles

_DIRECTIONS = {"forward": (True, False), "backward": (False, True), "union": (True, True)}
_SEED_RANGE = 2**64


class Induction(NamedTuple):
    """An induced dictionary.

    `pairs` (p, 2) holds (row of x, row of y): first the choice of each row of x, then that of each row of y, so a
    mutual pair appears twice. `objective` is the mean best dot product, before CSLS and dropout.
    """

    pairs: NDArray[np.int64]
    objective: float


def _directions(direction: str) -> tuple[bool, bool]:
    if direction not in _DIRECTIONS:
        raise InputError(f"direction must be one of {', '.join(_DIRECTIONS)}, not {direction!r}")
    return _DIRECTIONS[direction]


def induce(
    x: ArrayLike,
    y: ArrayLike,
    *,
    keep: float = 1.0,
    seed: int = 0,
    iteration: int = 0,
    neighbourhood: int = 10,
    direction: str = "union",
    device: str = "auto",
) -> Induction:
    """Pair each row of `x` (n, d) and `y` (m, d), which share a space, with its best row of the other side.

    Candidate j scores x_i . y_j - r(y_j) / 2, with r the mean dot product with its `neighbourhood` nearest rows
    (0 turns that off). Each score is kept with probability `keep` and is otherwise 0, as in Artetxe, Labaka and
    Agirre (2018). Rows are used as given. The draws depend only on `seed` and `iteration`.
    """
    engine = backends.engine(device, x, y)
    if not 0 < keep <= 1:
        raise InputError(f"keep must be above 0 and at most 1, not {keep}")
    seed, iteration = count("seed", seed, least=0) % _SEED_RANGE, count("iteration", iteration, least=0) % _SEED_RANGE
    left, right = as_given(engine, "x", x), as_given(engine, "y", y)
    require_same_width(left, right)
    require_rows(x=left, y=right)
    neighbourhood = count("neighbourhood", neighbourhood, least=0, most=max(len(left.rows), len(right.rows)))
    found: Any = engine.induce(left.rows, right.rows, *_directions(direction), neighbourhood, keep, seed, iteration)
    return returned(engine, Induction(*found), x, y)


def similarity_init(
    x: ArrayLike,
    y: ArrayLike,
    *,
    words: int = 4000,
    normalise: Sequence[str] = ("unit", "center", "unit"),
    neighbourhood: int = 10,
    direction: str = "union",
    device: str = "auto",
) -> Induction:
    """Pair rows of two unaligned spaces, of any widths, by the distribution of their similarities.

    The first q = min(n, m, `words`) rows of each side take part (0 means all), as given. Each is described by its
    sorted row of the square root of its side's Gram matrix; `normalise` is applied to those descriptions, which
    are then paired as `induce` does (Artetxe, Labaka and Agirre, 2018). Memory grows with q squared.
    """
    engine = backends.engine(device, x, y)
    directions = _directions(direction)
    limit = count("words", words, least=0) or None
    source, target = first_rows(engine, "x", x, limit), first_rows(engine, "y", y, limit)
    size = min(len(source), len(target))
    if size > MAX_DIM:
        raise InputError(f"the similarity start takes at most {MAX_DIM:,} words, not {size:,}; 4,000 is usual")
    cpu = backends.cpu_engine()
    left, right = as_given(cpu, "x", source[: size or 1]), as_given(cpu, "y", target[: size or 1])
    require_rows(x=left, y=right)
    neighbourhood = count("neighbourhood", neighbourhood, least=0, most=size)
    left_rows, right_rows = (similarity_profiles(engine, side.rows, normalise) for side in (left, right))
    found: Any = engine.induce(left_rows, right_rows, *directions, neighbourhood, profiles=True)
    return returned(engine, Induction(*found), x, y)
