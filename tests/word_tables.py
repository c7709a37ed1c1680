"""Aligned tables whose words have spellings, and a float64 reference for ranking them."""

import numpy as np

from xlfast import Embeddings

LATIN = "abvgdeiklmnoprstuf"
CYRILLIC = "абвгдеиклмнопрстуф"

# The three-word example, after mapping.
SOURCE = Embeddings(["a", "b", "c"], [[0, 1], [-1, 0], [-0.8, 0.6]])
TARGET = Embeddings(["A", "B", "C"], [[0, 1], [-1, 0], [-0.8, 0.6]])


def spelled_pair(n=600, *, width=24, noise=1.0, cognates=0.5, alphabet=LATIN, seed=0):
    """Return two tables in one space and their dictionary. A share `cognates` of the pairs differ in one letter."""
    rng = np.random.default_rng(seed)
    letters = rng.integers(len(LATIN), size=(2, n, 9))
    related = rng.random(n) < cognates
    letters[1, related, :-1] = letters[0, related, :-1]
    source_words = ["".join(alphabet[letter] for letter in word) for word in letters[0]]
    target_words = ["".join(LATIN[letter] for letter in word) for word in letters[1]]
    x = rng.standard_normal((n, width))
    y = x + noise * rng.standard_normal((n, width))
    order = rng.permutation(n)
    target = Embeddings([target_words[row] for row in order], y[order])
    return Embeddings(source_words, x), target, list(zip(source_words, target_words, strict=True))


def reference_scores(source, target, retrieval, neighbourhood=10):
    x, y = (table.vectors.astype(np.float64) for table in (source, target))
    cosines = (x / np.linalg.norm(x, axis=1, keepdims=True)) @ (y / np.linalg.norm(y, axis=1, keepdims=True)).T
    if retrieval == "cosine":
        return cosines
    source_means = np.sort(cosines, axis=1)[:, -neighbourhood:].mean(axis=1, keepdims=True)
    target_means = np.sort(cosines, axis=0)[-neighbourhood:].mean(axis=0)
    return 2 * cosines - source_means - target_means
