"""The short lists behind a lexicon, and the file that holds them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Indices
from xlfast.errors import FormatError
from xlfast.hybrid import Ranker, Vocabulary
from xlfast.hybrid.evidence import FEATURES
from xlfast.io import StrPath
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.search import Neighbours

KIND = "xlfast lookup"
VERSION = 1


@dataclass(frozen=True, eq=False)
class Listed:
    """Translates in one direction from short lists that are already in their final order."""

    candidates: Indices
    scores: NDArray[np.float32]

    def translate(self, rows: Indices, k: int) -> Neighbours:
        return Neighbours(self.scores[rows, :k], self.candidates[rows, :k].astype(np.int64))


@dataclass(frozen=True, eq=False)
class Table:
    source_words: list[str]
    target_words: list[str]
    size: int | None  # The cutoff that was asked for.
    retrieval: str
    forward: Ranker | Listed
    backward: Ranker | Listed


def write_table(table: Table, path: StrPath) -> None:
    header = {
        "source_words": table.source_words,
        "target_words": table.target_words,
        "size": table.size,
        "retrieval": table.retrieval,
    }
    arrays: Arrays = {}
    for name, direction in (("forward", table.forward), ("backward", table.backward)):
        arrays[f"{name}_candidates"] = direction.candidates.astype(np.int32)
        arrays[f"{name}_scores"] = direction.scores
        if isinstance(direction, Ranker):
            arrays[f"{name}_best_source"] = direction.best_source
            arrays[f"{name}_weights"] = direction.weights
    write_archive(path, KIND, VERSION, header, arrays)


def _direction(arrays: Arrays, name: str, own: list[str], other: list[str], retrieval: str) -> Ranker | Listed:
    candidates, scores = arrays[f"{name}_candidates"], arrays[f"{name}_scores"]
    shape = (len(own), candidates.shape[-1])
    if not (candidates.shape == scores.shape == shape and 0 <= candidates.min() <= candidates.max() < len(other)):
        raise ValueError(f"the {name} lists do not fit the words")
    if retrieval != "hybrid":
        return Listed(candidates, scores)
    best_source, weights = arrays[f"{name}_best_source"], arrays[f"{name}_weights"]
    if (best_source.shape, weights.shape) != ((len(other),), (len(FEATURES),)):
        raise ValueError(f"the {name} ranker does not fit the words")
    return Ranker(Vocabulary(own), Vocabulary(other), candidates, scores, best_source, weights)


def read_table(path: StrPath) -> Table:
    header, arrays = read_archive(path, KIND, VERSION)
    try:
        source, target, retrieval = header["source_words"], header["target_words"], header["retrieval"]
        if not (isinstance(source, list) and {*map(type, source + target)} == {str}):
            raise ValueError("the words are not text")
        forward = _direction(arrays, "forward", source, target, retrieval)
        backward = _direction(arrays, "backward", target, source, retrieval)
        return Table(source, target, header["size"], retrieval, forward, backward)
    except KeyError as missing:
        raise FormatError(f"{path}: damaged: {missing} is missing") from None
    except (IndexError, TypeError, ValueError) as error:
        raise FormatError(f"{path}: damaged: {error}") from None
