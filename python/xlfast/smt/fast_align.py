"""fast_align in both directions and grow-diag-final-and, by whichever of two libraries is installed."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from xlfast.backends import thread_count
from xlfast.corpus.lines import write_blocks
from xlfast.corpus.processes import run_in_process
from xlfast.errors import MissingExtraError
from xlfast.io.scratch import scratch_folder
from xlfast.smt.ragged import Ragged

Lines = Sequence[str]
Aligner = Callable[[Lines, Lines, int, Path], Iterator[Ragged]]

_PAIRS_A_CALL = 5000


def _batches(sources: Lines, targets: Lines) -> Iterator[list[list[list[str]]]]:
    for start in range(0, len(sources), _PAIRS_A_CALL):
        yield [[line.split(" ") for line in side[start : start + _PAIRS_A_CALL]] for side in (sources, targets)]


def _by_systran(sources: Lines, targets: Lines, passes: int, scratch: Path) -> Iterator[Ragged]:
    library = import_module("systran_align")
    text, *tables = (str(scratch / name) for name in ("text", "forward", "backward"))
    write_blocks((f"{source} ||| {target}\n".encode() for source, target in zip(sources, targets, strict=True)), text)
    library.generate_alignment_probabilities(
        text, *tables, iterations=passes, favor_diagonal=True, optimize_tension=True, variational_bayes=True
    )
    (scratch / "room").write_bytes(bytes(1 << 16))  # On a full disk, the library cuts its tables short in silence.
    aligner = library.Aligner(*tables)
    for batch in _batches(sources, targets):
        rows = [found["alignments"] for found in aligner.align_batch(*batch)]
        places = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.int32)
        yield Ragged.sized(places.reshape(-1, 2), list(map(len, rows)))


def _trained(model: Any, sources: Lines, targets: Lines, passes: int) -> Any:
    for source, target in zip(sources, targets, strict=True):
        model.add_sentence_pair(source.split(" "), target.split(" "))
    model.start_training()
    for _ in range(passes):
        model.train()
    model.end_training()
    return model


def _by_thot(sources: Lines, targets: Lines, passes: int, scratch: Path) -> Iterator[Ragged]:
    library = import_module("thot").alignment
    # Thot would take words such as NULL for its own symbols.
    sources, targets = (["_" + line.replace(" ", " _") for line in side] for side in (sources, targets))
    forward = _trained(library.FastAlignModel(), sources, targets, passes)
    backward = _trained(library.FastAlignModel(), targets, sources, passes)
    aligner = library.SymmetrizedAligner(forward, backward)
    aligner.heuristic = library.SymmetrizationHeuristic.GROW_DIAG_FINAL_AND
    for batch in _batches(sources, targets):
        rows = [np.argwhere(matrix.to_numpy()) for _, matrix in aligner.get_best_alignments(*batch)]
        yield Ragged.sized(np.concatenate(rows).astype(np.int32, order="C"), list(map(len, rows)))


# By module name, the faster first.
ALIGNERS: dict[str, Aligner] = {"systran_align": _by_systran, "thot": _by_thot}


def require_aligner() -> Aligner:
    for module, aligner in ALIGNERS.items():
        if find_spec(module):
            return aligner
    raise MissingExtraError(
        'word alignment needs systran-align or sil-thot, which come with: pip install ".[smt]". '
        "They exist only for Python 3.10 to 3.14 on x86-64; a model trained there translates anywhere"
    )


def _links(aligner: Aligner, sources: Lines, targets: Lines, passes: int, scratch: Path, threads: int) -> Ragged:
    os.environ.update(OMP_NUM_THREADS=str(threads), OMP_WAIT_POLICY="passive")
    return Ragged.joined(list(aligner(sources, targets, passes, scratch)))


def link_words(sources: Lines, targets: Lines, passes: int) -> Ragged:
    """Return the links of each pair of lines, as rows of a source position and a target position."""
    with scratch_folder() as scratch:
        # The libraries hold the GIL, and their OpenMP threads would hang a later fork.
        return run_in_process(partial(_links, require_aligner(), sources, targets, passes, scratch, thread_count()))
