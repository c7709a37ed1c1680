"""Exact nearest neighbours, by dot product and by CSLS."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast import backends
from xlfast._kernels import Engine as CpuEngine
from xlfast.backends import Engine
from xlfast.errors import InputError
from xlfast.search.operands import (
    Float32,
    Operand,
    as_given,
    as_unit,
    bias_for,
    count,
    on_host,
    placed,
    require_rows,
    require_same_width,
    returned,
)


class Neighbours(NamedTuple):
    """Each query's best candidates, best first; both arrays have shape (queries, k)."""

    scores: Float32
    indices: NDArray[np.int64]


def _nothing(queries: Operand, candidates: Operand, k: int) -> Neighbours:
    shape = (len(queries.rows), min(k, len(candidates.rows)))
    return Neighbours(np.empty(shape, np.float32), np.empty(shape, np.int64))


def _search(
    engine: Engine, x: Operand, y: Operand, k: int, *, backward_k: int = 0, bias: Float32 | None = None
) -> tuple[Neighbours, Neighbours]:
    require_same_width(x, y)
    if not len(x.rows) or not len(y.rows):
        return _nothing(x, y, k), _nothing(y, x, backward_k)
    k, backward_k = min(k, len(y.rows)), min(backward_k, len(x.rows))
    found: Any = engine.topk(x.rows, y.rows, k, backward_k, x.scale, y.scale, placed(engine, bias))
    return Neighbours(*found[0]), Neighbours(*found[1])


def mean_scores(found: Neighbours) -> Float32:
    means: Float32 = np.asarray(found.scores).mean(axis=1, dtype=np.float64).astype(np.float32)
    return means


def mutual_pairs(forward: NDArray[np.int64], backward: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the (row of x, row of y) pairs that choose each other, given the one choice of each side's rows."""
    rows = np.flatnonzero(backward[forward] == np.arange(len(forward)))
    return np.column_stack([rows, forward[rows]])


def _means(engine: Engine, x: Operand, y: Operand, k: int, factor: float = 1) -> Any:
    """Return `factor` times the mean of the `k` best scores of each row of `x`, on the device of `engine`."""
    found: Any = _search(engine, x, y, k)[0]
    if isinstance(engine, CpuEngine):
        return mean_scores(found) * np.float32(factor)
    return engine.row_means(placed(engine, found.scores), factor)


def topk(x: ArrayLike, y: ArrayLike, k: int = 10, *, bias: ArrayLike | None = None, device: str = "auto") -> Neighbours:
    """Find the exact `k` best rows of `y` (m, d) for each row of `x` (n, d), by the score x_i . y_j + bias_j.

    Scores and indices are (n, min(k, m)), best first. Equal scores rank by index.
    """
    engine = backends.engine(device, x, y)
    k, queries, candidates = count("k", k), as_given(engine, "x", x), as_given(engine, "y", y)
    offsets = None if bias is None else bias_for(engine, candidates, bias)
    found, _ = _search(engine, queries, candidates, k, bias=offsets)
    return returned(engine, found, x, y)


def topk_both(x: ArrayLike, y: ArrayLike, k: int = 10, *, device: str = "auto") -> tuple[Neighbours, Neighbours]:
    """Return `topk(x, y, k)` and `topk(y, x, k)` for about the cost of one."""
    engine = backends.engine(device, x, y)
    k = count("k", k)
    return returned(engine, _search(engine, as_given(engine, "x", x), as_given(engine, "y", y), k, backward_k=k), x, y)


def neighbourhood_means(x: ArrayLike, y: ArrayLike, k: int = 10, *, device: str = "auto") -> Float32:
    """Return, for each row of `x`, the mean of its `k` largest dot products with the rows of `y`."""
    engine = backends.engine(device, x, y)
    k, queries, candidates = count("k", k), as_given(engine, "x", x), as_given(engine, "y", y)
    require_rows(y=candidates)
    means: Float32 = returned(engine, _means(engine, queries, candidates, k), x, y)
    return means


def csls(
    x: ArrayLike, y: ArrayLike, k: int = 1, *, neighbourhood: int = 10, device: str = "auto"
) -> tuple[Neighbours, Neighbours]:
    """Find the exact `k` best rows of `y` (m, d) for each row of `x` (n, d), and the reverse, by CSLS.

    The score is 2 cos(x_i, y_j) - r(x_i) - r(y_j), where r is the mean cosine to the `neighbourhood` nearest rows
    of the other side. Rows need not be unit length. Returns (forward, backward), of shapes (n, k) and (m, k);
    `k` and `neighbourhood` shrink to the rows that there are.
    """
    return csls_with_means(x, y, k, neighbourhood=neighbourhood, device=device)[:2]


def csls_with_means(
    x: ArrayLike, y: ArrayLike, k: int = 1, *, neighbourhood: int = 10, device: str = "auto"
) -> tuple[Neighbours, Neighbours, Float32, Float32]:
    """Return what `csls` does, then r for the rows of `x` and of `y`, with which any other pair can be scored."""
    engine = backends.engine(device, x, y)
    k, neighbourhood = count("k", k), count("neighbourhood", neighbourhood)
    left, right = as_unit(engine, "x", x), as_unit(engine, "y", y)
    require_same_width(left, right)
    if not len(left.rows) or not len(right.rows):
        no_means = np.zeros(len(left.rows), np.float32), np.zeros(len(right.rows), np.float32)
        return returned(engine, (_nothing(left, right, k), _nothing(right, left, k), *no_means), x, y)
    most = max(len(left.rows), len(right.rows))
    found: Any = engine.csls(left.rows, right.rows, min(k, most), min(neighbourhood, most), left.scale, right.scale)
    return returned(engine, (Neighbours(*found[0]), Neighbours(*found[1]), found[2], found[3]), x, y)


def csls_queries(
    x: ArrayLike, y: ArrayLike, queries: ArrayLike, k: int = 1, *, neighbourhood: int = 10, device: str = "auto"
) -> Neighbours:
    """Return the rows `queries` of `csls(x, y, k)[0]`; neighbourhoods still come from all rows of both sides."""
    engine = backends.engine(device, x, y)
    k, neighbourhood = count("k", k), count("neighbourhood", neighbourhood)
    left, right = as_unit(engine, "x", x), as_unit(engine, "y", y)
    require_same_width(left, right)
    rows = np.asarray(on_host("queries", queries))
    if rows.ndim != 1 or (
        len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(left.rows))
    ):
        raise InputError(f"queries must be a list of row numbers of x, from 0 to {len(left.rows) - 1}")
    chosen = left.take(engine, rows.astype(np.int64))
    if not len(rows) or not len(right.rows):
        return returned(engine, _nothing(chosen, right, k), x, y)
    own_means = _means(engine, chosen, right, neighbourhood)
    scores: Any
    scores, indices = _search(engine, chosen, right, k, bias=_means(engine, right, left, neighbourhood, -0.5))[0]
    if isinstance(engine, CpuEngine):
        scores = 2 * scores - own_means[:, None]
    else:
        engine.finish_csls(scores, own_means)
    return returned(engine, Neighbours(scores, indices), x, y)
