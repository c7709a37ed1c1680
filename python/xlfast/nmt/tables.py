"""Pre-trained vectors as the rows of a model's embedding table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast.errors import InputError
from xlfast.evaluation.spaces import as_embeddings, check_same_space
from xlfast.io import Embeddings, StrPath
from xlfast.lexicon.results import SOURCE_FILE, TARGET_FILE, read_report
from xlfast.mapping.alignment import SIDES
from xlfast.normalisation import normalise

# OpenNMT-py's special tokens, in its order.
SPECIALS = ("<unk>", "<blank>", "<s>", "</s>")
UNKNOWN, PADDING, START, END = range(len(SPECIALS))

_CLEAR_LEAD = 0.01

VectorSource = StrPath | Sequence[StrPath | Embeddings]


def as_folder(embeddings: VectorSource | None) -> Path | None:
    return Path(embeddings) if isinstance(embeddings, str | os.PathLike) else None


def load_vectors(embeddings: VectorSource, *, reverse: bool = False, encoding: str = "utf-8") -> list[Embeddings]:
    """Return the source's and the target's vectors, from a folder that `map` or `pipeline` wrote or from a pair."""
    if isinstance(embeddings, str | os.PathLike):
        if Path(embeddings).is_file():
            raise InputError(f"{embeddings} is one file; give a result folder, or the source's and the target's file")
        read_report(Path(embeddings))
        embeddings, encoding = [Path(embeddings, SOURCE_FILE), Path(embeddings, TARGET_FILE)], "utf-8"
    if len(embeddings) != len(SIDES):
        raise InputError(f"embeddings must be a folder or two tables, not {len(embeddings)} tables")
    source, target = (as_embeddings(table, None, encoding) for table in embeddings)
    check_same_space(source, target)
    return [target, source] if reverse else [source, target]


def check_sides(tokens: Sequence[Sequence[str]], counts: Sequence[ArrayLike], vectors: Sequence[Embeddings]) -> None:
    """Refuse tables that each fit the other side's tokens better. Large tables cover much of any related language."""

    def coverage(side: int, table: Embeddings) -> float:
        return float(np.average([token in table for token in tokens[side]], weights=np.asarray(counts[side])))

    if all(coverage(side, vectors[1 - side]) > coverage(side, vectors[side]) + _CLEAR_LEAD for side in (0, 1)):
        raise InputError(
            "the source's vectors fit the target's tokens better, and the other way round; "
            "check the order of the languages, or give the two vector files in the text's order"
        )


@dataclass(frozen=True)
class Rows:
    """The table rows that have a vector, and those vectors at unit length."""

    positions: NDArray[np.int64]
    directions: NDArray[np.float32]

    def fill(self, table: NDArray[np.float32]) -> None:
        """Write the vectors into a randomly initialised `table`, as long as its rows are on average."""
        table[self.positions] = self.directions * np.linalg.norm(table, axis=1).mean()


def match_rows(tokens: Sequence[str], vectors: Embeddings, side: str) -> Rows:
    """Find each token's vector. Special tokens and vectors of zeros count as missing; no match is an error."""
    found = [
        (row, vectors.index[token]) for row, token in enumerate(tokens) if token in vectors and token not in SPECIALS
    ]
    positions, rows = np.array(found, np.int64).reshape(-1, 2).T
    chosen = vectors.vectors[rows]
    if not np.isfinite(chosen).all():
        raise InputError(f"the {side} vectors hold values that are not finite")
    usable = chosen.any(axis=1)
    if not usable.any():
        examples = ", ".join([token for token in tokens if token not in SPECIALS][:3])
        raise InputError(
            f"no {side} token ({examples}, ...) has a vector ({', '.join(vectors.words[:3])}, ...); "
            "check the order of the languages, the casing and the subword codes"
        )
    return Rows(positions[usable], normalise(chosen[usable], ["unit"]))
