"""Two made-up languages with one grammar. Texts with the same seed are translations of each other."""

import numpy as np

from corpora import written

WORDS = 150


def spelled(number, letters):
    return "".join(letters[int(digit)] for digit in f"{number:03}")


def language(path, seed, letters, lines=4000):
    """Different sentences from the same random walk over words, spelled with other letters."""
    following = np.random.default_rng(0).integers(WORDS, size=(WORDS, 6))
    random = np.random.default_rng(seed)
    walks = [random.integers(WORDS, size=lines)]
    for _ in range(10):
        walks.append(following[walks[-1], random.integers(6, size=lines)])
    names = [spelled(number, letters) for number in range(WORDS)]
    return written(path, "".join(" ".join(names[n] for n in walk).capitalize() + "\n" for walk in np.transpose(walks)))


PAIRS = [(spelled(number, "abcdefghij"), spelled(number, "клмнопрсту")) for number in range(WORDS)]
