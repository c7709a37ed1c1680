"""A toy language pair: each word has one translation, and the two share a vector."""

import numpy as np

import xlfast
from corpora import written

WORDS, WIDTH = 40, 32
SOURCE = [f"{a}{b}ou" for a in "bdfgklmnpr" for b in "aeiy"]
TARGET = [f"{b}{a}th" for a in "bdfgklmnpr" for b in "aeiu"]
QUICK = {"layers": 1, "steps": 6, "validate_every": 2, "batch_tokens": 200, "warmup": 20}


def sentences(seed, count):
    random = np.random.default_rng(seed)
    rows = [random.choice(WORDS, random.integers(2, 6), replace=False) for _ in range(count)]
    return [[" ".join(words[n] for n in row).capitalize() + "." for row in rows] for words in (SOURCE, TARGET)]


def parallel_files(folder, name, seed, count):
    sides = zip(("fr", "en"), sentences(seed, count), strict=True)
    return [written(folder / f"{name}.{lang}", "\n".join(lines) + "\n") for lang, lines in sides]


def vectors(missing=2):
    """Aligned tables of uneven lengths, with a row for `</s>` and none for the first words or the full stop."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(WORDS + 1, WIDTH)) * random.uniform(1, 30, (WORDS + 1, 1))
    return [xlfast.Embeddings([*words, "</s>"][missing:], rows[missing:]) for words in (SOURCE, TARGET)]
