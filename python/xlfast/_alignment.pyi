"""Phrase pairs: extracted from word-aligned text, or scored by their words' vectors and spellings."""

import numpy as np
from numpy.typing import NDArray

_Numbers = NDArray[np.int32]
_Floats = NDArray[np.float32]
_Ragged = tuple[_Numbers, NDArray[np.int64]]  # Values, and where each row starts and the last one ends.
_Words = tuple[_Numbers, _Floats, _Floats, _Ragged]  # Padded phrases; then for each word a vector, ln Z and letters.

LONGEST_PHRASE: int
LONGEST_SPELLING: int

def word_features(
    source: _Words,
    target: _Words,
    candidates: _Numbers,
    *,
    alphabet: int,
    scale: float,
    least_probability: float,
    least_likeness: float,
    threads: int,
) -> _Floats:
    """Return lex(s|t), lex(t|s), char(s|t) and char(t|s) as (source phrases, candidates, 4)."""

def phrase_pairs(
    source: _Ragged,
    target: _Ragged,
    links: _Ragged,
    weights: _Floats,
    *,
    longest: int,
    discount: float,
    least_probability: float,
    longest_seen_once: int,
    threads: int,
) -> tuple[_Numbers, _Numbers, _Numbers, _Numbers, _Floats, _Floats]:
    """Return both sides' phrases, each pair's rows in them (pairs, 1), its four scores and its six orientations."""
