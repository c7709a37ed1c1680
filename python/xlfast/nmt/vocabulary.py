"""The tokens that a model knows, and text as their ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlfast.corpus.lines import lines_of, read_blocks, split_at_spaces
from xlfast.corpus.subwords import Segmenter
from xlfast.corpus.vocabulary import count_blocks
from xlfast.io import Embeddings
from xlfast.nmt.settings import Settings
from xlfast.nmt.tables import SPECIALS, UNKNOWN

_SWAPPED_IN = 10_000


def _blocks(path: Path, segmenter: Segmenter | None) -> Iterable[bytes]:
    blocks = read_blocks(path, "reading")
    return segmenter.segment_blocks(blocks) if segmenter else blocks


def segmenter_for(codes: Path | None, tokens: Iterable[str]) -> Segmenter | None:
    """Return what splits words into these pieces, so that only an unseen character is unknown."""
    return Segmenter(codes, list(tokens)) if codes else None


def _side_counts(path: Path, codes: Path | None, extra: Sequence[str], min_count: int) -> dict[str, int]:
    counts = count_blocks(_blocks(path, Segmenter(codes) if codes else None)).ranked(min_count)
    if codes is None:
        return counts
    # Rare pieces are split further, which makes some of their parts worth a row.
    parts = count_blocks(_blocks(path, segmenter_for(codes, chain(counts, extra, SPECIALS)))).ranked(1)
    return {token: count for token, count in parts.items() if count > 1 or min_count == 1}


def build_vocabularies(
    train: Sequence[Path], codes: Path | None, vectors: Sequence[Embeddings], settings: Settings
) -> list[list[str]]:
    """Return the source's and the target's tokens, most frequent first, after the special ones.

    The source also gets words that have a vector but are rare in the training text, or absent from it. So does the
    target if words are swapped, since nothing else would teach a model to write them.
    """
    with_vector = vectors[0].words[: settings.vocabulary] if vectors else []
    swapped_in = vectors[1].words[:_SWAPPED_IN] if vectors and settings.swap else []
    source = Counter(_side_counts(train[0], codes, with_vector, settings.min_count))
    target = Counter(_side_counts(train[1], codes, swapped_in, settings.min_count))
    if settings.shared_vocabulary:
        source = target = source + target
        with_vector = swapped_in = [*swapped_in, *with_vector]

    def listed(counts: Counter[str], extra: Sequence[str]) -> list[str]:
        tokens = dict.fromkeys(chain(SPECIALS, (token for token, _ in counts.most_common()), extra))
        return list(tokens)[: settings.vocabulary + len(SPECIALS)]

    return [listed(source, with_vector), listed(target, swapped_in)]


def index_of(tokens: Sequence[str]) -> dict[str, int]:
    return {token: row for row, token in enumerate(tokens)}


@dataclass(frozen=True)
class Sentences:
    """Sentence `i` is `ids[starts[i]:starts[i + 1]]`."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, blocks: Iterable[Sequence[Sequence[str]]], index: Mapping[str, int]) -> "Sentences":
        """Number the tokens of sentences, which come a block at a time."""
        ids, lengths = [], [0]
        for sentences in blocks:
            ids.append(np.fromiter(map(index.get, chain.from_iterable(sentences), repeat(UNKNOWN)), np.int32))
            lengths += map(len, sentences)
        return cls(np.concatenate(ids), np.cumsum(lengths))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)


def read_sentences(path: Path, codes: Path | None, tokens: Sequence[str]) -> Sentences:
    """Segment and number a file of tokens."""
    blocks = _blocks(path, segmenter_for(codes, tokens))
    return Sentences.of((list(map(split_at_spaces, lines_of(block))) for block in blocks), index_of(tokens))
