from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Neighbours = tuple[_Floats, NDArray[np.int64]]

MAX_DIM: int

def kernel_names() -> list[str]: ...

class Screening:
    WHEN_FASTER: ClassVar[Screening]
    ALWAYS: ClassVar[Screening]
    NEVER: ClassVar[Screening]

class PackedTable:
    def __len__(self) -> int: ...

class Engine:
    def __init__(self, kernel: str, threads: int, screening: Screening = ...) -> None: ...
    def squared_norms(self, x: _Floats) -> _Floats: ...
    def topk(
        self,
        x: _Floats,
        y: _Floats,
        forward_k: int,
        backward_k: int,
        x_scale: _Floats | None = None,
        y_scale: _Floats | None = None,
        y_bias: _Floats | None = None,
    ) -> tuple[_Neighbours, _Neighbours]: ...
    def csls(
        self, x: _Floats, y: _Floats, k: int, neighbourhood: int, x_scale: _Floats | None, y_scale: _Floats | None
    ) -> tuple[_Neighbours, _Neighbours, _Floats, _Floats]: ...
    def induce(
        self,
        x: _Floats,
        y: _Floats,
        forward: bool,
        backward: bool,
        neighbourhood: int,
        keep: float = 1.0,
        seed: int = 0,
        iteration: int = 0,
        profiles: bool = False,
    ) -> tuple[NDArray[np.int64], float]: ...
    def log_sum_exp(self, x: _Floats, y: _Floats, factor: float, exact: bool) -> _Floats: ...
    def new_table(self, dim: int, by_distance: bool) -> PackedTable: ...
    def extend(self, table: PackedTable, y: _Floats, y_scale: _Floats | None) -> None: ...
    def search_table(
        self,
        table: PackedTable,
        x: _Floats,
        y: _Floats,
        k: int,
        x_scale: _Floats | None,
        y_scale: _Floats | None,
        y_bias: _Floats | None,
        reverse_ties: bool,
    ) -> _Neighbours: ...
    def peak_operations(self) -> float: ...
    @property
    def redone(self) -> int: ...
