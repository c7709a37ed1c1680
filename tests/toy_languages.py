"""Two invented languages with one grammar of topics, but different words and word order."""

import numpy as np

from corpora import written

WORDS = 120
LETTERS = {"fr": "abcdefghij", "ru": "клмнопрсту"}
_FOLLOWING = np.random.default_rng(0).integers(WORDS, size=(WORDS, 5))


def word(number, lang):
    """One word in four is spelled alike in both, from which the mapping can start."""
    return "".join(LETTERS[lang if number % 4 else "fr"][int(digit)] for digit in f"{number:03}")


def _sentence(walk, lang):
    """In `ru`, one word in six moves behind the next, and another in ten takes a particle."""
    numbers = list(walk)
    if lang == "ru":
        for place in range(len(numbers) - 1):
            if walk[place] % 6 == 0 and walk[place + 1] % 6:
                numbers[place : place + 2] = walk[place + 1], walk[place]
    words = [word(number, lang) + " же" * (lang == "ru" and number % 10 == 1) for number in numbers]
    return " ".join(words).capitalize() + "."


def sentences(lang, seed, count):
    """The same seed gives translations of the same sentences."""
    random = np.random.default_rng(seed)
    walks = [random.integers(WORDS, size=count)]
    for _ in range(8):
        walks.append(_FOLLOWING[walks[-1], random.integers(5, size=count)])
    return [_sentence(walk, lang) for walk in np.transpose(walks).tolist()]


def text_file(path, seed, count):
    """The file's suffix is its language."""
    return written(path, "".join(f"{line}\n" for line in sentences(path.suffix[1:], seed, count)))
