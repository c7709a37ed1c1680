"""One side of a mining job: its lines, which wait on disk, and their vectors."""

import hashlib
import os
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

import numpy as np

from xlfast.errors import FormatError
from xlfast.io import StrPath, input_name, read_lines
from xlfast.scale.matrices import Matrix, Numbers, is_npy, open_matrix

LASER_DIM = 1024
_DIGEST_BYTES = 16


@dataclass(frozen=True)
class Sentences:
    """Row i of `vectors` belongs to sentence i, and line j holds the sentence `of_line[j]`."""

    vectors: Matrix
    of_line: Numbers
    _spool: IO[bytes]
    _starts: Numbers
    _lines: Numbers

    def texts(self, sentences: Numbers) -> list[str]:
        lines, descriptor = self._lines[sentences], self._spool.fileno()
        spans = zip(self._starts[lines].tolist(), self._starts[lines + 1].tolist(), strict=True)
        return [os.pread(descriptor, end - start, start).decode("utf-8", "surrogatepass") for start, end in spans]


def _unified(digests: bytearray) -> tuple[Numbers, Numbers]:
    """Return each line's sentence, numbered by first appearance, and each sentence's last line."""
    _, first_lines, groups = np.unique(np.frombuffer(digests, f"V{_DIGEST_BYTES}"), True, True)
    of_line = np.argsort(np.argsort(first_lines))[groups]
    last_lines = np.zeros(len(first_lines), np.int64)
    np.maximum.at(last_lines, of_line, np.arange(len(of_line)))
    return of_line, last_lines


def open_vectors(path: StrPath, dim: int | None, fp16: bool) -> Matrix:
    return open_matrix("embeddings", path, dim=LASER_DIM if dim is None and not is_npy(path) else dim, fp16=fp16)


@contextmanager
def read_sentences(text: StrPath, vectors: Matrix, encoding: str, unify: bool) -> Iterator[Sentences]:
    with tempfile.TemporaryFile() as spool:
        starts, digests = array("q", [0]), bytearray()
        count = 0
        for number, line in read_lines(text, encoding=encoding):
            if number > len(vectors) and not line.strip():
                continue  # Blank lines at the end need no vectors.
            count = number
            data = line.encode("utf-8", "surrogatepass")
            starts.append(starts[-1] + spool.write(data))
            if unify:
                digests += hashlib.blake2b(data, digest_size=_DIGEST_BYTES).digest()
        spool.flush()
        if count != len(vectors):
            raise FormatError(
                f"{input_name(text)} has {count:,} lines, but {vectors.name} has {len(vectors):,} {vectors.dtype.name} "
                f"vectors of width {vectors.width}; each line needs one. For a raw file, check --dim and --fp16"
            )
        of_line, lines = _unified(digests) if unify else (np.arange(count),) * 2
        digests.clear()
        vectors = vectors[lines] if len(lines) < count else vectors
        yield Sentences(vectors, of_line, spool, np.frombuffer(starts, np.int64), lines)
