"""Phrase tables with lexical reordering, from word-aligned text."""

import numpy as np
from numpy.typing import ArrayLike

from xlfast._alignment import LONGEST_PHRASE, phrase_pairs
from xlfast.backends import thread_count
from xlfast.io import StrPath
from xlfast.smt.phrase_table import Phrases, PhraseTable, write_table
from xlfast.smt.word_alignment import AlignedText

DISCOUNT = 0.7
LEAST_PROBABILITY = 1e-4
TRANSLATIONS_A_PHRASE = 100


def extract_table(
    text: AlignedText,
    out: StrPath,
    *,
    weights: ArrayLike = 1.0,
    discount: float = DISCOUNT,
    longest_seen_once: int = LONGEST_PHRASE,
) -> PhraseTable:
    """Extract and score the phrase pairs of `text`, and store them at `out`.

    `weights` (pairs, 2) says how much each sentence pair counts towards p(t|s) and towards p(s|t); both are positive.
    A phrase pair seen n times keeps (n - `discount`) / n of its count. One seen once is dropped if its source has
    more than `longest_seen_once` words.
    """
    source, target, sources, targets, scores, reordering = phrase_pairs(
        text.source,
        text.target,
        text.links,
        np.full((len(text), 2), weights, np.float32, order="C"),
        longest=LONGEST_PHRASE,
        discount=discount,
        least_probability=LEAST_PROBABILITY,
        longest_seen_once=longest_seen_once,
        threads=thread_count(),
    )
    return write_table(
        out,
        Phrases(text.words, source),
        Phrases(text.words, target),
        sources.ravel(),
        targets.ravel(),
        scores,
        reordering=reordering,
        limit=TRANSLATIONS_A_PHRASE,
    )
