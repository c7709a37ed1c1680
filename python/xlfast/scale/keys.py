"""Neighbour lists as integers, as in the kernels: a greater key is a higher score or, on a tie, a lower index."""

import numpy as np
from numpy.typing import NDArray

from xlfast.search.operands import Float32

Keys = NDArray[np.int64]

NO_KEY = np.iinfo(np.int64).min


def _order_bits(bits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Map float bits to integers of the same order, and back."""
    return bits ^ ((bits >> 31) & np.int32(0x7FFFFFFF))


def make_keys(scores: Float32, indices: NDArray[np.int64]) -> Keys:
    without_negative_zero = scores + np.float32(0)
    return _order_bits(without_negative_zero.view(np.int32)).astype(np.int64) << 32 | (~indices & 0xFFFFFFFF)


def scores_of(keys: Keys) -> Float32:
    return _order_bits((keys >> 32).astype(np.int32)).view(np.float32)


def indices_of(keys: Keys) -> NDArray[np.int64]:
    return ~keys & 0xFFFFFFFF


def best_of(k: int, *lists: Keys) -> Keys:
    """Merge lists that share no candidate, row by row, and keep the `k` best."""
    joined = np.concatenate(lists, axis=1)
    joined.sort(axis=1)
    return joined[:, ::-1][:, :k].copy()


def mean_scores(keys: Keys) -> Float32:
    means: Float32 = scores_of(keys).mean(axis=1, dtype=np.float64).astype(np.float32)
    return means
