"""Choosing weights: MERT, and the length of translations where no reference says what it should be."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xlfast.smt.decoder import NARROW, Decoder
from xlfast.smt.language_model import LanguageModel
from xlfast.smt.mert import Pool
from xlfast.smt.phrase_table import PhraseTable
from xlfast.smt.text import count_text
from xlfast.smt.weights import Weights

_CANDIDATES = 100
_RESTARTS = 5
_LENGTH_LINES = 500
_LENGTH_STEPS = 7
_LENGTH_TOLERANCE = 0.002
_PENALTY_REACH = 0.5  # As a share of the weights' L1 norm.


def _tokens(lines: Sequence[str]) -> int:
    return sum(line.count(" ") + 1 for line in lines)


def length_ratio(texts: Sequence[Path], models: Sequence[LanguageModel], held_out: Sequence[Sequence[str]]) -> float:
    """Estimate how many tokens of the second language translate one of the first, from unrelated texts.

    The ratio of mean sentence lengths misleads if the genres differ. So may the ratio of the information in a token,
    which translation preserves. The median of the two and 1 strays from 1 only as far as both agree.
    """
    lengths = [tokens / lines for tokens, lines in map(count_text, texts)]
    entropies = [model.score(lines).sum() / _tokens(lines) for model, lines in zip(models, held_out, strict=True)]
    return statistics.median([1.0, lengths[1] / lengths[0], float(entropies[0] / entropies[1])])


@dataclass
class Tuner:
    """One direction's models, and the weights found so far."""

    table: PhraseTable
    model: LanguageModel
    weights: Weights

    @classmethod
    def untuned(cls, table: PhraseTable, model: LanguageModel) -> "Tuner":
        return cls(table, model, Weights.default(table))

    def _decoder(self, weights: Weights) -> Decoder:
        return Decoder(self.table, self.model, weights, NARROW)

    def translate(self, lines: Sequence[str]) -> list[str]:
        return self._decoder(self.weights).translate(lines)

    def mert(self, sources: Sequence[str], references: Sequence[str], *, rounds: int, seed: int) -> None:
        """Raise the BLEU of the translations of `sources`."""
        pool = Pool(references)
        for number in range(rounds):
            if not pool.add(self._decoder(self.weights).nbest(sources, _CANDIDATES)):
                break
            self.weights = pool.optimise(self.weights, restarts=_RESTARTS, seed=seed + number)

    def fit_length(self, sources: Sequence[str], ratio: float) -> None:
        """Move the word penalty, by bisection, until translations are `ratio` times as long as their sources."""
        sources = sources[:_LENGTH_LINES]
        weights, step = self.weights, _PENALTY_REACH * float(abs(self.weights.vector()[:-1]).sum())
        tried = []
        for _ in range(_LENGTH_STEPS):
            excess = _tokens(self._decoder(weights).translate(sources)) / _tokens(sources) / ratio - 1
            tried.append((abs(excess), weights))
            if abs(excess) < _LENGTH_TOLERANCE:
                break
            step /= 2
            weights = replace(weights, word_penalty=weights.word_penalty + (step if excess > 0 else -step))
        self.weights = min(tried, key=lambda attempt: attempt[0])[1]


def tune_on_back_translations(
    tuners: Sequence[Tuner],
    held_out: Sequence[Sequence[str]],
    ratios: Sequence[float],
    *,
    alternations: int,
    rounds: int,
    seed: int,
) -> None:
    """Tune each of two opposite directions to restore real text from the other's translation of it.

    `held_out` has each direction's source lines. A round trip keeps its length even if one half grows and the other
    shrinks, so each direction is held to its ratio.
    """
    for tuner, sources, ratio in zip(tuners, held_out, ratios, strict=True):
        tuner.fit_length(sources, ratio)
    for _ in range(alternations):
        for own, other in ((0, 1), (1, 0)):
            tuners[own].mert(tuners[other].translate(held_out[other]), held_out[other], rounds=rounds, seed=seed)
            tuners[own].fit_length(held_out[own], ratios[own])
