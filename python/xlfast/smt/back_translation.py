"""Phrase tables from synthetic parallel text: real sentences of each language beside their machine translations."""

from collections.abc import Sequence
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from xlfast.io import Dictionary
from xlfast.progress import stage
from xlfast.smt.decoder import Decoder
from xlfast.smt.extraction import extract_table
from xlfast.smt.text import count_text, tokenised_lines
from xlfast.smt.word_alignment import AlignedText

_LINES_A_CALL = 2000
_SYNTHETIC_WEIGHT = 0.1  # Of a pair towards predicting its machine-made side, against 1 for its real side.
_EARLIER_ROUND_WEIGHT = 0.3
_LONGEST_SEEN_ONCE = 2
_LEAST_WEIGHT = 1e-6


def lines_of_round(text: Path, number: int, size: int) -> list[str]:
    """Return the lines for a round, counted from 0. Each round has new ones, until the text runs out."""
    _, total = count_text(text)
    start = number * size % total
    repeated = chain.from_iterable(tokenised_lines(text) for _ in count())
    return list(islice(repeated, start, start + min(size, total)))


def translate_all(decoder: Decoder, lines: Sequence[str]) -> list[str]:
    translations = []
    with stage("Back-translating", total=len(lines), unit="line") as advance:
        for start in range(0, len(lines), _LINES_A_CALL):
            batch = decoder.translate(lines[start : start + _LINES_A_CALL])
            translations += batch
            advance(len(batch))
    return translations


def extract_tables(
    rounds: Sequence[Sequence[AlignedText]], lexicons: Sequence[Dictionary], outs: Sequence[Path]
) -> None:
    """Write the tables of both directions from all rounds so far, the last counting most.

    A round is its pairs whose first language is real, and those whose second is. The induced `lexicons`, one for each
    direction, join as one-word sentences that weigh 1 for each word: they decide only for words that no round has met.
    """
    texts, weights = [], []
    for age, corpora in enumerate(reversed(rounds)):
        for text, sides in zip(corpora, ([_SYNTHETIC_WEIGHT, 1], [1, _SYNTHETIC_WEIGHT]), strict=True):
            texts.append(text)
            weights.append(np.full((len(text), 2), np.multiply(sides, _EARLIER_ROUND_WEIGHT**age)))
    for lexicon, is_reverse in zip(lexicons, (False, True), strict=True):
        text = AlignedText.of_word_pairs(*zip(*lexicon.pairs, strict=True))
        texts.append(text.swapped() if is_reverse else text)
        weights.append(np.column_stack([np.array(lexicon.scores)] * 2))
    text, weight = AlignedText.joined(texts), np.maximum(np.concatenate(weights), _LEAST_WEIGHT)
    extract_table(text, outs[0], weights=weight, longest_seen_once=_LONGEST_SEEN_ONCE)
    extract_table(text.swapped(), outs[1], weights=weight[:, ::-1], longest_seen_once=_LONGEST_SEEN_ONCE)
