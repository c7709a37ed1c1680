"""Closed-form maps from a dictionary. `pairs` is (p, 2) rows of `x` and `z`, repeats count, and a map acts as x @ W."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices, map_blocks, pair_product, polar, serial_blas
from xlfast.errors import XlfastWarning

Matrix = NDArray[np.float64]
Side = Literal["source", "target"]

# Directions with less than this share of the largest variance hold only rounding error.
_NULL_VARIANCE = 1e-11


@dataclass(frozen=True)
class MultiStep:
    """The steps of the two-sided map of Artetxe, Labaka and Agirre (2018); the defaults are VecMap's."""

    whiten: bool = True
    source_reweight: float = 0.5
    target_reweight: float = 0.5
    source_dewhiten: Side | None = "source"
    target_dewhiten: Side | None = "target"
    width: int = 0
    """Leading columns to keep; 0 is all."""
    shrinkage: float = 0
    """Times the mean variance, added to every variance before whitening: it steadies a fit on few or noisy pairs."""


def procrustes(x: Floats, z: Floats, pairs: Indices) -> Floats:
    """Return the (semi-)orthogonal W that brings `x @ W` nearest to `z` on `pairs`."""
    return polar(pair_product(x, z, pairs))


def least_squares(x: Floats, z: Floats, pairs: Indices) -> Matrix:
    """Return the W that minimises |x @ W - z|^2 on `pairs`; the smallest such W if several do."""
    xx, xz, _ = _moments(x, z, pairs)
    with serial_blas():
        _, whitening = _roots(xx)
        return whitening @ whitening @ xz


def multi_step(x: Floats, z: Floats, pairs: Indices, steps: MultiStep | None = None) -> tuple[Matrix, Matrix]:
    """Return maps for both sides, to the narrower width: whiten, rotate, re-weight, de-whiten, reduce."""
    steps = steps or MultiStep()
    xx, xz, zz = _moments(x, z, pairs)
    if not steps.whiten:
        xx, zz = np.eye(len(xx)), np.eye(len(zz))
    xx, zz = (moments + steps.shrinkage * moments.diagonal().mean() * np.eye(len(moments)) for moments in (xx, zz))
    (x_root, x_whitening), (z_root, z_whitening) = map_blocks(lambda i: _roots((xx, zz)[i.start]), 2, block_rows=1)
    with serial_blas():
        u, correlations, vt = np.linalg.svd(x_whitening @ xz @ z_whitening, full_matrices=False)
        dewhitening = {"source": u.T @ x_root @ u, "target": vt @ z_root @ vt.T, None: np.eye(len(correlations))}
        source_map = (x_whitening @ u * correlations**steps.source_reweight) @ dewhitening[steps.source_dewhiten]
        target_map = (z_whitening @ vt.T * correlations**steps.target_reweight) @ dewhitening[steps.target_dewhiten]
    columns = slice(steps.width or None)
    return source_map[:, columns], target_map[:, columns]


def warn_if_underdetermined(x: Floats, z: Floats, pairs: Indices, *, remedy: str | None = None) -> None:
    """Warn if `pairs` are too few to fix a map by themselves."""
    independent = min(len(set(column)) for column in pairs.T.tolist())
    width = min(x.shape[1], z.shape[1])
    if independent < width:
        remedy = remedy or "method auto, or vecmap with mode=semi-supervised"
        warnings.warn(
            f"{independent} independent seed pairs cannot determine a map of {width} dimensions; "
            f"add pairs, or use self-learning ({remedy})",
            XlfastWarning,
            stacklevel=2,
        )


def _moments(x: Floats, z: Floats, pairs: Indices) -> tuple[Matrix, Matrix, Matrix]:
    """Return x'x, x'z and z'z over `pairs`, in float64 throughout: inverting them squares the condition number."""

    def block_moments(block: slice) -> Matrix:
        joint = np.concatenate([x[pairs[block, 0]], z[pairs[block, 1]]], axis=1, dtype=np.float64)
        return joint.T @ joint

    split = x.shape[1]
    size = split + z.shape[1]
    moments = sum(map_blocks(block_moments, len(pairs)), np.zeros((size, size)))
    return moments[:split, :split], moments[:split, split:], moments[split:, split:]


def _roots(moments: Matrix) -> tuple[Matrix, Matrix]:
    """Return the symmetric square root of `moments`, and its pseudo-inverse."""
    variances, axes = np.linalg.eigh(moments)
    spanned = variances > _NULL_VARIANCE * variances[-1]
    deviations, axes = np.sqrt(variances[spanned]), axes[:, spanned]
    return (axes * deviations) @ axes.T, (axes / deviations) @ axes.T
