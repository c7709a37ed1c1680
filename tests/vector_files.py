"""Small tables and files for the tests of reading and writing."""

import numpy as np

from xlfast.io import Embeddings


def random_table(rows=50, width=7, seed=0):
    words = ["été", "слово", "शब्द", "a\xa0b", *(f"w{row}" for row in range(4, rows))][:rows]
    return Embeddings(words, np.random.default_rng(seed).standard_normal((rows, width)))


def assert_same(found, expected, rtol=0.0):
    assert found.words == expected.words
    assert found.vectors.dtype == np.float32
    np.testing.assert_allclose(found.vectors, expected.vectors, rtol=rtol, atol=0)
