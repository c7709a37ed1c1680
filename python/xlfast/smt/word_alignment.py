"""Links between the words of sentence pairs, by fast_align in both directions and grow-diag-final-and."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from xlfast.backends import thread_count
from xlfast.corpus.lines import write_blocks
from xlfast.corpus.processes import run_in_process
from xlfast.errors import MissingExtraError
from xlfast.io import StrPath
from xlfast.io.archive import Arrays, read_archive, write_archive
from xlfast.io.scratch import scratch_folder
from xlfast.smt.ragged import Ragged

_KIND, _VERSION = "xlfast aligned text", 1
_PARTS = ("source", "target", "links")
_PAIRS_A_CALL = 5000


@dataclass(frozen=True)
class AlignedText:
    """Sentence pairs as numbers of `words`. A link is a source position and a target position."""

    words: list[str]
    source: Ragged
    target: Ragged
    links: Ragged

    def __len__(self) -> int:
        return len(self.links.starts) - 1

    @classmethod
    def of_word_pairs(cls, sources: Sequence[str], targets: Sequence[str]) -> "AlignedText":
        numbers: dict[str, int] = {}
        source, target = (Ragged.numbered(([word] for word in side), numbers) for side in (sources, targets))
        return cls(list(numbers), source, target, Ragged(np.zeros((len(sources), 2), np.int32), source.starts))

    @classmethod
    def joined(cls, texts: Sequence["AlignedText"]) -> "AlignedText":
        numbers: dict[str, int] = {}
        sources, targets = [], []
        for text in texts:
            renumbered = Ragged.numbered([text.words], numbers).values
            sources.append(text.source._replace(values=renumbered[text.source.values]))
            targets.append(text.target._replace(values=renumbered[text.target.values]))
        return cls(list(numbers), *map(Ragged.joined, (sources, targets, [text.links for text in texts])))

    @classmethod
    def load(cls, path: StrPath) -> "AlignedText":
        header, arrays = read_archive(path, _KIND, _VERSION)
        return cls(header["words"], *(Ragged(arrays[name], arrays[f"{name}_starts"]) for name in _PARTS))

    def save(self, path: StrPath) -> None:
        arrays: Arrays = {}
        for name in _PARTS:
            arrays[name], arrays[f"{name}_starts"] = getattr(self, name)
        write_archive(path, _KIND, _VERSION, {"words": self.words}, arrays)

    def split(self, count: int) -> list["AlignedText"]:
        """Return the first `count` pairs, and the rest."""
        parts = self.source, self.target, self.links
        spans = (0, count), (count, len(self))
        return [AlignedText(self.words, *(part.rows(*span) for part in parts)) for span in spans]

    def swapped(self) -> "AlignedText":
        links = self.links._replace(values=np.ascontiguousarray(self.links.values[:, ::-1]))
        return AlignedText(self.words, self.target, self.source, links)


def require_aligner() -> Any:
    try:
        return import_module("systran_align")
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            'word alignment needs systran-align, which comes with: pip install ".[smt]". '
            "It exists only for Python 3.10 and 3.11 on x86-64 Linux; a model trained there translates anywhere"
        ) from error


def _links(sources: Sequence[str], targets: Sequence[str], passes: int, scratch: Path, threads: int) -> Ragged:
    os.environ.update(OMP_NUM_THREADS=str(threads), OMP_WAIT_POLICY="passive")
    library = require_aligner()
    text, *tables = (str(scratch / name) for name in ("text", "forward", "backward"))
    write_blocks((f"{source} ||| {target}\n".encode() for source, target in zip(sources, targets, strict=True)), text)
    library.generate_alignment_probabilities(
        text, *tables, iterations=passes, favor_diagonal=True, optimize_tension=True, variational_bayes=True
    )
    (scratch / "room").write_bytes(bytes(1 << 16))  # On a full disk, the library cuts its tables short in silence.
    aligner = library.Aligner(*tables)
    parts = []
    for start in range(0, len(sources), _PAIRS_A_CALL):
        batch = ([line.split(" ") for line in side[start : start + _PAIRS_A_CALL]] for side in (sources, targets))
        rows = [found["alignments"] for found in aligner.align_batch(*batch)]
        places = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.int32)
        parts.append(Ragged.sized(places.reshape(-1, 2), list(map(len, rows))))
    return Ragged.joined(parts)


def align_words(sources: Sequence[str], targets: Sequence[str], *, passes: int = 5) -> AlignedText:
    """Train an aligner on these tokenised lines, of which none is empty, and align them."""
    with scratch_folder() as scratch:
        # The library holds the GIL, and its OpenMP threads would hang a later fork.
        links = run_in_process(partial(_links, sources, targets, passes, scratch, thread_count()))
    numbers: dict[str, int] = {}
    source, target = (Ragged.numbered((line.split(" ") for line in side), numbers) for side in (sources, targets))
    return AlignedText(list(numbers), source, target, links)
