"""Word tables, byte-pair encoding and phrase skip-gram. Each `text` is whole lines of UTF-8."""

import numpy as np
from numpy.typing import NDArray

UNKNOWN_WORD: int
LINE_END: int

def squeeze_spaces(text: bytes, /) -> bytes:
    """Return `text` with one space between words, and none at the ends of a line."""

class WordCounts:
    def __len__(self) -> int: ...
    def count(self, text: bytes, /) -> None: ...
    def add(self, other: WordCounts, /) -> None: ...
    def total(self) -> int: ...
    def ranked(self, min_count: int = 1) -> dict[str, int]:
        """Return the words by falling count, and ties by rising bytes."""

class WordNumbers:
    def __init__(self, words: list[str], /) -> None: ...
    def encode(self, text: bytes, /) -> NDArray[np.int32]:
        """Return each word's number or UNKNOWN_WORD, with LINE_END after each line."""

class MergeLearner:
    def __init__(self, counts: WordCounts, /) -> None: ...
    def merge(self, wanted: int, /) -> list[tuple[str, str, int]]: ...

class Codes:
    def __init__(self, merges: list[tuple[str, str]], vocabulary: list[str], /) -> None: ...

class TextSegmenter:
    def __init__(self, codes: Codes, /) -> None: ...
    def segment(self, text: bytes, /) -> bytes: ...

def train_phrase_skipgram(
    inputs: NDArray[np.float32],
    outputs: NDArray[np.float32],
    rows: NDArray[np.int32],
    *,
    keep: NDArray[np.float32],
    noise: NDArray[np.int32],
    window: int,
    negatives: int,
    first_rate: float,
    last_rate: float,
    seed: int,
) -> None: ...
