"""Sentence vectors: the idf-weighted mean of a sentence's distinct words."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, for_blocks
from xlfast.errors import InputError
from xlfast.evaluation.words import UNKNOWN, row_finder
from xlfast.io import Embeddings, StrPath, input_name, read_lines
from xlfast.normalisation import normalise

Lines = StrPath | Sequence[str]

_BLOCK_VALUES = 1 << 18


@dataclass(frozen=True)
class Bags:
    """The distinct table rows of each sentence: `sizes[0]` of `rows`, then the next `sizes[1]`, and so on."""

    rows: NDArray[np.int64]
    sizes: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Iterable[int], lengths: Sequence[int]) -> "Bags":
        """Take the rows of all the words, sentence after sentence, and leave out repeats and UNKNOWN."""
        found = np.fromiter(rows, np.int64)
        keys = np.sort((np.repeat(np.arange(len(lengths)), lengths) << 32 | found)[found != UNKNOWN])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        return cls(keys & 0xFFFFFFFF, np.bincount(keys >> 32, minlength=len(lengths)))

    def document_counts(self, words: int) -> NDArray[np.intp]:
        return np.bincount(self.rows, minlength=words)

    def vectors(self, table: Floats, weights: Floats) -> Floats:
        """Return each bag's weighted mean at length 1; an empty bag gives zeros."""
        sums = np.zeros((len(self.sizes), table.shape[1]), np.float32)
        starts, weights = self.sizes.cumsum() - self.sizes, weights.astype(np.float32)
        # Bags of one size make one batched product.
        batches = []
        for size in np.unique(self.sizes[self.sizes > 0]).tolist():
            members, step = np.flatnonzero(self.sizes == size), max(1, _BLOCK_VALUES // (size * table.shape[1]))
            batches += [members[start : start + step] for start in range(0, len(members), step)]

        def add_up(block: slice) -> None:
            for members in batches[block]:
                rows = self.rows[starts[members, None] + np.arange(self.sizes[members[0]])]
                sums[members] = (weights[rows][:, None, :] @ table[rows])[:, 0]

        for_blocks(add_up, len(batches), block_rows=8)
        return normalise(sums, ["unit"])


def read_sentences(lines: Lines, encoding: str) -> list[str]:
    """Return a file's lines, or the lines given, without blank ones at the end."""
    found = (
        [line for _, line in read_lines(lines, encoding=encoding)] if isinstance(lines, str | os.PathLike) else lines
    )
    sentences = [line.strip() for line in found]
    while sentences and not sentences[-1]:
        sentences.pop()
    if not sentences:
        raise InputError(f"{name_of(lines)} is empty")
    return sentences


def name_of(lines: Lines) -> str:
    return input_name(lines) if isinstance(lines, str | os.PathLike) else "the list"


def read_parallel(first: Lines, second: Lines, encoding: str) -> tuple[list[str], list[str]]:
    left, right = read_sentences(first, encoding), read_sentences(second, encoding)
    if len(left) != len(right):
        raise InputError(
            f"{name_of(first)} has {len(left):,} lines and {name_of(second)} has {len(right):,}; "
            "they must match line by line"
        )
    return left, right


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS"


def _chunk_rows(find: Callable[[str], int], chunk: str) -> list[int]:
    """Look up text between spaces: whole if the table knows it, else split at its punctuation."""
    chunk = chunk if find(chunk) != UNKNOWN else chunk.replace("’", "'")
    if (row := find(chunk)) != UNKNOWN:
        return [row]
    runs = ["".join(run) for _, run in groupby(chunk, _is_punctuation)]
    rows = []
    for run, following in zip(runs, [*runs[1:], ""], strict=True):
        elided = find(run + "'") if following == "'" else UNKNOWN  # French l', qu'
        rows.append(find(run) if elided == UNKNOWN else elided)
    return rows


def bags_of(sentences: Iterable[str], table: Embeddings) -> Bags:
    """Find the words of raw or tokenised sentences."""
    rows_of = cache(partial(_chunk_rows, row_finder(table, "either")))
    rows = [list(chain.from_iterable(map(rows_of, sentence.split()))) for sentence in sentences]
    return Bags.of(chain.from_iterable(rows), list(map(len, rows)))


def sentence_vectors(sentences: Sequence[str], table: Embeddings) -> Floats:
    """Return unit vectors, with idf counted on `sentences` themselves; one with no known word is zero."""
    bags = bags_of(sentences, table)
    if not len(bags.rows):
        raise InputError(f"no word of the sentences has a vector; the first sentence is {sentences[0][:60]!r}")
    idf = np.log((len(sentences) + 1) / (bags.document_counts(len(table)) + 0.5))
    return bags.vectors(normalise(table.vectors, ["unit"]), idf)
