"""Starting dictionaries read off the two vocabularies, as (p, 2) row pairs in source order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def identical_pairs(source_words: Sequence[str], target_words: Sequence[str]) -> NDArray[np.int64]:
    """Pair the words that are spelled the same, case included."""
    target_rows = {word: row for row, word in reversed(list(enumerate(target_words)))}
    pairs = [(row, target_rows[word]) for row, word in enumerate(source_words) if word in target_rows]
    return np.array(pairs, np.int64).reshape(-1, 2)


def numeral_pairs(source_words: Sequence[str], target_words: Sequence[str]) -> NDArray[np.int64]:
    """Pair the shared words that are made of ASCII digits only."""
    pairs = identical_pairs(source_words, target_words)
    is_numeral = [source_words[row].isascii() and source_words[row].isdigit() for row in pairs[:, 0]]
    return pairs.compress(is_numeral, axis=0)
