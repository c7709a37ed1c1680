"""How well the encoder's and the decoder's table agree: the pairs that hold them together, and their accuracy."""

from collections.abc import Sequence

import numpy as np

from xlfast.corpus.extra import require
from xlfast.dense import Floats, Indices
from xlfast.io import Dictionary
from xlfast.nmt.tables import SPECIALS
from xlfast.nmt.vocabulary import Sentences, index_of
from xlfast.search import csls, csls_queries
from xlfast.search.neighbours import mutual_pairs

_INDUCED_AMONG = 20_000
_COUNTED_TOKENS = 3000
_COUNTED_PAIRS = 50_000
_LEAST_MEETINGS = 5
_LEAST_DICE = 0.3
_FIRST = len(SPECIALS)


def induce_pairs(source: Floats, target: Floats) -> Indices:
    """Return the (source row, target row) pairs that are mutual CSLS neighbours among the frequent tokens."""
    frequent = slice(_FIRST, _FIRST + _INDUCED_AMONG)
    forward, backward = csls(source[frequent], target[frequent], device="cpu")
    return mutual_pairs(forward.indices[:, 0], backward.indices[:, 0]) + _FIRST


def cooccurring_pairs(source: Sentences, target: Sentences) -> Indices:
    """Return the frequent tokens that most often meet in a sentence pair: a lexicon that owes nothing to vectors."""
    sparse = require("scipy.sparse", "nmt")
    holders = []
    for side in (source, target):
        starts = side.starts[: _COUNTED_PAIRS + 1]
        ids = side.ids[: starts[-1]].copy()
        counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, starts.copy()))
        counts.sum_duplicates()
        holders.append(counts[:, _FIRST:_COUNTED_TOKENS].sign())
    meetings = (holders[0].T @ holders[1]).toarray()
    if not meetings.size:
        return np.empty((0, 2), np.int64)
    dice = 2 * meetings / np.maximum(1, holders[0].sum(axis=0)[:, None] + holders[1].sum(axis=0))
    pairs = mutual_pairs(dice.argmax(axis=1), dice.argmax(axis=0))
    cells = tuple(pairs.T)
    return np.asarray(pairs[(meetings[cells] >= _LEAST_MEETINGS) & (dice[cells] >= _LEAST_DICE)] + _FIRST)


def listed_pairs(dictionary: Dictionary, tokens: Sequence[Sequence[str]]) -> Indices:
    """Return the rows of the dictionary's pairs that are one token on each side."""
    source, target = (index_of(side[_FIRST:]) for side in tokens)
    return dictionary.match(source, target).pairs + _FIRST


def lexicon_accuracy(source: Floats, target: Floats, pairs: Indices) -> float | None:
    """Return the share of the source rows in `pairs` whose best target row by CSLS is listed; None for no pairs."""
    if not len(pairs):
        return None
    queries, of_pair = np.unique(pairs[:, 0], return_inverse=True)
    found = csls_queries(source[_FIRST:], target[_FIRST:], queries - _FIRST, device="cpu").indices[:, 0] + _FIRST
    return len(np.unique(of_pair[found[of_pair] == pairs[:, 1]])) / len(queries)
