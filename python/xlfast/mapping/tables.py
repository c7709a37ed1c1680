"""One side of an alignment. Its training rows are held in memory; the rest of a large file is streamed."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from xlfast import backends
from xlfast.dense import Floats
from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, input_name, load, stream
from xlfast.io.embeddings import unwrapped
from xlfast.io.formats.detect import open_table
from xlfast.normalisation import fit_normaliser
from xlfast.progress import stage
from xlfast.search.operands import as_given, matrix

TableSource = StrPath | Embeddings | Floats

_BLOCK_VALUES = 1 << 21
_DIGEST_ROWS = 1000


class Table:
    """`training` holds the first `cutoff` words (0 is all) and any `wanted` ones after them, normalised.

    The normaliser is fitted to all the rows. A file within the cutoff is read once, and so is a pipe, which must
    therefore fit in memory. `keep_given` says that `given_blocks` will be needed. The rows of a bare array are
    named by their numbers.
    """

    def __init__(
        self,
        source: TableSource,
        role: str,
        steps: Sequence[str],
        *,
        cutoff: int = 0,
        wanted: Collection[str] = (),
        keep_given: bool = False,
        encoding: str = "utf-8",
    ) -> None:
        source = unwrapped(source)
        self.has_words = isinstance(source, str | os.PathLike | Embeddings)
        self.name = input_name(source) if isinstance(source, str | os.PathLike) else role
        self.path: Path | None = None
        self._encoding = encoding
        self._given: Embeddings | None = None
        if isinstance(source, str | os.PathLike) and source != "-" and Path(source).is_file():
            self.path = Path(source).absolute()
            self._signature = _signature(self.path)
            head, is_whole = _read_head(source, cutoff, encoding)
            self._given = head if is_whole and keep_given else None
        else:
            given = load(source, encoding=encoding) if isinstance(source, str | os.PathLike) else _checked(source, role)
            head = given.head(cutoff or None)
            self._given, is_whole = given, head is given
        self.width = matrix(self.name, head.vectors).shape[1]
        self.sample_digest = digest(head.head(_DIGEST_ROWS))

        if is_whole:
            self.count = len(head)
            self.normaliser = fit_normaliser(lambda: [head.vectors], steps)
        else:
            head = self._fit_to_all_rows(head, steps, wanted)
        in_place = self._given is None and head.vectors.flags.writeable
        self.training = Embeddings(head.words, self.normaliser.apply(head.vectors, head.vectors if in_place else None))
        self._is_whole = is_whole

    def given_blocks(self, *, quiet: bool = True) -> Iterator[Embeddings]:
        """Yield all the rows as they were given."""
        if self._given is not None:
            yield from _split(self._given)
            return
        assert self.path is not None
        yield from stream(self.path, encoding=self._encoding, quiet=quiet)
        if _signature(self.path) != self._signature:
            raise InputError(f"{self.name} changed while it was being mapped")

    def normalised_blocks(self) -> Iterator[Embeddings]:
        """Yield all the rows, normalised."""
        if self._is_whole:
            return _split(self.training)
        return (Embeddings(block.words, self.normaliser.apply(block.vectors)) for block in self.given_blocks())

    def _fit_to_all_rows(self, head: Embeddings, steps: Sequence[str], wanted: Collection[str]) -> Embeddings:
        """Count the rows and fit the normaliser, and return `head` with the `wanted` rows that come after it."""
        selected = [head]
        self.count = 0

        def scan() -> Iterator[Embeddings]:
            with stage(f"Reading {Path(self.name).name}", unit="word") as advance:
                for block in self.given_blocks(quiet=False):
                    later = range(max(0, len(head) - self.count), len(block))
                    if rows := [row for row in later if block.words[row] in wanted]:
                        selected.append(Embeddings([block.words[row] for row in rows], block.vectors[rows]))
                    self.count += len(block)
                    advance(len(block))
                    yield block

        first_pass = scan()
        passes = iter([first_pass])
        self.normaliser = fit_normaliser(lambda: (block.vectors for block in next(passes, self.given_blocks())), steps)
        for _ in first_pass:  # Still unread if no step needed statistics.
            pass
        return join(selected) if len(selected) > 1 else head


def _read_head(path: StrPath, cutoff: int, encoding: str) -> tuple[Embeddings, bool]:
    """Return a file's first `cutoff` words, and whether it is done with. If not, its warnings are left for later."""
    if not cutoff:
        return load(path, encoding=encoding), True
    with open_table(path, encoding) as table:
        seems_to_fit = (table.declared or table.expected) <= cutoff
    head = load(path, limit=cutoff + 1, encoding=encoding, quiet=not seems_to_fit)
    return head.head(cutoff), seems_to_fit and len(head) <= cutoff


def _signature(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def checked_vectors(vectors: ArrayLike, name: str) -> Floats:
    """Return `vectors` as a float32 matrix that can be searched, or say which row cannot be used."""
    rows: Floats = as_given(backends.cpu_engine(), name, vectors).rows
    return rows


def join(blocks: Iterable[Embeddings], limit: int | None = None) -> Embeddings:
    """Return the first `limit` rows of `blocks` as one table, reading no further."""
    words: list[str] = []
    vectors = []
    for block in blocks:
        block = block.head(None if limit is None else limit - len(words))
        words += block.words
        vectors.append(block.vectors)
        if len(words) == limit:
            break
    return Embeddings(words, np.concatenate(vectors))


def digest(table: Embeddings) -> str:
    """Return a short hash of the words and vectors."""
    hashed = hashlib.sha256("\n".join(table.words).encode("utf-8", "surrogatepass"))
    hashed.update(np.ascontiguousarray(table.vectors).data)
    return hashed.hexdigest()[:12]


def _checked(source: Embeddings | Floats, role: str) -> Embeddings:
    vectors = checked_vectors(source.vectors if isinstance(source, Embeddings) else source, role)
    if vectors.size == 0:
        raise InputError(f"{role} is empty: its shape is {vectors.shape}")
    return source if isinstance(source, Embeddings) else Embeddings(map(str, range(len(vectors))), vectors)


def _split(table: Embeddings) -> Iterator[Embeddings]:
    step = max(1, _BLOCK_VALUES // table.width)
    for start in range(0, len(table), step):
        yield Embeddings(table.words[start : start + step], table.vectors[start : start + step])
