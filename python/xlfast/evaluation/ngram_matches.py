"""The n-gram counts of each line that sacrebleu scores from, for many lines at once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

import numpy as np

from xlfast.dense import Indices
from xlfast.evaluation.bootstrap import Counts

_BLEU_ORDERS, _CHRF_ORDERS = 4, 6


def _shared_ngrams(symbols: Indices, lengths: Counts, references: int, orders: int) -> Iterator[tuple[Indices, Counts]]:
    """For each order, yield the line of each distinct n-gram and its counts (texts, n-grams).

    `symbols` are those of all the texts, references first, whose lines have `lengths` (texts, lines).
    An n-gram that no system shares with a reference is not extended, since no longer one can match.
    """
    texts, lines = lengths.shape
    alphabet = int(symbols.max(initial=0)) + 1
    segments = np.repeat(np.arange(lengths.size), lengths.ravel())
    places, ends = np.arange(len(symbols)), lengths.ravel().cumsum()[segments]
    text, ngram = np.divmod(segments, lines)
    line = np.arange(lines)
    for _ in range(orders):
        keys, ngram = np.unique(ngram * alphabet + symbols[places], return_inverse=True)
        line = line[keys // alphabet]
        counts = np.bincount(text * len(keys) + ngram, minlength=texts * len(keys)).reshape(texts, len(keys))
        yield line, counts
        shared = np.minimum(counts[:references].max(axis=0), counts[references:].max(axis=0)) > 0
        kept = np.flatnonzero(shared[ngram] & (places + 1 < ends))
        places, ends, text, ngram = places[kept] + 1, ends[kept], text[kept], ngram[kept]


def _matches(line: Indices, systems: Counts, reference: Counts, lines: int) -> Counts:
    """Return each system's matches in each line, (systems, lines)."""
    return np.array([np.bincount(line, clipped, lines) for clipped in np.minimum(systems, reference)], np.int64)


def _totals(lengths: Counts, orders: int) -> Counts:
    return np.asarray(lengths[..., None] - np.arange(orders)).clip(0)


def bleu_counts(texts: Sequence[Sequence[str]], references: int) -> Counts:
    """Return (lines, systems, 10): the length, the closest reference's, each order's matches, and each order's total.

    `texts` are tokenised: the references, then the systems.
    """
    tokens = [line.split() for lines in texts for line in lines]
    lengths = np.array(list(map(len, tokens))).reshape(len(texts), -1)
    numbers: dict[str, int] = {}
    symbols = np.fromiter(map(numbers.setdefault, chain.from_iterable(tokens), count()), np.int64)
    matches = [
        _matches(line, counts[references:], counts[:references].max(axis=0), lengths.shape[1])
        for line, counts in _shared_ngrams(symbols, lengths, references, _BLEU_ORDERS)
    ]
    given, wanted = lengths[references:], np.sort(lengths[:references], axis=0)  # The shorter wins a tie.
    closest = np.take_along_axis(wanted, np.abs(given - wanted[:, None]).argmin(axis=0), axis=0)
    return np.dstack([given, closest, *matches, _totals(given, _BLEU_ORDERS)]).swapaxes(0, 1)


def chrf_counts(texts: Sequence[Sequence[str]], references: int, f_score: Callable[[list[int]], float]) -> Counts:
    """Return (lines, systems, 18): each order's total, reference's total and matches, for the best reference."""
    squeezed = ["".join(line.split()) for lines in texts for line in lines]
    lengths = np.array(list(map(len, squeezed))).reshape(len(texts), -1)
    symbols = np.frombuffer("".join(squeezed).encode("utf-32-le", "surrogatepass"), "<u4")
    totals, lines = _totals(lengths, _CHRF_ORDERS), lengths.shape[1]
    table = np.empty((references, len(texts) - references, lines, _CHRF_ORDERS, 3), np.int64)
    table[..., 1] = totals[:references, None]
    table[..., 0] = totals[references:] * (table[..., 1] > 0)
    for order, (line, counts) in enumerate(_shared_ngrams(symbols, lengths, references, _CHRF_ORDERS)):
        for reference in range(references):
            table[reference, :, :, order, 2] = _matches(line, counts[references:], counts[reference], lines)
    rows = table.reshape(references, -1, 3 * _CHRF_ORDERS)
    best = np.argmax([list(map(f_score, each)) for each in rows.tolist()], axis=0) if references > 1 else 0
    return np.reshape(rows[best, np.arange(rows.shape[1])], (-1, lines, rows.shape[2])).swapaxes(0, 1)
