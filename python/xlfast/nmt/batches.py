"""Batches of sentence pairs. They follow from the data and the settings alone, never from the hardware."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import InputError
from xlfast.nmt.settings import MAX_TOKENS
from xlfast.nmt.tables import END, PADDING, START
from xlfast.nmt.vocabulary import Sentences

Indices = NDArray[np.int64]
Batch = dict[str, Indices]


def padded(sentences: Sentences, rows: Indices) -> tuple[Indices, Indices]:
    """Return these sentences as the rows of a padded matrix, and their lengths."""
    starts, stops = sentences.starts[rows], sentences.starts[rows + 1]
    positions = starts[:, None] + np.arange((stops - starts).max())
    ids = sentences.ids.take(positions, mode="clip").astype(np.int64)
    return np.where(positions < stops[:, None], ids, PADDING), stops - starts


def source_batch(source: Sentences, rows: Indices) -> Batch:
    """Return the encoder's input in OpenNMT-py's form."""
    ids, lengths = padded(source, rows)
    return {"src": ids[..., None], "srclen": lengths}


def cut_by_tokens(order: Indices, sizes: Indices, batch_tokens: int) -> list[Indices]:
    """Cut `order`, along which `sizes` never fall, into runs of at most `batch_tokens` tokens, padding included."""
    batches, stop = [], len(order)
    while stop:
        start = max(0, stop - max(1, batch_tokens // int(sizes[order[stop - 1]])))
        batches.append(order[start:stop])
        stop = start
    return batches


class Pairs:
    """Parallel sentences, batched by length so that little is padding."""

    def __init__(self, source: Sentences, target: Sentences, batch_tokens: int) -> None:
        self.source, self.target = source, target
        self._batch_tokens = batch_tokens
        self._sizes = np.maximum(source.lengths, target.lengths + 1)
        self._usable = np.flatnonzero(self._sizes <= MAX_TOKENS)
        if not len(self._usable):
            raise InputError(f"every pair has over {MAX_TOKENS} subword pieces; do the codes fit this text?")

    def epoch(self, seed: int, number: int) -> list[Indices]:
        """Return the rows of each batch of one pass."""
        random = np.random.default_rng([seed, number])
        order = random.permutation(self._usable)
        order = order[np.argsort(self._sizes[order], kind="stable")]
        batches = cut_by_tokens(order, self._sizes, self._batch_tokens)
        return [batches[position] for position in random.permutation(len(batches))]

    def batch(self, rows: Indices) -> Batch:
        ids, lengths = padded(self.target, rows)
        target = np.pad(ids, ((0, 0), (1, 1)), constant_values=PADDING)
        target[:, 0] = START
        target[np.arange(len(rows)), lengths + 1] = END
        return source_batch(self.source, rows) | {"tgt": target[..., None]}

    def endless(self, seed: int, skipped: int) -> Iterator[Batch]:
        """Yield batches, epoch after epoch, from batch number `skipped` on."""
        first_epoch, skipped = divmod(skipped, len(self.epoch(seed, 0)))
        for number in count(first_epoch):
            yield from map(self.batch, self.epoch(seed, number)[skipped:])
            skipped = 0
