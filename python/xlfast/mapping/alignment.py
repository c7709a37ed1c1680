"""The result of aligning two tables, and its saved form."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.errors import FormatError, InputError
from xlfast.io import Embeddings, StrPath, stream
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.io.embeddings import is_gensim
from xlfast.lexicon.results import SOURCE_FILE, TARGET_FILE
from xlfast.mapping.solvers import Side
from xlfast.mapping.tables import checked_vectors, join
from xlfast.mapping.transform import Transform
from xlfast.normalisation import FITTED_STEPS, Normaliser, checked_steps

SIDES: tuple[Side, Side] = ("source", "target")
MAPPING_FILE = "mapping.npz"
VECTOR_FILES = dict(zip(SIDES, (SOURCE_FILE, TARGET_FILE), strict=True))

_KIND = "xlfast mapping"
_VERSION = 1


class Alignment:
    """Two `transforms` into one space, by side, and the `report` of the run that found them."""

    def __init__(
        self,
        transforms: Mapping[Side, Transform],
        report: dict[str, Any],
        mapped_blocks: Mapping[Side, Callable[[], Iterator[Embeddings]]],
    ) -> None:
        self.transforms = transforms
        self.report = report
        self._mapped_blocks = mapped_blocks

    @cached_property
    def source(self) -> Embeddings:
        """Every source word in the shared space."""
        return join(self.blocks("source"))

    @cached_property
    def target(self) -> Embeddings:
        """Every target word in the shared space."""
        return join(self.blocks("target"))

    def blocks(self, side: Side) -> Iterator[Embeddings]:
        """Yield the rows of `source` or `target` in blocks, for tables too large to hold."""
        if side not in self._mapped_blocks:
            raise InputError(f"this alignment was loaded without its {side} vectors; use apply() on the original ones")
        return self._mapped_blocks[side]()

    @overload
    def apply(self, vectors: Embeddings, side: Side = ...) -> Embeddings: ...
    @overload
    def apply(self, vectors: ArrayLike, side: Side = ...) -> NDArray[np.float32]: ...
    def apply(self, vectors: Embeddings | ArrayLike, side: Side = "source") -> Embeddings | NDArray[np.float32]:
        """Map a table, rows (n, d) or one vector of `side`. Each row gets what it would have in the original run."""
        if is_gensim(vectors):
            return self.apply(Embeddings.from_gensim(vectors), side).to_gensim()  # type: ignore[no-any-return]
        if isinstance(vectors, Embeddings):
            return Embeddings(vectors.words, self.apply(vectors.vectors, side))
        if np.ndim(vectors) == 1:
            return self.apply(np.reshape(vectors, (1, -1)), side).ravel()
        if side not in SIDES:
            raise InputError(f"side must be source or target, not {side!r}")
        rows, transform = checked_vectors(vectors, "vectors"), self.transforms[side]
        if rows.shape[1] != transform.width:
            raise InputError(f"the vectors have {rows.shape[1]} values, but the {side} map takes {transform.width}")
        return transform.apply(rows)

    def save(self, path: StrPath) -> None:
        """Write the transforms and the report, but not the vectors, to a file or to mapping.npz in a folder."""
        if any(Path(path, name).exists() for name in VECTOR_FILES.values()):
            raise InputError(f"{path} holds mapped vectors that this map might not match; save it elsewhere")
        arrays: Arrays = {}
        for side, transform in self.transforms.items():
            arrays |= {f"{side}_{name}": array for name, array in _to_arrays(transform).items()}
        write_archive(_mapping_file(path), _KIND, _VERSION, self.report, arrays)

    @classmethod
    def load(cls, path: StrPath) -> "Alignment":
        """Read a saved file, or a folder written by `xlfast map`, which also supplies `source` and `target`."""
        file = _mapping_file(path)
        report, arrays = read_archive(file, _KIND, _VERSION)
        try:
            transforms = {side: _from_arrays(arrays, side) for side in SIDES}
        except (KeyError, TypeError, ValueError) as error:
            raise FormatError(f"{file}: the saved map is damaged ({error})") from None
        files = {side: Path(path) / VECTOR_FILES[side] for side in SIDES}
        return cls(transforms, report, {side: partial(stream, files[side]) for side in SIDES if files[side].exists()})

    def __repr__(self) -> str:
        return f"<Alignment by {self.report['method']}, width {self.transforms['source'].output_width}>"


def _mapping_file(path: StrPath) -> Path:
    return Path(path) / MAPPING_FILE if Path(path).is_dir() else Path(path)


def _to_arrays(transform: Transform) -> Arrays:
    arrays = {
        "steps": np.array(transform.normaliser.steps, str),
        "statistics": np.reshape(transform.normaliser.statistics, (-1, transform.width)),
        "matrix": transform.matrix,
        "offset": transform.offset,
    }
    return {name: array for name, array in arrays.items() if array is not None}


def _from_arrays(arrays: Arrays, side: Side) -> Transform:
    steps = checked_steps(arrays[f"{side}_steps"].tolist())
    statistics, matrix, offset = (
        arrays[f"{side}_statistics"],
        arrays.get(f"{side}_matrix"),
        arrays.get(f"{side}_offset"),
    )
    count, width = statistics.shape
    transform = Transform(width, Normaliser(steps, tuple(statistics)), matrix, offset)
    if (
        count != sum(step in FITTED_STEPS for step in steps)
        or (matrix is not None and matrix.shape[:-1] != (width,))
        or (offset is not None and offset.shape != (transform.output_width,))
    ):
        raise ValueError(f"the shapes of the {side} arrays disagree")
    return transform
