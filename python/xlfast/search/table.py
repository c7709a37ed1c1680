"""A growing table of float32 rows, with the int8 codes that screen it."""

from typing import TYPE_CHECKING

import numpy as np

from xlfast import backends
from xlfast.errors import InputError
from xlfast.search.neighbours import Neighbours
from xlfast.search.operands import MAX_ROWS, Float32, Operand

if TYPE_CHECKING:
    from xlfast._kernels import PackedTable


class Table:
    """Each row may have a scale and a bias: all rows, or none. Callers must not search while they append."""

    def __init__(self, width: int, *, by_distance: bool = False) -> None:
        self.size = 0
        self._by_distance = by_distance
        self._arrays: dict[str, Float32] = {"rows": np.empty((0, width), np.float32)}
        self._codes: PackedTable | None = None

    def __getstate__(self) -> dict[str, object]:
        """The codes depend on the CPU, so they are left out, and made again when needed."""
        return self.__dict__ | {"_codes": None, "_arrays": {name: self._used(name) for name in self._arrays}}

    def _used(self, name: str) -> Float32 | None:
        return self._arrays[name][: self.size] if name in self._arrays else None

    @property
    def vectors(self) -> Operand:
        return Operand(self._used("rows"), self._used("scale"))

    @property
    def bias(self) -> Float32 | None:
        return self._used("bias")

    def append(self, vectors: Operand, bias: Float32 | None = None) -> None:
        """Copy in more rows. If that fails or is interrupted, the table keeps just its earlier ones."""
        end = self.size + len(vectors.rows)
        if end > MAX_ROWS:
            raise InputError(f"an index holds at most {MAX_ROWS:,} vectors, not {end:,}")
        if end == self.size:
            return
        given = {"rows": vectors.rows, "scale": vectors.scale, "bias": bias}
        filled = {name: self._write(name, values) for name, values in given.items() if values is not None}
        codes, self._codes = self._codes, None
        self._codes, self.size = self._extended(codes, Operand(filled["rows"], filled.get("scale"))), end

    def _write(self, name: str, values: Float32) -> Float32:
        end = self.size + len(values)
        array = self._arrays.get(name, values[:0])
        if end > len(array):
            grown = np.empty((max(end, 2 * len(array)), *values.shape[1:]), np.float32)
            grown[: self.size] = array[: self.size]
            array = self._arrays[name] = grown
        array[self.size : end] = values
        return array[:end]

    def _extended(self, codes: "PackedTable | None", vectors: Operand) -> "PackedTable":
        engine = backends.cpu_engine()
        if codes is None:
            codes = engine.new_table(vectors.rows.shape[1], self._by_distance)
        engine.extend(codes, vectors.rows, vectors.scale)
        return codes

    def search(self, queries: Operand, k: int, bias: Float32 | None = None) -> Neighbours:
        """Return the best min(k, size) rows by product, or by squared distance. Both sides must have rows."""
        own, codes = self.vectors, self._codes
        if codes is None:
            codes = self._codes = self._extended(None, own)
        engine, k = backends.cpu_engine(), min(k, self.size)
        return Neighbours(*engine.search_table(codes, queries.rows, own.rows, k, queries.scale, own.scale, bias))
