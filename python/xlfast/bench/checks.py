"""Checks a sample of answers against float64 products with every candidate."""

import numpy as np
from numpy.typing import NDArray

from xlfast.dense import Floats, Indices, map_blocks

TOLERANCE = 1e-5
SAMPLE = 100
NEIGHBOURHOOD = 10

_SHORTLIST = 40


def sample(rows: int) -> Indices:
    return np.random.default_rng(0).permutation(rows)[:SAMPLE]


def _products(queries: Floats, rows: Floats) -> NDArray[np.float64]:
    wide = queries.astype(np.float64)
    return np.hstack(list(map_blocks(lambda block: wide @ rows[block].astype(np.float64).T, len(rows))))


def _means(products: Floats) -> Floats:
    k = min(NEIGHBOURHOOD, products.shape[1])
    means: Floats = np.partition(products, -k, axis=1)[:, -k:].mean(axis=1)
    return means


def wrong_csls_rows(x: Floats, y: Floats, indices: Indices, scores: Floats | None, y_means: Floats) -> int:
    """Count the sampled rows of `x` whose `indices` (n, k), or `scores` if given, are not the best by CSLS.

    All neighbourhoods in float64 would take hours. So `y_means` is trusted for outsiders, and is worked out anew
    for each row's answers and for as many of its closest rivals as is affordable.
    """
    rows = sample(len(x))
    products = _products(x[rows], y)
    rivals = np.argsort(y_means - 2 * products, axis=1)[:, : max(2, min(_SHORTLIST, 400_000 // len(x)))]
    recomputed = np.union1d(rivals, indices[rows])
    means = y_means.astype(np.float64)
    for part in np.array_split(recomputed, -(-len(recomputed) // SAMPLE)):
        means[part] = _means(_products(y[part], x))
    expected = 2 * products - _means(products)[:, None] - means
    claimed = np.take_along_axis(expected, indices[rows], axis=1)
    errors = np.abs(claimed + np.sort(-expected, axis=1)[:, : indices.shape[1]])
    if scores is not None:
        errors = np.maximum(errors, np.abs(claimed - scores[rows]))
    return int((~(errors <= TOLERANCE)).any(axis=1).sum())


def index_scores(x: Floats, y: Floats, metric: str) -> Floats:
    """Return the scores of the sampled rows of `x` with every row of `y`."""
    queries = x[sample(len(x))]
    products = _products(queries, y)
    if metric == "ip":
        return products
    x_squares, y_squares = (np.einsum("ij,ij->i", rows, rows, dtype=np.float64) for rows in (queries, y))
    if metric == "l2":
        return np.asarray(x_squares[:, None] + y_squares - 2 * products)
    return np.asarray(products / np.sqrt(x_squares[:, None] * y_squares).clip(1e-300))


def wrong_index_rows(found: tuple[Floats, Indices], expected: Floats, *, smallest: bool) -> int:
    """Count the sampled rows of `found` that are not the best of `expected`, to a share of their largest score."""
    rows, k = sample(len(found[0])), found[0].shape[1]
    sign = 1 if smallest else -1
    best = sign * np.sort(np.partition(sign * expected, k - 1, axis=1)[:, :k], axis=1)
    claimed = np.take_along_axis(expected, found[1][rows], axis=1)
    errors = np.maximum(np.abs(claimed - best), np.abs(claimed - found[0][rows]))
    return int((~(errors <= TOLERANCE * np.abs(expected).max(axis=1, keepdims=True))).any(axis=1).sum())


def similarity_profiles(x: Floats) -> Floats:
    """Return the sorted and normalised rows that `similarity_init` compares, straight from their definition."""
    u, s, _ = np.linalg.svd(x.astype(np.float64), full_matrices=False)
    profiles = np.sort((u * s) @ u.T, axis=1)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    profiles -= profiles.mean(axis=0)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    return profiles
