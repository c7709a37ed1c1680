"""Phrase tables from two mapped spaces, with no parallel text (Artetxe, Labaka and Agirre, 2018 and 2019)."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast._alignment import LONGEST_SPELLING, word_features
from xlfast.backends import thread_count
from xlfast.corpus.ngrams import ABSENT
from xlfast.errors import XlfastWarning
from xlfast.evaluation.softmax import fit_temperature
from xlfast.io import StrPath
from xlfast.progress import stage
from xlfast.search import Neighbours, logsumexp, topk_both
from xlfast.smt.literals import Literals
from xlfast.smt.phrase_space import PhraseSpace
from xlfast.smt.phrase_table import PhraseTable, write_table
from xlfast.smt.ragged import Ragged

LEAST_WORD_PROBABILITY = 0.001
LEAST_LIKENESS = 0.3
FIXED_TEMPERATURE = 1 / 45

_COLDEST = 0.01  # Below this, the screened ln Z has no bound on its error.
_WORD_PAIR_POWERS = (0.4, 0, 0.1, 0, 0.5, 0)  # For single words, the other columns repeat these.


@dataclass(frozen=True)
class InducedTable:
    """Each source phrase's `candidates` (n, k), their `scores` (n, k, 6), and which of them are `usable`.

    The scores are p(s|t), lex(s|t), p(t|s), lex(t|s), char(s|t) and char(t|s).
    """

    source: PhraseSpace
    target: PhraseSpace
    candidates: NDArray[np.int32]
    scores: NDArray[np.float32]
    usable: NDArray[np.bool_]

    def write(self, out: StrPath) -> PhraseTable:
        sources = np.repeat(np.arange(len(self.usable), dtype=np.int32), self.usable.sum(axis=1))
        entries = sources, self.candidates[self.usable], self.scores[self.usable]
        return write_table(out, self.source.phrases, self.target.phrases, *entries)

    def word_pairs(self, count: int) -> Iterator[tuple[str, str, float]]:
        """Yield each word's best `count` one-word translations, with their shares of the word's probability."""
        sources, targets = self.source.phrases.words, self.target.phrases.words
        words = slice(len(sources))
        candidates, scores, usable = self.candidates[words], self.scores[words], self.usable[words]
        strengths = np.prod(scores.astype(np.float64) ** _WORD_PAIR_POWERS, axis=2) * (
            usable & (candidates < len(targets))
        )
        best = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
        strengths, candidates = (np.take_along_axis(array, best, axis=1).tolist() for array in (strengths, candidates))
        for source, row, row_strengths in zip(sources, candidates, strengths, strict=True):
            for target, strength in zip(row, row_strengths, strict=True):
                if strength > 0:
                    yield source, targets[target], strength / sum(row_strengths)


@dataclass(frozen=True)
class _Side:
    space: PhraseSpace
    log_sums: NDArray[np.float32]  # ln Z of each phrase, over the other side's phrases.
    word_log_sums: NDArray[np.float32]
    letters: Ragged
    literals: NDArray[np.int32]

    def words(self) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32], Ragged]:
        return self.space.phrases.tokens, self.space.word_vectors, self.word_log_sums, self.letters


def phrase_temperature(source: PhraseSpace, target: PhraseSpace, *, device: str = "auto") -> float:
    """Return the temperature under which each phrase is likeliest, given its nearest neighbour on the other side."""
    temperature = fit_temperature(source.vectors, target.vectors, device=device)
    if temperature >= _COLDEST:
        return temperature
    message = "nearly all phrases are mutual nearest neighbours, so no temperature fits best; 1/45 is used"
    warnings.warn(message, XlfastWarning, stacklevel=2)
    return FIXED_TEMPERATURE


def _with_identical(found: Neighbours, source: PhraseSpace, target: PhraseSpace) -> Neighbours:
    """Put a phrase's own spelling last among its candidates, if the target has it: names have poor vectors."""
    same = np.array([target.table.index.get(name, ABSENT) for name in source.table.words])
    rows = np.flatnonzero((same != ABSENT) & (found.indices != same[:, None]).all(axis=1))
    found.indices[rows, -1] = same[rows]
    found.scores[rows, -1] = np.einsum("ij,ij->i", source.vectors[rows], target.vectors[same[rows]])
    return found


def _table(source: _Side, target: _Side, found: Neighbours, scale: float, alphabet: int) -> InducedTable:
    cosines, indices = _with_identical(found, source.space, target.space)
    candidates = indices.astype(np.int32)
    scores = np.empty((*candidates.shape, 6), np.float32)
    scores[..., 0] = np.exp(scale * cosines - target.log_sums[candidates])
    scores[..., 2] = np.exp(scale * cosines - source.log_sums[:, None])
    scores[..., [1, 3, 4, 5]] = word_features(
        source.words(),
        target.words(),
        candidates,
        alphabet=alphabet,
        scale=scale,
        least_probability=LEAST_WORD_PROBABILITY,
        least_likeness=LEAST_LIKENESS,
        threads=thread_count(),
    )
    usable = source.literals[:, None] == target.literals[candidates]
    return InducedTable(source.space, target.space, candidates, scores, usable)


def neighbours_and_log_sums(
    x: NDArray[np.float32], y: NDArray[np.float32], k: int, scale: float, device: str
) -> tuple[list[Neighbours], list[NDArray[np.float32]]]:
    """Return each row's `k` nearest rows of the other side, and ln Z of its softmax over all; for `x`, then `y`."""
    with stage("Inducing phrase tables", total=3) as advance:
        log_sums = []
        for own, other in ((x, y), (y, x)):
            log_sums.append(logsumexp(own, other, scale=scale, exact=False, device=device))
            advance()
        return list(topk_both(x, y, k, device=device)), log_sums


def induce_tables(
    source: PhraseSpace, target: PhraseSpace, temperature: float, *, candidates: int = 100, device: str = "auto"
) -> Iterator[InducedTable]:
    """Yield the table from `source` to `target`, and then the reverse one.

    p(t|s) is a softmax of cosines over all the target's phrases, and the lexical weights use one over its words.
    """
    scale = 1 / temperature
    alphabet: dict[str, int] = {}
    literals = Literals(source.phrases.words, target.phrases.words)

    def side(own: PhraseSpace, other: PhraseSpace, log_sums: NDArray[np.float32]) -> _Side:
        word_log_sums = logsumexp(own.word_vectors, other.word_vectors, scale=scale, exact=False, device=device)
        letters = Ragged.numbered((word[:LONGEST_SPELLING] for word in own.phrases.words), alphabet)
        return _Side(own, log_sums, word_log_sums, letters, literals.classes(own.table.words))

    found, log_sums = neighbours_and_log_sums(source.vectors, target.vectors, candidates, scale, device)
    sides = side(source, target, log_sums[0]), side(target, source, log_sums[1])
    for own, other in (sides, sides[::-1]):
        yield _table(own, other, found.pop(0), scale, len(alphabet))
