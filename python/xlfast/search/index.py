"""An exact index with the calls and conventions of faiss's flat ones."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast import backends
from xlfast._kernels import MAX_DIM, Engine
from xlfast.errors import InputError
from xlfast.search.locks import SharedLock
from xlfast.search.neighbours import Neighbours, csls, mean_scores
from xlfast.search.operands import MAX_ROWS, Float32, Operand, as_given, as_unit, count, on_host, torch_of
from xlfast.search.table import Contents, Table

METRICS = ("ip", "cosine", "l2", "csls")

_STATE_VERSION = 1
_LARGEST = np.finfo(np.float32).max


class Index:
    """Exact search among vectors of width `dim`, which are numbered from 0 in the order they are added.

    `metric` is "ip" (the inner product), "cosine", "l2" (the squared distance, smallest first) or "csls", which is
    2 cos(x, y) - r(x) - r(y), with r the mean cosine to the `neighbourhood` nearest vectors of the other side.
    Any number of threads may search at once; a change waits for the searches under way.
    """

    is_trained = True

    def __init__(self, dim: int, metric: str = "ip", *, neighbourhood: int = 10) -> None:
        if count("dim", dim) > MAX_DIM:
            raise InputError(f"dim must be at most {MAX_DIM:,}, not {dim}")
        if metric not in METRICS:
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
        self._dim, self._metric = int(dim), metric
        self._neighbourhood = count("neighbourhood", neighbourhood)
        self._lock = SharedLock()
        self._table = self._new_table()
        self._sources: Table | None = None

    @property
    def d(self) -> int:
        return self._dim

    @property
    def metric(self) -> str:
        return self._metric

    @property
    def ntotal(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<Index: {self.ntotal} vectors, width {self.d}, metric {self.metric}>"

    def add(self, x: ArrayLike) -> None:
        """Add copies of the rows of `x` (n, d)."""
        engine = backends.cpu_engine()
        vectors = self._checked(engine, x)
        with self._lock.writing():
            self._table.append(engine, self._with_bias(engine, vectors, self._sources))

    def train(self, x: ArrayLike) -> None:
        """For "csls", take r(y) from the rows of `x` from now on, and not from the queries of each search.

        A query's answer then does not depend on the others. The other metrics need no training, and only check `x`.
        """
        engine = backends.cpu_engine()
        vectors = self._checked(engine, x)
        if self.metric != "csls":
            return
        if not len(vectors.rows):
            raise InputError("x has no rows")
        sources, table = self._new_table(), self._new_table()
        sources.append(engine, Contents(vectors.rows, vectors.scale))
        with self._lock.writing():
            rows, scale, _ = self._table.contents
            table.append(engine, self._with_bias(engine, Operand(rows, scale), sources))
            self._sources, self._table = sources, table

    def search(self, x: ArrayLike, k: int) -> Neighbours:
        """Return the scores and the numbers of the `k` best vectors for each row of `x` (n, d), best first.

        Both are (n, k), and are torch tensors if `x` is one. Places past `ntotal` hold -1 and the worst float32.
        """
        if (k := count("k", k)) > MAX_ROWS:
            raise InputError(f"k must be at most {MAX_ROWS:,}, not {k}")
        engine = backends.cpu_engine()
        found = self._lock.read(self._nearest, engine, self._checked(engine, x), k)
        if found.scores.shape[1] < k:
            found = _padded(found, k, _LARGEST if self.metric == "l2" else -_LARGEST)
        if torch := torch_of(x):
            tensor: Any = x
            return Neighbours(*(torch.from_numpy(array).to(tensor.device) for array in found))
        return found

    def assign(self, x: ArrayLike, k: int) -> NDArray[np.int64]:
        """Return only the numbers that `search` finds."""
        return self.search(x, k).indices

    def reset(self) -> None:
        """Remove all vectors. Training is kept."""
        with self._lock.writing():
            self._table = self._new_table()

    def remove_ids(self, ids: ArrayLike) -> int:
        """Remove these vectors, and return how many there were. Later ones move down to close the gaps."""
        numbers = _as_ids(ids)
        with self._lock.writing():
            old, table = self._table, self._new_table()
            kept = ~np.isin(np.arange(len(old)), numbers)
            if kept.all():
                return 0
            table.append(backends.cpu_engine(), old.contents.take(kept))
            self._table = table
        return len(old) - len(table)

    def reconstruct(self, key: int) -> Float32:
        """Return a copy of one vector."""
        return self.reconstruct_batch([key]).ravel()

    def reconstruct_n(self, n0: int = 0, ni: int = -1) -> Float32:
        """Return a copy of the `ni` vectors from number `n0` on; -1 is all the rest."""
        first, wanted, rows = count("n0", n0, least=0), count("ni", ni, least=-1), self._table.contents.rows
        end = len(rows) if wanted < 0 else first + wanted
        if not first <= end <= len(rows):
            raise InputError(f"n0={n0} and ni={ni} reach past the {len(rows)} vectors of the index")
        return rows[first:end].copy()

    def reconstruct_batch(self, keys: ArrayLike) -> Float32:
        """Return a copy of these vectors."""
        numbers, rows = _as_ids(keys), self._table.contents.rows
        if len(missing := numbers[(numbers < 0) | (numbers >= len(rows))]):
            raise InputError(f"there is no vector {missing[0]} among the {len(rows)} of the index")
        return rows[numbers]

    def __getstate__(self) -> dict[str, Any]:
        return self._lock.read(
            lambda: self.__dict__ | {"_lock": None, "_table": copy.copy(self._table), "version": _STATE_VERSION}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (version := state.pop("version")) != _STATE_VERSION:
            raise InputError(f"this index was stored in format {version}, and this xlfast reads {_STATE_VERSION}")
        self.__dict__.update(state, _lock=SharedLock())

    def _new_table(self) -> Table:
        return Table(self.d, by_distance=self.metric == "l2")

    def _checked(self, engine: Engine, x: ArrayLike) -> Operand:
        vectors = (as_unit if self._metric in ("cosine", "csls") else as_given)(engine, "x", x)
        if vectors.rows.shape[1] != self._dim:
            raise InputError(f"x has shape {vectors.rows.shape}, but the index has width {self.d}")
        return vectors

    def _with_bias(self, engine: Engine, vectors: Operand, sources: Table | None) -> Contents:
        """Add -r(y) / 2, if the index is trained."""
        if sources is None or not len(vectors.rows):
            return Contents(vectors.rows, vectors.scale)
        means = mean_scores(sources.search(engine, vectors, self._neighbourhood))
        return Contents(vectors.rows, vectors.scale, means * np.float32(-0.5))

    def _nearest(self, engine: Engine, queries: Operand, k: int) -> Neighbours:
        table, rows = self._table, self._table.contents.rows
        if not len(rows) or not len(queries.rows):
            return Neighbours(np.empty((len(queries.rows), 0), np.float32), np.empty((len(queries.rows), 0), np.int64))
        if self._metric != "csls":
            # faiss lists equal products from the highest number down, though equal distances from the lowest up.
            return table.search(engine, queries, k, reverse_ties=self._metric != "l2")
        if self._sources is None:
            return csls(queries.rows, rows, k, neighbourhood=self._neighbourhood, device="cpu")[0]
        own_means = mean_scores(table.search(engine, queries, self._neighbourhood))
        corrected = table.search(engine, queries, k, biased=True)
        return Neighbours(2 * corrected.scores - own_means[:, None], corrected.indices)


def _as_ids(ids: ArrayLike) -> NDArray[np.int64]:
    numbers = np.asarray(on_host("ids", ids))
    if numbers.ndim != 1 or (len(numbers) and numbers.dtype.kind not in "iu"):
        raise InputError(f"expected a list of vector numbers, not {numbers.dtype} of shape {numbers.shape}")
    return numbers.astype(np.int64)


def _padded(found: Neighbours, k: int, worst: np.float32) -> Neighbours:
    widths = ((0, 0), (0, k - found.scores.shape[1]))
    return Neighbours(
        np.pad(found.scores, widths, constant_values=worst), np.pad(found.indices, widths, constant_values=-1)
    )
