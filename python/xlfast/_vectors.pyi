import numpy as np
from numpy.typing import NDArray

TEXT_PADDING: int

def parse_text(
    padded: memoryview, size: int, width: int, /
) -> tuple[bytes, NDArray[np.float32], NDArray[np.int64], list[int], int, bytes | None]: ...
def print_text(words: bytes, values: NDArray[np.float32], notation: int, /) -> memoryview: ...
def ngram_vectors(
    words: bytes,
    own_rows: NDArray[np.int64],
    matrix: memoryview,
    width: int,
    word_count: int,
    buckets: int,
    min_length: int,
    max_length: int,
    /,
) -> NDArray[np.float32]: ...
def is_writable(word: bytes, /) -> bool: ...

class SeenWords:
    def add(self, words: bytes, positions: NDArray[np.int64], /) -> NDArray[np.int64]: ...
