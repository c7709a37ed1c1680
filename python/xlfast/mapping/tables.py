"""One side of an alignment. Its training rows are held in memory; the rest of a large file is streamed."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from xlfast import backends
from xlfast.dense import Floats
from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, input_name, stream
from xlfast.normalisation import fit_normaliser
from xlfast.progress import stage
from xlfast.search.operands import as_given, matrix

TableSource = StrPath | Embeddings | Floats

_BLOCK_VALUES = 1 << 21
_DIGEST_ROWS = 1000


class Table:
    """`training` holds the first `cutoff` words (0 is all) and any `wanted` ones after them, normalised.

    The normaliser is fitted to all the rows. A file within the cutoff is read once, and so is a pipe, which must
    therefore fit in memory. The rows of a bare array are named by their numbers.
    """

    def __init__(
        self,
        source: TableSource,
        role: str,
        steps: Sequence[str],
        *,
        cutoff: int = 0,
        wanted: Collection[str] = (),
        encoding: str = "utf-8",
    ) -> None:
        self.has_words = isinstance(source, str | os.PathLike | Embeddings)
        self.name = role
        self.path: Path | None = None
        self.count = 0
        self._cutoff, self._wanted, self._encoding = cutoff, wanted, encoding
        self._held: list[Embeddings] | None = []
        self._selected: list[Embeddings] = []
        if isinstance(source, str | os.PathLike):
            self.name = input_name(source)
            self.path = Path(source).absolute() if source != "-" and Path(source).is_file() else None
            self._signature = self._file_signature()
            blocks: Iterator[Embeddings] = stream(source, encoding=encoding)
        else:
            blocks = _split(_checked(source, role))

        with stage(f"Reading {Path(self.name).name}", unit="word") as advance:
            first_pass = self._scan(blocks, advance)
            passes = iter([first_pass])
            self.normaliser = fit_normaliser(lambda: (block.vectors for block in next(passes, self.blocks())), steps)
            for _ in first_pass:  # Unread if no step needed statistics.
                pass
        self.width = self._selected[0].width
        self.sample_digest = digest(join(self._selected, _DIGEST_ROWS))
        self.training = self._normalise_selected()

    def blocks(self) -> Iterator[Embeddings]:
        """Yield all the rows as they were given."""
        if self._held is not None:
            yield from self._held
            return
        assert self.path is not None
        yield from stream(self.path, encoding=self._encoding, quiet=True)
        if self._file_signature() != self._signature:
            raise InputError(f"{self.name} changed while it was being mapped")

    def _scan(self, blocks: Iterator[Embeddings], advance: Callable[[int], None]) -> Iterator[Embeddings]:
        for block in blocks:
            matrix(self.name, block.vectors)  # Refuses a width that no search takes.
            room = max(0, self._cutoff - self.count) if self._cutoff else len(block)
            if room:
                self._selected.append(block.head(room))
            if room < len(block):
                rows = [row for row in range(room, len(block)) if block.words[row] in self._wanted]
                self._selected.append(Embeddings([block.words[row] for row in rows], block.vectors[rows]))
                if self.path is not None:
                    self._held = None
            if self._held is not None:
                self._held.append(block)
            self.count += len(block)
            advance(len(block))
            yield block

    def _normalise_selected(self) -> Embeddings:
        words = [word for block in self._selected for word in block.words]
        rows = np.empty((len(words), self.width), np.float32)
        end = len(rows)
        while self._selected:  # Frees each block as the array fills.
            block = self._selected.pop()
            self.normaliser.apply(block.vectors, rows[end - len(block) : end])
            end -= len(block)
        return Embeddings(words, rows)

    def _file_signature(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path else None
        return (status.st_size, status.st_mtime_ns) if status else None


def _checked(source: Embeddings | Floats, role: str) -> Embeddings:
    vectors = checked_vectors(source.vectors if isinstance(source, Embeddings) else source, role)
    if vectors.size == 0:
        raise InputError(f"{role} is empty: its shape is {vectors.shape}")
    return source if isinstance(source, Embeddings) else Embeddings(map(str, range(len(vectors))), vectors)


def _split(table: Embeddings) -> Iterator[Embeddings]:
    step = max(1, _BLOCK_VALUES // table.width)
    for start in range(0, len(table), step):
        yield Embeddings(table.words[start : start + step], table.vectors[start : start + step])


def checked_vectors(vectors: ArrayLike, name: str) -> Floats:
    """Return `vectors` as a float32 matrix that can be searched, or say which row cannot be used."""
    return as_given(backends.engine("cpu"), name, vectors).rows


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
    hashed.update(table.vectors.data)
    return hashed.hexdigest()[:12]
