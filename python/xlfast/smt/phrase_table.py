"""Phrase tables: built from arrays of numbers, stored in one file, and used through a memory map."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlfast import _decoder
from xlfast._decoder import MAX_PHRASE_WORDS, REORDERING_SCORES
from xlfast.backends import thread_count
from xlfast.corpus.lines import block_of
from xlfast.corpus.ngrams import pair_keys, split_keys
from xlfast.errors import InputError
from xlfast.io import StrPath
from xlfast.io.archive import Arrays
from xlfast.smt.mapped import MappedFormat, Rows

# csrc/decoder/phrase_table.h says what each array holds.
FORMAT = MappedFormat(
    "xlfast phrase table",
    1,
    {
        "source_words": "u1",
        "target_words": "u1",
        "edges": "<i8",
        "entry_starts": "<i8",
        "targets": "<u4",
        "target_starts": "<i8",
        "target_tokens": "<u4",
        "scores": "<f4",
        "reordering": "<f4",
    },
)
MAX_ENTRIES = (1 << 31) - 1
PADDING = -1
_TOKEN = re.compile("[^ \t-\r\ud800-\udfff]+")


@dataclass(frozen=True)
class Phrases:
    """Row i of `tokens` (phrases, width) spells phrase i as indices into `words`, padded on the right with -1."""

    words: Sequence[str]
    tokens: NDArray[np.int32]


class Entry(NamedTuple):
    target: str
    scores: tuple[float, ...]
    reordering: tuple[float, ...] | None


class PhraseTable:
    """A stored table, as `write_table` writes it. Its length is the number of entries."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with FORMAT.open(path) as (_, arrays):
            _check_stored(arrays)
            self.native = _decoder.PhraseTable(arrays)
        self._arrays = arrays
        self.entry_starts: NDArray[np.int64] = arrays["entry_starts"]
        self.columns: int = arrays["scores"].shape[1]
        self.has_reordering = "reordering" in arrays

    def __len__(self) -> int:
        return len(self._arrays["targets"])

    def lookup(self, phrase: str) -> list[Entry]:
        """Return the entries of a tokenised source phrase, in the order in which they were given."""
        node = self.native.node_of(phrase)
        return [
            Entry(
                self.native.target_text(entry),
                tuple(self._arrays["scores"][entry].tolist()),
                tuple(self._arrays["reordering"][entry].tolist()) if self.has_reordering else None,
            )
            for entry in range(self.entry_starts[node], self.entry_starts[node + 1])
        ]


def _all_below(values: NDArray[Any], limit: float) -> bool:
    """Return whether all values lie in [0, limit), which NaN does not."""
    return values.size == 0 or bool(values.min() >= 0 and values.max() < limit)


def _divides(starts: NDArray[np.int64], total: int, sizes: range) -> bool:
    within = _all_below(starts, total + 1) and starts[0] == 0 and starts[-1] == total
    return within and _all_below(np.diff(starts) - sizes.start, len(sizes))


def _check_stored(arrays: Arrays) -> None:
    """The checksum finds accidents; this keeps the native code inside the arrays of any file at all."""
    edges, targets, tokens, scores = (arrays[name] for name in ("edges", "targets", "target_tokens", "scores"))
    source_words, target_words = (
        arrays[name].tobytes().decode().count("\n") for name in FORMAT.types if "words" in name
    )
    parents, words = split_keys(edges)
    sound = (
        all(array.ndim == (2 if name in ("scores", "reordering") else 1) for name, array in arrays.items())
        and len(scores) == len(targets)
        and ("reordering" not in arrays or arrays["reordering"].shape == (len(targets), REORDERING_SCORES))
        and _all_below(parents, len(edges))
        and bool((parents <= np.arange(len(edges))).all())
        and _all_below(words, source_words)
        and len(arrays["entry_starts"]) == len(edges) + 2
        and _divides(arrays["entry_starts"], len(targets), range(len(targets) + 1))
        and _divides(arrays["target_starts"], len(tokens), range(1, MAX_PHRASE_WORDS + 1))
        and _all_below(targets, len(arrays["target_starts"]) - 1)
        and _all_below(tokens, target_words)
    )
    if not sound:
        raise ValueError("its arrays do not fit together")


