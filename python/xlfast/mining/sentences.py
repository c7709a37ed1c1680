"""One side of a mining job: its lines, which wait on disk, and their vectors."""

import hashlib
import os
import re
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np

from xlfast.errors import FormatError
from xlfast.io import StrPath, input_name, read_lines
from xlfast.io.scratch import scratch_file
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
        return [os.pread(descriptor, end - start - 1, start).decode("utf-8", "surrogatepass") for start, end in spans]


def _unified(spool: IO[bytes], starts: Numbers) -> tuple[Numbers, Numbers]:
    """Return each line's sentence, numbered by first appearance, and each sentence's last line."""
    spool.seek(0)
    digests = bytearray()
    for start, end in pairwise(starts.data):
        digests += hashlib.blake2b(spool.read(end - start)[:-1], digest_size=_DIGEST_BYTES).digest()
    _, first_lines, groups = np.unique(np.frombuffer(digests, f"V{_DIGEST_BYTES}"), True, True)
    of_line = np.argsort(np.argsort(first_lines))[groups]
    last_lines = np.zeros(len(first_lines), np.int64)
    np.maximum.at(last_lines, of_line, np.arange(len(of_line)))
    return of_line, last_lines


def open_vectors(path: StrPath, dim: int | None, fp16: bool) -> Matrix:
    return open_matrix("embeddings", path, dim=LASER_DIM if dim is None and not is_npy(path) else dim, fp16=fp16)


def _spooled(text: StrPath, vectors: Matrix, encoding: str, spool: IO[bytes]) -> Numbers:
    """Copy the text, and return where the line of each vector starts, and where the last one ends.

    LASER ends a line at a lone carriage return, and most tools do not. The number of vectors tells which was done.
    """
    after_feeds, after_returns, blank_tail = array("q", [0]), array("q"), 0
    for _, line in read_lines(text, encoding=encoding):
        data = f"{line}\n".encode("utf-8", "surrogatepass")
        if "\r" in line:
            after_returns.extend(after_feeds[-1] + found.end() for found in re.finditer(b"\r", data))
        after_feeds.append(after_feeds[-1] + spool.write(data))
        if line.strip():
            blank_tail = after_feeds[-1]
    spool.flush()

    starts, name, count = np.frombuffer(after_feeds, np.int64), input_name(text), len(vectors)
    readings = [starts, np.union1d(starts, after_returns)] if after_returns else [starts]
    # Blank lines at the end need no vectors.
    fitting = [ends[: count + 1] for ends in readings if count < len(ends) and ends[count] >= blank_tail]
    if not fitting:
        raise FormatError(
            f"{name} has {len(starts) - 1:,} lines, but {vectors.name} has {count:,} {vectors.dtype.name} "
            f"vectors of width {vectors.width}; each line needs one. For a raw file, check --dim and --fp16"
        )
    if not np.array_equal(fitting[0], fitting[-1]):
        raise FormatError(
            f"{name}, line {np.searchsorted(starts, after_returns[0])}: the vectors fit whether or not this carriage "
            "return ends a line; replace it with a line feed if it does, and with a space if not"
        )
    return fitting[0]


@contextmanager
def read_sentences(text: StrPath, vectors: Matrix, encoding: str, unify: bool) -> Iterator[Sentences]:
    with scratch_file() as spool:
        starts = _spooled(text, vectors, encoding, spool)
        of_line, lines = _unified(spool, starts) if unify else (np.arange(len(vectors)),) * 2
        yield Sentences(vectors[lines] if len(lines) < len(vectors) else vectors, of_line, spool, starts, lines)
