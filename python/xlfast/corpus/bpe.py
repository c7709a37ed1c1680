"""Byte-pair encoding, in fastBPE's formats."""

import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator

from xlfast._subwords import Codes, MergeLearner, TextSegmenter, WordCounts
from xlfast.corpus.lines import block_of, filled_lines, split_at_spaces
from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.io import StrPath, input_name
from xlfast.io.pipeline import map_ahead
from xlfast.progress import stage

_MERGES_A_STEP = 500
_SUBWORD_NMT_HEADER = ["#version:", "0.2"]


def learn_bpe(counts: WordCounts, merges: int) -> tuple[int, bytes]:
    """Return the number of merges learned, and their codes file.

    The most frequent pair merges first, and ties go to the smallest (left, right) in UTF-8 bytes.
    """
    learner = MergeLearner(counts)
    lines: list[str] = []
    with stage("learning", total=merges, unit="merge") as advance:
        while step := learner.merge(min(_MERGES_A_STEP, merges - len(lines))):
            lines += [f"{left} {right} {count}" for left, right, count in step]
            advance(len(step))
    if not lines:
        raise InputError("the text has no word of two or more characters, so there is nothing to merge")
    return len(lines), block_of(lines)


def read_merges(path: StrPath) -> list[tuple[str, str]]:
    """Return the pairs of a codes file by rank. subword-nmt's files, which have a header and no counts, also load."""
    name, counted = input_name(path), True
    pairs: dict[tuple[str, str], None] = {}
    repeats = []
    for number, line in filled_lines(path):
        fields = split_at_spaces(line)
        if not pairs and fields == _SUBWORD_NMT_HEADER:
            counted = False
        elif len(fields) != 2 + counted or (counted and not fields[2].rstrip("\t").isdecimal()):
            expected = "two symbols and a count" if counted else "two symbols"
            raise FormatError(f"{name}, line {number}: expected {expected}, separated by spaces")
        elif (fields[0], fields[1]) in pairs:
            repeats.append(number)
        else:
            pairs[fields[0], fields[1]] = None
    if not pairs:
        raise FormatError(f"{name}: the codes file is empty")
    if repeats:
        message = f"{name}, line {repeats[0]}: ignored a repeat of an earlier merge ({len(repeats)} in all)"
        warnings.warn(message, XlfastWarning, stacklevel=2)
    return list(pairs)


class BpeModel:
    def __init__(self, path: StrPath, vocabulary: list[str]) -> None:
        self._codes = Codes(read_merges(path), vocabulary)

    def segment_blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        of_thread: defaultdict[int, TextSegmenter] = defaultdict(lambda: TextSegmenter(self._codes))
        return map_ahead(lambda block: of_thread[threading.get_ident()].segment(block), blocks)
