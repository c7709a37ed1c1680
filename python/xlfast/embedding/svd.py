"""Count-based vectors: positive pointwise mutual information, reduced by a truncated SVD."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast._subwords import UNKNOWN_WORD, WordNumbers
from xlfast.corpus.extra import require
from xlfast.corpus.ngrams import Keys, pair_keys, split_keys, tally
from xlfast.corpus.tokens import TokenFile
from xlfast.dense import Floats, cross_product, map_blocks, matmul, serial_blas
from xlfast.embedding.settings import Training
from xlfast.errors import InputError
from xlfast.progress import stage

CONTEXT_SMOOTHING = 0.75
_EXTRA_DIRECTIONS = 50
_POWER_ITERATIONS = 4
_NEGLIGIBLE = 1e-6  # Share of the largest squared singular value that float32 cannot tell from zero.


def _cooccurrences(corpus: TokenFile, words: list[str], window: int) -> Any:
    """Return the symmetric sparse counts of words at most `window` apart on a line, once rare words are deleted."""
    encode = WordNumbers(words).encode

    def keys_of(block: bytes) -> Keys:
        numbers = encode(block)
        numbers = numbers[numbers != UNKNOWN_WORD]
        line = np.cumsum(numbers < 0)
        keys = []
        for distance in range(1, window + 1):
            same_line = line[:-distance] == line[distance:]
            left, right = numbers[:-distance][same_line], numbers[distance:][same_line]
            keys.append(pair_keys(np.minimum(left, right), np.maximum(left, right)))
        return np.concatenate(keys)

    keys, counts = tally(keys_of, corpus.blocks("counting neighbours in", size=(1 << 23) // window))
    shape = (len(words), len(words))
    upper = require("scipy.sparse").csr_array((counts.astype(np.float64), split_keys(keys)), shape=shape)
    return (upper + upper.T).tocsr()


def _positive_information(counts: Any) -> Any:
    totals = counts.sum(axis=1)
    contexts = totals**CONTEXT_SMOOTHING
    information = counts.copy()
    expected = np.repeat(totals, np.diff(counts.indptr)) * contexts[counts.indices] / contexts.sum()
    information.data = np.maximum(np.log(counts.data / expected), 0)
    information.eliminate_zeros()
    return information.astype(np.float32)


def _sparse_product(sparse: Any, dense: Floats) -> Floats:
    return np.concatenate(list(map_blocks(lambda rows: sparse[rows] @ dense, sparse.shape[0])))


def _singular_directions(x: Floats) -> tuple[Floats, Floats]:
    """Return the singular values of a tall `x` that are not negligible, largest first, and their right vectors."""
    with serial_blas():
        squares, directions = np.linalg.eigh(cross_product(x, x))
    kept = np.flatnonzero(squares > _NEGLIGIBLE * squares[-1])[::-1]
    return np.sqrt(squares[kept]), directions[:, kept]


def _orthonormal(x: Floats) -> Floats:
    values, directions = _singular_directions(x)
    return matmul(x, directions / values)


def train_svd(corpus: TokenFile, vocabulary: dict[str, int], settings: Training) -> NDArray[np.float32]:
    """Return U sqrt(S) of the PPMI matrix, by a randomised SVD. Columns past the matrix's rank are zero."""
    counts = _cooccurrences(corpus, list(vocabulary), settings.window)
    matrix = _positive_information(counts) if counts.nnz else counts
    if matrix.nnz == 0:
        raise InputError(f"{corpus.name}: no two words occur together more often than by chance")
    transposed = matrix.T.tocsr()
    random = np.random.default_rng(settings.seed)
    image: Floats = random.standard_normal((len(vocabulary), settings.dim + _EXTRA_DIRECTIONS), np.float32)
    with stage("factorising", total=_POWER_ITERATIONS + 1) as advance:
        for _ in range(_POWER_ITERATIONS + 1):
            basis = _orthonormal(_sparse_product(transposed, _orthonormal(image)))
            image = _sparse_product(matrix, basis)
            advance()
    values, directions = _singular_directions(image)
    rank = min(settings.dim, len(values))
    vectors = np.zeros((len(vocabulary), settings.dim), np.float32)
    vectors[:, :rank] = matmul(image, directions[:, :rank] / np.sqrt(values[:rank]))
    return vectors
