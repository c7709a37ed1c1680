"""Entropic optimal transport between two sets of equally many points, by Sinkhorn's iteration."""

import numpy as np

from xlfast.dense import Floats, for_blocks, map_blocks

_TOLERANCE = 1e-3
_MAX_ITERATIONS = 1000
_BLOCK_VALUES = 1 << 18
# Lower exponents would give subnormal float32 values once scaled, and those are very slow.
_LOWEST_EXPONENT = -50.0


def transport_plan(left: Floats, right: Floats, entropy: float) -> Floats:
    """Return the (n, n) plan whose rows and columns sum to 1, for the cost `-left @ right.T`.

    It stops when the column sums are within 1e-3 of 1 in Euclidean norm.
    """
    count = len(left)
    block_rows = max(256, _BLOCK_VALUES // count)
    plan = np.empty((count, count), left.dtype)
    left = left / entropy

    # Shifting a row or a column of the cost leaves the plan alone; afterwards each has a largest term of 1.
    def fill(block: slice) -> Floats:
        scores = np.matmul(left[block], right.T, out=plan[block])
        scores -= scores.max(axis=1, keepdims=True)
        column_maxima: Floats = scores.max(axis=0)
        return column_maxima

    column_maxima = np.max(list(map_blocks(fill, count, block_rows=block_rows)), axis=0)

    def exponentiate(block: slice) -> None:
        plan[block] -= column_maxima
        np.exp(np.maximum(plan[block], _LOWEST_EXPONENT, out=plan[block]), out=plan[block])

    for_blocks(exponentiate, count, block_rows=block_rows)
    row_scales, column_scales = _scales(plan)

    def scale(block: slice) -> None:
        plan[block] *= row_scales[block, None]
        plan[block] *= column_scales

    for_blocks(scale, count, block_rows=block_rows)
    return plan


def _scales(kernel: Floats) -> tuple[Floats, Floats]:
    count = len(kernel)
    rows, columns = np.ones(count, kernel.dtype), np.ones(count, kernel.dtype)

    def balance(block: slice) -> Floats:
        """Scale these rows, and sum their columns while they are still in the cache."""
        rows[block] = 1 / (kernel[block] @ columns)
        return rows[block] @ kernel[block]

    for iteration in range(1, _MAX_ITERATIONS + 1):
        sums = np.sum(list(map_blocks(balance, count, block_rows=max(1, 4 * _BLOCK_VALUES // count))), axis=0)
        if np.linalg.norm(sums * columns - 1) < _TOLERANCE or iteration == _MAX_ITERATIONS:
            break
        columns = 1 / sums
    return rows, columns
