"""Language models, phrase tables, the decoder and MERT. The callers in `xlfast.smt` check every argument."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ORDER: int
MAX_PHRASE_WORDS: int
MAX_DISTORTION: int
REORDERING_SCORES: int

# The slots, the words (each followed by a line feed), and the number of n-grams of each order.
BuiltModel = tuple[NDArray[np.uint8], bytes, list[int]]

class BadInput(ValueError): ...

class Corpus:
    def add(self, lines: bytes, /) -> None: ...
    def is_blank(self) -> bool: ...
    def estimate(self, prune: Sequence[int], threads: int, /) -> tuple[BuiltModel, list[int]]:
        """Use up the corpus. The list names the orders that took fixed discounts."""

class ArpaReader:
    def read(self, lines: bytes, /) -> None: ...
    def finish(self) -> BuiltModel: ...

class LanguageModel:
    def __init__(self, slots: NDArray[np.uint8], words: bytes) -> None: ...
    def score(self, lines: Sequence[str], threads: int, /) -> NDArray[np.float64]: ...
    def sorted_ngrams(self, order: int, /) -> list[NDArray[np.uint32]]: ...
    def arpa_lines(self, slots: NDArray[np.uint32], with_backoff: bool, /) -> bytes: ...

class PhraseTable:
    def __init__(self, arrays: dict[str, NDArray[Any]], /) -> None: ...
    def node_of(self, phrase: str, /) -> int: ...
    def target_text(self, entry: int, /) -> str: ...
    def sorted_sources(self) -> NDArray[np.uint32]: ...
    def moses_lines(self, nodes: NDArray[np.uint32], reordering: bool, /) -> bytes: ...

def group_entries(
    nodes: NDArray[np.uint32], node_count: int, scores: NDArray[np.float32], limit: int, threads: int, /
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Return where each node's entries start, and the entries in that order."""

class MosesReader:
    def read(self, lines: bytes, /) -> None: ...
    def next_file(self, columns: int, /) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float32]]:
        """Return the sources, targets and flat scores read so far. The next file must have `columns` scores."""

    def phrases(self, of_target: bool, /) -> tuple[bytes, NDArray[np.int32]]: ...

class Decoder:
    def __init__(
        self,
        table: PhraseTable,
        model: LanguageModel,
        weights: Sequence[float],
        *,
        beam: int,
        expansions: int,
        distortion_limit: int,
        table_limit: int,
        threshold: float,
    ) -> None: ...
    def translate(
        self, lines: Sequence[str], count: int, with_features: bool, threads: int, /
    ) -> tuple[list[str], NDArray[np.int64], NDArray[np.float32], NDArray[np.float32]]: ...

class Pool:
    def __init__(self, references: Sequence[str], features: int, /) -> None: ...
    def add(
        self, texts: Sequence[str], sentences: NDArray[np.int64], features: NDArray[np.float32], threads: int, /
    ) -> int: ...
    def bleu(self, weights: Sequence[float], /) -> float: ...
    def optimise(
        self,
        low: Sequence[float],
        high: Sequence[float],
        starts: Sequence[Sequence[float]],
        directions: int,
        seed: int,
        threads: int,
        /,
    ) -> list[float]: ...
