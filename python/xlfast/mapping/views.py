"""A table seen through its own leading principal components."""

import numpy as np

from xlfast.dense import Floats, cross_product, matmul, serial_blas
from xlfast.normalisation import normalise

_LEAST_VARIANCE = 1e-6  # As a share of the largest; below it there is only rounding error.


class Components:
    """The principal components of `sample`."""

    def __init__(self, sample: Floats) -> None:
        self._mean = sample.mean(axis=0, dtype=np.float64)
        centred = (sample - self._mean).astype(np.float32)
        with serial_blas():
            if len(centred) >= centred.shape[1]:
                variances, axes = np.linalg.eigh(cross_product(centred, centred))
                variances, axes = variances[::-1], axes[:, ::-1]
            else:
                _, deviations, directions = np.linalg.svd(centred, full_matrices=False)
                variances, axes = deviations.astype(np.float64) ** 2, directions.T
        shares = variances / (variances[0] or 1)
        rank = max(1, int((shares > _LEAST_VARIANCE).sum()))
        self._shares, self._axes = np.maximum(shares[:rank], _LEAST_VARIANCE), axes[:, :rank]

    def view(self, rows: Floats, width: int, *, whitening: float = 0) -> Floats:
        """Return unit rows in up to `width` components; `whitening` 1 gives them all the same variance."""
        projection = self._axes[:, :width] * self._shares[:width] ** (-whitening / 2)
        projected = matmul(rows.astype(np.float32, copy=False), projection)
        projected -= (self._mean @ projection).astype(np.float32)
        return normalise(projected, ["unit"])
