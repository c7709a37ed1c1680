"""Pairs of unit-length tables, each hard for the search kernels in its own way."""

import numpy as np

from reference import unit


def isotropic(rng, rows, dim, shared):
    return rng.standard_normal((rows, dim))


def clustered(rng, rows, dim, shared):
    return shared[rng.integers(len(shared), size=rows)] + 0.7 * rng.standard_normal((rows, dim))


def hubs(rng, rows, dim, shared):
    return shared[0] * rng.exponential(1.0, (rows, 1)) ** 2 + rng.standard_normal((rows, dim))


def tight(rng, rows, dim, shared):
    return shared[0] + 1e-3 * rng.standard_normal((rows, dim))


def tight_clusters(rng, rows, dim, shared):
    return shared[rng.integers(3, size=rows)] + 0.02 * rng.standard_normal((rows, dim))


def duplicates(rng, rows, dim, shared):
    table = shared[rng.integers(4, size=rows)]
    table[::3] = rng.standard_normal(table[::3].shape)
    return table


def zero_rows(rng, rows, dim, shared):
    return rng.standard_normal((rows, dim)) * (rng.random((rows, 1)) < 0.6)


def spiky(rng, rows, dim, shared):
    return rng.standard_normal((rows, dim)) ** 7


def falling_spectrum(rng, rows, dim, shared):
    return rng.standard_normal((rows, dim)) / np.sqrt(1 + np.arange(dim))


def signs(rng, rows, dim, shared):
    """Every entry at its limit, and many copies of one vector: the largest sums that the codes can make."""
    return np.sign(shared[rng.integers(len(shared), size=rows)]) * rng.choice([-1, 1], (rows, 1))


def drifting(rng, rows, dim, shared):
    """Later rows are ever better candidates."""
    return shared[0] * np.linspace(-2, 2, rows)[:, None] + rng.standard_normal((rows, dim))


SHAPES = [
    isotropic,
    clustered,
    hubs,
    tight,
    tight_clusters,
    duplicates,
    zero_rows,
    spiky,
    falling_spectrum,
    signs,
    drifting,
]


def pair(n, m, dim, shape=clustered, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((40, dim))
    return tuple(unit(shape(rng, rows, dim, shared)).astype(np.float32) for rows in (n, m))
