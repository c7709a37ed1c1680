"""Counting the words of a corpus, and fastBPE's vocabulary files: `token count` on each line."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from xlfast._subwords import WordCounts
from xlfast.corpus.lines import Sources, as_paths, block_of, filled_lines, read_blocks, split_at_spaces, write_blocks
from xlfast.errors import FormatError
from xlfast.io import StrPath, input_name
from xlfast.io.pipeline import map_ahead

_FIRST_FIELDS = re.compile(r"[ \t]*([^ \t]+)[ \t]*([^ \t]*)")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
_VECTOR_HEADER = re.compile(r"\d+ \d+ *")


def count_blocks(blocks: Iterable[bytes]) -> WordCounts:
    """Count the words between spaces and line feeds, on all threads."""
    of_thread: defaultdict[int, WordCounts] = defaultdict(WordCounts)
    for _ in map_ahead(lambda block: of_thread[threading.get_ident()].count(block), blocks):
        pass
    total, *others = of_thread.values() or [WordCounts()]
    for counts in others:
        total.add(counts)
    return total


def count_files(sources: Sources, encoding: str) -> WordCounts:
    paths = as_paths(sources)
    return count_blocks(chain.from_iterable(read_blocks(path, "counting", encoding=encoding) for path in paths))


def count_words(sources: Sources, *, min_count: int = 1, encoding: str = "utf-8") -> dict[str, int]:
    """Return the tokens of one or more texts by falling count, and ties by rising bytes."""
    return count_files(sources, encoding).ranked(min_count)


def write_vocabulary(counts: Mapping[str, int], path: StrPath) -> None:
    write_blocks([block_of(f"{token} {count}" for token, count in counts.items())], path)


def read_vocabulary(path: StrPath) -> list[str]:
    """Return the tokens of a vocabulary file, in order."""
    tokens = []
    for number, line in filled_lines(path):
        fields = split_at_spaces(line)
        if len(fields) != 2 or not fields[1].rstrip("\t").isdecimal():
            raise FormatError(f"{input_name(path)}, line {number}: expected a token, a space and a count")
        tokens.append(fields[0])
    return tokens


def read_word_list(path: StrPath, *, encoding: str = "utf-8", may_have_header: bool = True) -> list[str]:
    """Return the words of a word list, a vocabulary file or a text vector file: the first field of each line."""
    words = []
    for number, line in filled_lines(path, encoding=encoding):
        fields = _FIRST_FIELDS.match(line)
        if not fields or (may_have_header and number == 1 and _VECTOR_HEADER.fullmatch(line)):
            continue
        if fields[2] and not _NUMBER.fullmatch(fields[2]):
            raise FormatError(f"{input_name(path)}, line {number}: expected one word, alone or followed by numbers")
        words.append(fields[1])
    if not words:
        raise FormatError(f"{input_name(path)}: the word list is empty")
    return words
