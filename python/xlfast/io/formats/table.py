"""What every format's reader hands over, and the limits that they share."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError, InputError
from xlfast.io.embeddings import Embeddings
from xlfast.io.pipeline import map_ahead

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
    mapped: Embeddings | None = None  # the whole table, if it can be used where it lies
    embed: Callable[[list[str]], Embeddings] | None = None  # gives vectors to unseen words too


def numbered_rows(words: bytes, vectors: NDArray[Any], start: int, name: str) -> Rows:
    """Return the rows of a binary file that follow the first `start`, once they are known to be finite."""
    with np.errstate(over="ignore"):
        vectors = np.asarray(vectors, np.float32)
    if (row := first_not_finite(vectors)) is not None:
        word = words.split(b"\n")[row]
        raise FormatError(f"{name}, row {start + row + 1}: the vector of {quoted(word)} holds NaN or infinity")
    return Rows(words, vectors, np.arange(start + 1, start + len(vectors) + 1))


def table_of(words: list[str], rows: Callable[[slice], NDArray[Any]], width: int, name: str) -> Table:
    """Return the table of a file whose words are all known, and whose vectors `rows` computes on any thread."""
    check_width(width, name)

    def block(part: slice) -> Rows:
        try:
            return numbered_rows(joined(words[part]), rows(part), part.start, name)
        except UnicodeEncodeError:
            raise FormatError(f"{name}: a word is not valid text") from None

    return Table(width, map_ahead(block, block_slices(len(words), 4 * width)), len(words), len(words))


def block_slices(count: int, row_bytes: int) -> Iterator[slice]:
    step = max(1, BLOCK_BYTES // (row_bytes + 64))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def first_not_finite(vectors: NDArray[np.float32]) -> int | None:
    finite = np.isfinite(vectors)
    return None if finite.all() else int(finite.all(axis=1).argmin())


def joined(words: list[str]) -> bytes:
    """Return words in the form of `Rows.words`."""
    text = "\n".join([*words, ""])
    if text.count("\n") != len(words):
        word = next(word for word in words if "\n" in word)
        raise InputError(f"the word {quoted(word)} holds a line break")
    return text.encode("utf-8", "surrogateescape")


def split(words: bytes) -> list[str]:
    """Undo `joined`."""
    return words.decode("utf-8", "surrogateescape").split("\n")[:-1]


def check_width(width: int, where: str) -> None:
    if not 1 <= width <= MAX_WIDTH:
        raise FormatError(f"{where}: a width of {width:,} is outside the limits of 1 to {MAX_WIDTH:,}")


def quoted(text: str | bytes) -> str:
    """Return a user's word as it may stand in a one-line message."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "surrogateescape")
    return repr(text) if len(text) <= 40 else f"{text[:40]!r}..."