def _used_part(phrases: Phrases, ids: NDArray[Any], side: str) -> tuple[NDArray[np.uint8], NDArray[Any], NDArray[Any]]:
    """Return the words and the rows that `ids` use, and each old row's place among those."""
    tokens = np.asarray(phrases.tokens)
    if tokens.ndim != 2 or tokens.dtype.kind != "i":
        raise InputError(f"the {side} tokens must be a matrix of signed integers")
    if (ids.size and ids.dtype.kind not in "iu") or not _all_below(ids, len(tokens)):
        raise InputError(f"the {side} ids must be integers from 0 to {len(tokens) - 1}")
    is_used = np.zeros(len(tokens), bool)
    is_used[ids] = True
    tokens = tokens[is_used]
    filled = tokens != PADDING
    if not filled.any(axis=1).all() or (filled[:, 1:] > filled[:, :-1]).any() or filled[:, MAX_PHRASE_WORDS:].any():
        raise InputError(f"each {side} phrase must have 1 to {MAX_PHRASE_WORDS} words, with padding only after them")
    if not _all_below(tokens[filled], len(phrases.words)):
        raise InputError(f"the {side} tokens must be -1 or indices into the {len(phrases.words):,} words")
    numbers: dict[str, int] = {}
    renumbered = np.full(len(phrases.words) + 1, PADDING, np.int32)
    for old in np.flatnonzero(np.bincount(tokens[filled])).tolist():
        word = phrases.words[old]
        if not _TOKEN.fullmatch(word):
            raise InputError(f"the {side} word {word!r} is empty, holds white space or is not valid Unicode")
        renumbered[old] = numbers.setdefault(word, len(numbers))
    return np.frombuffer(block_of(numbers), np.uint8), renumbered[tokens], is_used.cumsum(dtype=np.uint32) - 1


def _trie(tokens: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Return the edges, level by level and so in rising order, and the node of each row."""
    nodes = np.zeros(len(tokens), np.int32)
    edges = np.empty(0, np.int64)
    for words in tokens.T:
        longer = np.flatnonzero(words != PADDING)
        level, places = np.unique(pair_keys(nodes[longer], words[longer]), return_inverse=True)
        nodes[longer] = len(edges) + 1 + places
        edges = np.concatenate([edges, level])
    return edges, nodes.view(np.uint32)


def _probabilities(values: ArrayLike, name: str, rows: int, columns: int | None = None) -> NDArray[np.float32]:
    array = np.ascontiguousarray(values, np.float32)
    if array.ndim != 2 or array.shape != (rows, columns or max(array.shape[1], 1)):
        raise InputError(f"the {name} must have the shape ({rows}, {columns or 'columns'}), not {array.shape}")
    if not _all_below(array, np.inf):
        raise InputError(f"the {name} must be probabilities, but some are negative, infinite or NaN")
    return array


def write_table(
    out: StrPath,
    source: Phrases,
    target: Phrases,
    source_ids: ArrayLike,
    target_ids: ArrayLike,
    scores: ArrayLike,
    *,
    reordering: ArrayLike | None = None,
    limit: int | None = None,
) -> PhraseTable:
    """Store a table at `out`. Entry e translates the row `source_ids[e]` of `source` as the row `target_ids[e]`.

    `scores` (entries, columns) and `reordering` (entries, 6) are plain probabilities, in Moses's order. With `limit`,
    each source phrase keeps that many entries: those with the largest product of scores.
    """
    sources, targets = np.asarray(source_ids), np.asarray(target_ids)
    if sources.ndim != 1 or sources.shape != targets.shape:
        raise InputError(f"the ids must be two vectors of one length, not {sources.shape} and {targets.shape}")
    if len(sources) > MAX_ENTRIES:
        raise InputError(f"{len(sources):,} entries are past the limit of {MAX_ENTRIES:,}")
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    values = {"scores": _probabilities(scores, "scores", len(sources))}
    if reordering is not None:
        values["reordering"] = _probabilities(reordering, "reordering scores", len(sources), REORDERING_SCORES)

    source_words, source_tokens, source_places = _used_part(source, sources, "source")
    edges, nodes = _trie(source_tokens)
    entry_starts, order = _decoder.group_entries(
        nodes[source_places[sources]], len(edges) + 1, values["scores"], limit or MAX_ENTRIES, thread_count()
    )
    targets = targets[order]
    target_words, target_tokens, target_places = _used_part(target, targets, "target")
    filled = target_tokens != PADDING
    arrays: dict[str, NDArray[Any] | Rows] = {
        "source_words": source_words,
        "target_words": target_words,
        "edges": edges,
        "entry_starts": entry_starts,
        "targets": Rows(target_places, targets),
        "target_starts": np.concatenate([[0], filled.sum(axis=1).cumsum()]),
        "target_tokens": target_tokens[filled],
    }
    FORMAT.write(out, {}, arrays | {name: Rows(array, order) for name, array in values.items()})
    return PhraseTable(out)
