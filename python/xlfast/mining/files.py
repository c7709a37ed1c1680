"""`xlfast mine`: from texts and their vectors to LASER's output."""

import codecs
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, atomic_output, check_outputs, input_name
from xlfast.mining.margins import MARGINS, best_matches, paired_cosines
from xlfast.mining.pairs import Pairs, check_retrieval, retrieve
from xlfast.mining.sentences import Sentences, open_vectors, read_sentences
from xlfast.scale.cluster import RayAddress
from xlfast.scale.jobs import Resources
from xlfast.scale.matrices import slices

MODES = ("mine", "score", "search")
_LINES_AT_ONCE = 1 << 10


@dataclass(frozen=True)
class MiningReport:
    """The sentences of each side and the lines written. A search of texts of one length also counts its `errors`."""

    sources: int
    targets: int
    written: int
    errors: int | None


def _table(pairs: Pairs, source: Sentences, target: Sentences) -> Iterator[str]:
    tabs = 0
    for part in slices(len(pairs.scores), _LINES_AT_ONCE):
        scores, sources, targets = pairs.take(part)
        columns = [source.texts(sources), target.texts(targets)]
        tabs += sum("\t" in text for texts in columns for text in texts)
        columns = [[text.replace("\t", " ").replace("\r", " ") for text in texts] for texts in columns]
        yield "".join(
            f"{score}\t{left}\t{right}\n" for score, left, right in zip(scores.tolist(), *columns, strict=True)
        )
    if tabs:
        warnings.warn(f"{tabs:,} sentences hold a tab, which was written as a space", XlfastWarning, stacklevel=2)


def _matches(pairs: Pairs, target: Sentences) -> Iterator[str]:
    for part in slices(len(pairs.targets), _LINES_AT_ONCE):
        yield "".join(f"{text}\n" for text in target.texts(pairs.targets[part]))


def _check_lines(mode: str, names: list[str], source: Sentences, target: Sentences) -> None:
    counts = len(source.of_line), len(target.of_line)
    if mode == "score" and counts[0] != counts[1]:
        raise InputError(f"scoring needs parallel texts: {names[0]} has {counts[0]:,} lines, {names[1]} {counts[1]:,}")
    if mode == "search" and counts[0] and not counts[1]:
        raise InputError(f"{names[1]} is empty, so there is nothing to search")


def mine_files(
    source_text: StrPath,
    target_text: StrPath,
    source_embeddings: StrPath,
    target_embeddings: StrPath,
    output: StrPath,
    *,
    mode: str = "mine",
    k: int = 4,
    margin: str = "ratio",
    retrieval: str = "max",
    threshold: float | None = None,
    dim: int | None = None,
    fp16: bool = False,
    unify: bool = False,
    encoding: str = "utf-8",
    memory: int | str | None = None,
    ray: RayAddress = None,
    work: StrPath | None = None,
    device: str = "auto",
) -> MiningReport:
    """Do what LASER's mine_bitexts.py does. The options are those of `mine`, and raw rows are 1,024 wide by default.

    "mine" writes score, source and target for each pair found, and "score" for each line against the same line of the
    other text. "search" writes the best target of each source line.
    """
    if mode not in MODES:
        raise InputError(f"unknown mode {mode!r}; choose one of {', '.join(MODES)}")
    check_retrieval(retrieval, threshold)
    check_outputs([source_text, target_text, source_embeddings, target_embeddings], [output])
    vectors = open_vectors(source_embeddings, dim, fp16), open_vectors(target_embeddings, dim, fp16)
    with ExitStack() as stack:
        resources = stack.enter_context(Resources(memory, ray, work, device).resumable_beside(output))
        file = stack.enter_context(atomic_output(output))
        source = stack.enter_context(read_sentences(source_text, vectors[0], encoding, unify))
        target = stack.enter_context(read_sentences(target_text, vectors[1], encoding, unify))
        _check_lines(mode, [input_name(source_text), input_name(target_text)], source, target)

        left, right = best_matches(source.vectors, target.vectors, k, margin, resources)
        rows, columns, errors = source.of_line, target.of_line, None
        if mode == "mine":
            pairs = retrieve(left, right, retrieval, threshold)
        elif mode == "score":
            cosines = paired_cosines(source.vectors[rows], target.vectors[columns])
            pairs = Pairs(MARGINS[margin](cosines, (left.means[rows] + right.means[columns]) / 2), rows, columns)
        else:
            pairs = Pairs(left.scores[rows], rows, left.best[rows])
            errors = int(np.count_nonzero(pairs.targets != columns)) if len(rows) == len(columns) > 0 else None
        blocks = _matches(pairs, target) if mode == "search" else _table(pairs, source, target)
        file.writelines(codecs.iterencode(blocks, encoding, "surrogateescape"))
    return MiningReport(len(source.vectors), len(target.vectors), len(pairs.scores), errors)
