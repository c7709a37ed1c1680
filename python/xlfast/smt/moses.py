"""Moses's text formats: phrase tables, reordering tables and the weights of a moses.ini."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast._decoder import REORDERING_SCORES, MosesReader
from xlfast.corpus.lines import block_of, entry_blocks, filled_lines, lines_of, write_blocks
from xlfast.corpus.ngrams import ABSENT, pair_keys, positions_in
from xlfast.errors import FormatError, InputError
from xlfast.io import StrPath, check_outputs, input_name
from xlfast.io.outputs import compressed, outputs_together, raw_output
from xlfast.io.pipeline import map_ahead
from xlfast.smt import phrase_table
from xlfast.smt.mapped import blamed_on
from xlfast.smt.phrase_table import Phrases, PhraseTable
from xlfast.smt.weights import MAX_WEIGHT, Weights

_BLOCK_ENTRIES = 1 << 14
# In the order of the fields of Weights.
_FEATURES = (
    "TranslationModel0",
    "LM0",
    "WordPenalty0",
    "PhrasePenalty0",
    "Distortion0",
    "LexicalReordering0",
    "UnknownWordPenalty0",
)
_SIZES = dict.fromkeys(_FEATURES[1:], 1) | {"LexicalReordering0": REORDERING_SCORES}


def _read_entries(reader: MosesReader, path: StrPath) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.float32]]:
    with blamed_on(path):
        for block in entry_blocks(path):
            reader.read(block)
    sources, targets, scores = reader.next_file(REORDERING_SCORES)
    if not len(sources):
        raise FormatError(f"{input_name(path)}: the table is empty")
    return sources, targets, scores.reshape(len(sources), -1)


def _read_reordering(reader: MosesReader, path: StrPath, pairs: NDArray[np.int64]) -> NDArray[np.float32]:
    """Return the scores of each of `pairs`. As in Moses, a pair that is not listed is not scored."""
    sources, targets, scores = _read_entries(reader, path)
    listed, rows = np.unique(pair_keys(sources, targets), return_index=True)
    places = positions_in(listed, pairs)
    if (places == ABSENT).all():
        raise FormatError(f"{input_name(path)}: none of its phrase pairs is in the phrase table")
    matched = scores[rows[places]]
    matched[places == ABSENT] = 1
    return matched


def read_table(phrases: StrPath, out: StrPath, *, reordering: StrPath | None = None) -> PhraseTable:
    """Store a phrase table at `out`, with its msd-bidirectional-fe reordering table if it has one.

    The files may be compressed, and in any order. Fields after the scores are ignored.
    """
    check_outputs([phrases, reordering], [out])
    reader = MosesReader()
    sources, targets, scores = _read_entries(reader, phrases)
    orientations = None if reordering is None else _read_reordering(reader, reordering, pair_keys(sources, targets))
    source, target = (Phrases(lines_of(words), tokens) for words, tokens in map(reader.phrases, (False, True)))
    del reader
    return phrase_table.write_table(out, source, target, sources, targets, scores, reordering=orientations)


def _pieces(table: PhraseTable, path: StrPath, of_reordering: bool) -> Iterator[bytes | memoryview]:
    nodes = table.native.sorted_sources()
    ends = np.diff(table.entry_starts)[nodes].cumsum()
    blocks = np.split(nodes, np.flatnonzero(np.diff(ends // _BLOCK_ENTRIES)) + 1)
    return map_ahead(lambda block: compressed(table.native.moses_lines(block, of_reordering), path), blocks)


def write_table(table: PhraseTable, phrases: StrPath, *, reordering: StrPath | None = None) -> None:
    """Write a table as sorted text that reads back exactly. A name ending in .gz, .xz or .bz2 is compressed."""
    check_outputs([table.path], [phrases, reordering])
    if reordering is not None and not table.has_reordering:
        raise InputError(f"{table.path} has no reordering scores to write")
    with outputs_together() as stack:
        for path, of_reordering in ((phrases, False), (reordering, True)):
            if path is not None:
                stack.enter_context(raw_output(path)).writelines(_pieces(table, path, of_reordering))


def _weight_lines(path: StrPath) -> Iterator[tuple[int, str]]:
    in_section = False
    for number, line in filled_lines(path):
        text = line.partition("#")[0].strip()
        if text.startswith("["):
            in_section = text == "[weight]"
        elif text and in_section:
            yield number, text


def _parse_weights(text: str, where: str) -> tuple[str, tuple[float, ...]]:
    name, _, rest = map(str.strip, text.partition("="))
    if name not in _FEATURES:
        raise FormatError(f"{where}: expected one of {', '.join(_FEATURES)} and then '=', found {name!r}")
    try:
        values = tuple(map(float, rest.split()))
    except ValueError:
        values = ()
    if not values or not all(abs(value) <= MAX_WEIGHT for value in values):
        raise FormatError(f"{where}: expected weights separated by spaces, found {rest!r}")
    if len(values) != _SIZES.get(name, len(values)):
        raise FormatError(f"{where}: {name} has {len(values)} weights, but takes {_SIZES[name]}")
    return name, values


def read_weights(path: StrPath) -> Weights:
    """Read the [weight] section of a moses.ini. LexicalReordering0 and UnknownWordPenalty0 may be absent."""
    found: dict[str, tuple[float, ...]] = {}
    for number, text in _weight_lines(path):
        where = f"{input_name(path)}, line {number}"
        name, values = _parse_weights(text, where)
        if name in found:
            raise FormatError(f"{where}: {name} is given twice")
        found[name] = values
    found = {"LexicalReordering0": (), "UnknownWordPenalty0": (1.0,)} | found
    if missing := [name for name in _FEATURES if name not in found]:
        raise FormatError(f"{input_name(path)}: expected a [weight] section with {', '.join(missing)}")
    translation, (model,), (words,), (phrases,), (distortion,), reordering, (unknown,) = (found[n] for n in _FEATURES)
    return Weights(translation, model, words, phrases, distortion, reordering, unknown)


def write_weights(weights: Weights, path: StrPath) -> None:
    """Write the [weight] section of a moses.ini, which reads back exactly."""
    values = (np.atleast_1d(field).tolist() for field in astuple(weights))
    lines = [f"{name}= {' '.join(map(repr, row))}" for name, row in zip(_FEATURES, values, strict=True) if row]
    write_blocks([block_of(["[weight]", *lines])], path)
