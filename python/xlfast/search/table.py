"""A growing table of float32 rows, with the int8 codes that screen it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from xlfast._kernels import Engine, PackedTable
from xlfast.errors import InputError
from xlfast.search.neighbours import Neighbours
from xlfast.search.operands import MAX_ROWS, Float32, Operand


class Contents(NamedTuple):
    """Either all rows have a scale, or none has. The same goes for a bias."""

    rows: Float32
    scale: Float32 | None = None
    bias: Float32 | None = None

    def take(self, chosen: NDArray[np.bool_]) -> "Contents":
        return Contents._make(None if values is None else values[chosen] for values in self)


class Table:
    """Its `contents` are replaced as it grows, and never changed. Callers must not search while they append."""

    def __init__(self, width: int, *, by_distance: bool = False) -> None:
        self.contents = Contents(np.empty((0, width), np.float32))
        self._by_distance = by_distance
        self._storage: dict[str, Float32] = {}
        self._codes: PackedTable | None = None

    def __getstate__(self) -> dict[str, object]:
        """The codes depend on the CPU, so they are left out, and made again when needed."""
        return self.__dict__ | {"_storage": {}, "_codes": None}

    def __len__(self) -> int:
        return len(self.contents.rows)

    def append(self, engine: Engine, more: Contents) -> None:
        """Copy in more rows. If that fails or is interrupted, the table keeps just its earlier ones."""
        if (total := len(self) + len(more.rows)) > MAX_ROWS:
            raise InputError(f"an index holds at most {MAX_ROWS:,} vectors, not {total:,}")
        if not len(more.rows):
            return
        given = {name: values for name, values in more._asdict().items() if values is not None}
        contents = Contents(**{name: self._joined(name, values) for name, values in given.items()})
        codes, self._codes = self._codes, None
        self._codes, self.contents = self._packed(engine, contents, codes), contents

    def _joined(self, name: str, values: Float32) -> Float32:
        start, end = len(self), len(self) + len(values)
        if end > len(self._storage.get(name, ())):
            grown = np.empty((max(end, 2 * start), *values.shape[1:]), np.float32)
            if start:
                grown[:start] = getattr(self.contents, name)
            self._storage[name] = grown
        self._storage[name][start:end] = values
        return self._storage[name][:end]

    def _packed(self, engine: Engine, contents: Contents, earlier: PackedTable | None = None) -> PackedTable:
        codes = engine.new_table(contents.rows.shape[1], self._by_distance) if earlier is None else earlier
        engine.extend(codes, contents.rows, contents.scale)
        return codes

    def search(
        self, engine: Engine, queries: Operand, k: int, *, biased: bool = False, reverse_ties: bool = False
    ) -> Neighbours:
        """Return the best `k` rows, or all, by product or by squared distance. Both sides must have rows."""
        rows, scale, bias = self.contents
        if (codes := self._codes) is None:
            codes = self._codes = self._packed(engine, self.contents)
        k, bias = min(k, len(rows)), bias if biased else None
        return Neighbours(*engine.search_table(codes, queries.rows, rows, k, queries.scale, scale, bias, reverse_ties))
