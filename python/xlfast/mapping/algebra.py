"""The dense steps of self-learning, on the device that searches. Each works on that device's own arrays."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from xlfast import backends, dense, gpu
from xlfast._kernels import Engine as CpuEngine
from xlfast.dense import Floats, Indices
from xlfast.mapping.solvers import procrustes
from xlfast.search.operands import rows_for

if TYPE_CHECKING:
    from xlfast._cuda import Array
    from xlfast._cuda import Engine as GpuEngine


class Algebra(Protocol):
    targets: Any
    """The rows of `z` within the cutoff."""

    def procrustes(self, pairs: Any) -> Any: ...

    def mapped(self, rotation: Any) -> Any:
        """Return the rows of `x` within the cutoff, rotated."""

    def identity(self, pairs: Any) -> Hashable:
        """Return what is equal for equal dictionaries."""


def algebra_for(x: Floats, z: Floats, cutoff: int, device: str) -> Algebra:
    """Return the steps for `device`. If the rows do not fit on a GPU, it searches and the host does the rest."""
    engine = backends.engine(device, x, z)
    host = _OnHost(x, z, cutoff)
    if isinstance(engine, CpuEngine):
        return host
    sources, targets = rows_for(engine, "x", host.sources), rows_for(engine, "z", host.targets)
    if gpu.index_of(sources) is None or gpu.index_of(targets) is None:
        return host
    return _OnGpu(engine, sources, targets, host)


class _OnHost:
    def __init__(self, x: Floats, z: Floats, cutoff: int) -> None:
        self._x, self._z = x, z
        self.sources, self.targets = (rows[:cutoff] if 0 < cutoff < len(rows) else rows for rows in (x, z))

    def procrustes(self, pairs: Indices) -> Floats:
        return procrustes(np.asarray(self._x), np.asarray(self._z), pairs)

    def mapped(self, rotation: Floats) -> Floats:
        return dense.matmul(self.sources, rotation)

    def identity(self, pairs: Indices) -> Hashable:
        return np.asarray(pairs, np.int64).tobytes()


class _OnGpu:
    def __init__(self, engine: "GpuEngine", sources: "Array", targets: "Array", host: _OnHost) -> None:
        self._engine, self._sources, self.targets, self._host = engine, sources, targets, host

    def _placed(self, pairs: "Array | Indices") -> "Array":
        return self._engine.upload(np.ascontiguousarray(pairs, np.int64)) if isinstance(pairs, np.ndarray) else pairs

    def _upload(self, rotation: Floats) -> "Array":
        return self._engine.upload(np.ascontiguousarray(rotation, np.float32))

    def procrustes(self, pairs: "Array | Indices") -> "Array":
        if isinstance(pairs, np.ndarray) and (pairs >= (len(self._sources), len(self.targets))).any():
            return self._upload(self._host.procrustes(pairs))  # Only a first dictionary reaches past the cutoff.
        product = self._engine.pair_product(self._sources, self.targets, self._placed(pairs))
        rotation = self._engine.polar(product)
        return self._upload(dense.polar(np.asarray(product, np.float64))) if rotation is None else rotation

    def mapped(self, rotation: "Array") -> "Array":
        return self._engine.multiply(self._sources, rotation)

    def identity(self, pairs: "Array | Indices") -> Hashable:
        return self._engine.fingerprint(self._placed(pairs))
