"""The phrase-based decoder, from tokenised lines to tokenised lines."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from xlfast import _decoder
from xlfast.backends import thread_count
from xlfast.errors import InputError
from xlfast.smt.language_model import LanguageModel, checked_lines
from xlfast.smt.mapped import blamed_on
from xlfast.smt.phrase_table import PhraseTable
from xlfast.smt.weights import Weights

MAX_SETTING = 10_000_000
# A line's words times the beam, or times the expansions for an n-best list: at most 4 GB of lattice.
MAX_LATTICE = 1 << 27


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")


@dataclass(frozen=True)
class Search:
    """How widely to search. There is a stack for each number of translated source words.

    - `beam`: hypotheses kept in each stack.
    - `fan_out`: for each place in the beam, how many extensions the language model scores.
    - `threshold`: how far a hypothesis may trail the best of its stack, in score at the size of the default weights.
    - `distortion_limit`: the longest jump between phrases, in source words; 0 keeps their order.
    - `table_limit`: translations tried for each source phrase.
    """

    beam: int = 50
    fan_out: int = 12
    threshold: float = 8.0
    distortion_limit: int = 6
    table_limit: int = 20

    def __post_init__(self) -> None:
        _check_range("beam", self.beam, 1, MAX_SETTING)
        _check_range("fan_out", self.fan_out, 1, MAX_SETTING // self.beam)
        _check_range("distortion_limit", self.distortion_limit, 0, _decoder.MAX_DISTORTION)
        _check_range("table_limit", self.table_limit, 1, MAX_SETTING)
        if not self.threshold >= 0:
            raise InputError(f"threshold must be 0 or more, not {self.threshold}")


DEFAULT = Search()
NARROW = Search(beam=16, threshold=7.0)


@dataclass(frozen=True)
class NBest:
    """Candidate i is `texts[i]`, for the line `sentences[i]`. A line's candidates are together, best first.

    `features` (candidates, weights) is unweighted, and `totals` is its product with `Weights.vector()`.
    """

    texts: list[str]
    sentences: NDArray[np.int64]
    features: NDArray[np.float32]
    totals: NDArray[np.float32]


class Decoder:
    """Keep one between calls: it remembers the scored options of the phrases it has met. No result depends on that."""

    def __init__(
        self, table: PhraseTable, model: LanguageModel, weights: Weights | None = None, search: Search = DEFAULT
    ) -> None:
        self.weights, self.search = weights or Weights.default(table), search
        given, needed = ((len(w.translation), len(w.reordering)) for w in (self.weights, Weights.default(table)))
        if given != needed:
            raise InputError(
                f"{table.path} takes {needed[0]} translation and {needed[1]} reordering weights, "
                f"not {given[0]} and {given[1]}"
            )
        self._files = f"{table.path} or {model.path}"
        settings = asdict(search)
        settings["expansions"] = search.beam * settings.pop("fan_out")
        self._native = _decoder.Decoder(table.native, model.native, self.weights.vector().tolist(), **settings)

    def translate(self, lines: Sequence[str]) -> list[str]:
        """Return the best translation of each line. A word with no entry is copied."""
        _check_lengths(lines, MAX_LATTICE // self.search.beam)
        return self._decode(lines, 1, with_features=False).texts

    def nbest(self, lines: Sequence[str], n: int = 100) -> NBest:
        """Return the best `n` distinct translations of each line that the search met. The first is `translate`'s."""
        _check_range("n", n, 1, MAX_SETTING)
        _check_lengths(lines, MAX_LATTICE // max(self.search.beam * self.search.fan_out, 4 * n))
        return self._decode(lines, n, with_features=True)

    def _decode(self, lines: Sequence[str], n: int, *, with_features: bool) -> NBest:
        with blamed_on(self._files):
            return NBest(*self._native.translate(lines, n, with_features, thread_count()))


def _check_lengths(lines: Sequence[str], limit: int) -> None:
    for number, line in enumerate(checked_lines(lines), 1):
        if len(line) > 2 * limit and (words := len(line.encode().split())) > limit:
            raise InputError(f"line {number} has {words:,} words, past this search's limit of {limit:,}; split it")
