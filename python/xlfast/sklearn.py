"""A scikit-learn neighbours transformer on `xlfast.Index`."""

import math
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.backends import thread_count, using
from xlfast.errors import InputError, MissingExtraError
from xlfast.search import Index
from xlfast.search.operands import count

try:
    from scipy.sparse import csr_array, csr_matrix
    from sklearn import get_config
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise MissingExtraError('this needs scikit-learn 1.6 or later: pip install ".[sklearn]"') from error

__all__ = ["KNeighborsTransformer"]

_INDEX_METRICS = {"euclidean": "l2", "l2": "l2", "minkowski": "l2", "sqeuclidean": "l2", "cosine": "cosine"}
_MODES = ("distance", "connectivity")

_Rows = NDArray[np.floating[Any]]


def _require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def _frame(rows: _Rows) -> tuple[_Rows | None, float]:
    """Return an origin, if one is needed, and a unit in which float32 keeps the differences between the rows."""
    sample = rows[:: 1 + len(rows) // 1024]
    origin = np.median(sample, axis=0)
    spread = float(np.abs(sample - origin).max())
    unit = 1.0 if spread == 0 or 1e-9 < spread < 1e9 else 2.0 ** math.floor(math.log2(spread))
    return origin if rows.dtype == np.float64 else None, unit


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn rows into the sparse graph of their exact nearest fitted rows, as scikit-learn's class of this name does.

    `metric` is "euclidean" (or "l2" or "minkowski"), "sqeuclidean" or "cosine". With `mode="distance"` each row of the
    graph holds `n_neighbors + 1` distances, since a fitted row is its own nearest; with "connectivity", `n_neighbors`
    ones. `n_jobs` is the threads: by default all, as with -1.
    """

    def __init__(
        self, *, mode: str = "distance", n_neighbors: int = 5, metric: str = "euclidean", n_jobs: int | None = None
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> "KNeighborsTransformer":
        """Index the rows of `X` (n, d)."""
        _require_choice("mode", self.mode, _MODES)
        _require_choice("metric", self.metric, tuple(_INDEX_METRICS))
        count("n_neighbors", self.n_neighbors)
        rows = validate_data(self, X, dtype=[np.float64, np.float32])
        index = Index(rows.shape[1], _INDEX_METRICS[self.metric])
        self._origin, self._unit = _frame(rows) if index.metric == "l2" else (None, 1.0)
        with self._threads():
            index.add(self._in_frame(rows))
        self._index, self.effective_metric_ = index, self.metric
        self.n_samples_fit_ = self._n_features_out = len(rows)
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Return the CSR graph (rows of `X`, fitted rows), each row's neighbours stored nearest first."""
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)

    def kneighbors(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Return the distances and indices of each row's neighbours; with no `X`, of each fitted row among the rest."""
        check_is_fitted(self)
        k = count("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)
        if X is None:
            queries = self._index.reconstruct_n()
        else:
            queries = self._in_frame(validate_data(self, X, dtype=[np.float64, np.float32], reset=False))
        needed = k + (X is None)
        if needed > self.n_samples_fit_:
            raise InputError(f"{needed} neighbours are needed, but n_samples_fit = {self.n_samples_fit_}")
        with self._threads():
            scores, indices = self._index.search(queries, needed)
        if X is None:
            is_self = indices == np.arange(len(indices))[:, None]
            is_self[~is_self.any(axis=1), -1] = True  # Its duplicates crowded it out.
            scores, indices = scores[~is_self].reshape(-1, k), indices[~is_self].reshape(-1, k)
        return (self._distances(scores), indices) if return_distance else indices

    def kneighbors_graph(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Return what `kneighbors` finds as a CSR graph of ones or, with `mode="distance"`, of distances."""
        _require_choice("mode", mode, _MODES)
        distances, indices = self.kneighbors(X, n_neighbors)
        values = distances if mode == "distance" else np.ones_like(distances)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        graph = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
        return graph(csr_matrix((values.ravel(), indices.ravel(), starts), shape=(len(indices), self.n_samples_fit_)))

    def _threads(self) -> AbstractContextManager[None]:
        jobs = self.n_jobs
        return using(threads=max(1, thread_count() + 1 + jobs) if jobs is not None and jobs < 0 else jobs)

    def _in_frame(self, rows: _Rows) -> _Rows:
        origin = self._origin
        if self._unit != 1:
            return (rows if origin is None else rows - origin) / np.float64(self._unit)
        return rows if origin is None else np.subtract(rows, origin, out=np.empty(rows.shape, np.float32))

    def _distances(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        wide = scores.astype(np.float64)
        if self.effective_metric_ == "cosine":
            return np.clip(1 - wide, 0, 2)
        return wide * self._unit * self._unit if self.effective_metric_ == "sqeuclidean" else np.sqrt(wide) * self._unit
