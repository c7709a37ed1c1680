"""What every format's reader hands over, and the limits that they share."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError

MAX_WIDTH = 65_536
BLOCK_BYTES = 1 << 20
ACCEPTED = "word2vec text or binary, GloVe text, fastText .bin, MUSE .pth, xlfast tables and safetensors models"


@dataclass(frozen=True)
class Rows:
    """Consecutive rows as they stand in the file, repeated words included."""

    words: bytes  # UTF-8, valid or not; a newline follows each word
    vectors: NDArray[np.float32]
    positions: NDArray[np.int64]  # each row's line or number, from 1
    ambiguous: Sequence[int] = ()  # rows whose word may really hold a value


@dataclass(frozen=True)
class Table:
    width: int
    blocks: Generator[Rows, None, None]
    declared: int | None = None  # the header's row count, which may be wrong
    expected: int = 0  # about how many rows the file's real size allows; 0 if not known
    unit: str = "row"  # what positions count


def check_width(width: int, where: str) -> None:
    if not 1 <= width <= MAX_WIDTH:
        raise FormatError(f"{where}: a width of {width:,} is outside the limits of 1 to {MAX_WIDTH:,}")


def quoted(text: str | bytes) -> str:
    """Return a user's word as it may stand in a one-line message."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    return repr(text) if len(text) <= 40 else f"{text[:40]!r}..."
