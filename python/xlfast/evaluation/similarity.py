"""Word similarity: how well cosines follow people's ratings, in one language or across two."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from xlfast.errors import FormatError
from xlfast.evaluation.spaces import as_embeddings, check_same_space
from xlfast.evaluation.statistics import Scores, pearson, share, spearman
from xlfast.evaluation.words import UNKNOWN, Case, row_finder
from xlfast.io import Embeddings, StrPath, input_name, read_lines
from xlfast.io.dictionary import separator_hint, split_fields
from xlfast.io.formats.table import quoted
from xlfast.normalisation import normalise

RatedPair = tuple[str, str, float]


@dataclass(frozen=True)
class SimilarityScores(Scores):
    spearman: float
    pearson: float
    coverage: float
    covered_pairs: int
    test_pairs: int

    def __str__(self) -> str:
        return (
            f"Spearman {self.spearman:.4f}  Pearson {self.pearson:.4f}  "
            f"coverage {self.coverage:.2%} ({self.covered_pairs:,} of {self.test_pairs:,} pairs)"
        )


def _rating(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def read_rated_pairs(path: StrPath, *, encoding: str = "utf-8", skip_phrases: bool = False) -> list[RatedPair]:
    """Read `word word rating` lines, split at any tabs. A header `Word 1 ...` and # comments are skipped.

    `skip_phrases` leaves out pairs of more than two words in all.
    """
    pairs: list[RatedPair] = []
    for number, line in read_lines(path, encoding=encoding, cr_ends_line=True):
        if skip_phrases and len(line.split()) > 3:
            continue
        fields = split_fields(line)
        if len(fields) == 3 and math.isfinite(rating := _rating(fields[2])):
            pairs.append((fields[0], fields[1], rating))
        elif fields and not line.startswith("#"):
            where = f"{input_name(path)}, line {number}"
            if len(fields) != 3:
                found = f"found {len(fields)} fields{separator_hint(fields)}"
                raise FormatError(f"{where}: expected two words and a rating, {found}")
            if pairs or not fields[0].lower().startswith("word"):
                raise FormatError(f"{where}: the rating {quoted(fields[2])} is not a number")
    if not pairs:
        raise FormatError(f"{input_name(path)}: the file holds no rated pairs")
    return pairs


def word_similarity(
    source: Embeddings | StrPath,
    pairs: StrPath | Iterable[RatedPair],
    target: Embeddings | StrPath | None = None,
    *,
    case: Case = "either",
    backoff: float | None = None,
    encoding: str = "utf-8",
) -> SimilarityScores:
    """Correlate each pair's cosine with its rating. Second words come from `target`, if it is given.

    A pair with an unknown word is left out, or scored `backoff` and counted as covered.
    """
    rated = read_rated_pairs(pairs, encoding=encoding) if isinstance(pairs, str | os.PathLike) else list(pairs)
    source = as_embeddings(source, None, encoding)
    target = source if target is None else as_embeddings(target, None, encoding)
    check_same_space(source, target)
    first, second = row_finder(source, case), row_finder(target, case)
    rows = np.array([(first(a), second(b)) for a, b, _ in rated], np.int64).reshape(-1, 2)
    known = (rows != UNKNOWN).all(axis=1)

    x, y = normalise(source.vectors[rows[known, 0]], ["unit"]), normalise(target.vectors[rows[known, 1]], ["unit"])
    cosines, ratings = np.full(len(rated), backoff or 0.0), np.array([rating for _, _, rating in rated])
    cosines[known] = np.einsum("ij,ij->i", x, y, dtype=np.float64)
    if backoff is None:
        cosines, ratings = cosines[known], ratings[known]
    covered = len(cosines)
    return SimilarityScores(
        spearman(cosines, ratings), pearson(cosines, ratings), share(covered, len(rated)), covered, len(rated)
    )
