"""A lexicon: ranked translations, in both directions, between the frequent words of two aligned tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xlfast.errors import InputError
from xlfast.evaluation.spaces import as_embeddings, check_same_space
from xlfast.hybrid import SHORTLIST, Ranker, fit_rankers
from xlfast.io import Embeddings, StrPath, write_dictionary
from xlfast.lexicon.table import Listed, Table, read_table, write_table
from xlfast.normalisation import normalise
from xlfast.progress import stage
from xlfast.search import Neighbours, csls, topk_both

DEFAULT_SIZE = 50_000
RETRIEVALS = ("hybrid", "csls", "cosine")
CONFIDENT = 0.8


class Translation(NamedTuple):
    word: str
    score: float  # A confidence from 0 to 1 under hybrid retrieval, and otherwise the CSLS or cosine.


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The result of `build_lexicon`."""

    table: Table

    @classmethod
    def load(cls, path: StrPath) -> "Lexicon":
        """Read what `write_table` wrote."""
        return cls(read_table(path))

    def translate(self, words: Iterable[str], *, top: int = 5, reverse: bool = False) -> dict[str, list[Translation]]:
        """Return the `top` translations of each word, best first; none for a word that is not in the lexicon.

        With `reverse`, the words are the target's.
        """
        check_top(top)
        own, other, direction = self.table.source_words, self.table.target_words, self.table.forward
        if reverse:
            own, other, direction = other, own, self.table.backward
        result: dict[str, list[Translation]] = {word: [] for word in as_words(words)}
        rows = {own[row]: row for row in reversed(range(len(own))) if own[row] in result}
        if rows:
            found = direction.translate(np.array(list(rows.values())), top)
            for word, scores, indices in zip(rows, found.scores.tolist(), found.indices.tolist(), strict=True):
                result[word] = [Translation(other[index], score) for index, score in zip(indices, scores, strict=True)]
        return result

    def entries(self) -> list[tuple[str, str, float]]:
        """Return (source word, best translation, score) for every source word, most frequent first."""
        translations = [self.table.target_words[row] for row in self._best.indices[:, 0].tolist()]
        return list(zip(self.table.source_words, translations, self._best.scores[:, 0].tolist(), strict=True))

    def write_tsv(self, path: StrPath, *, encoding: str = "utf-8") -> None:
        """Write `entries` as a dictionary, which `read_dictionary` reads back."""
        write_dictionary(self.entries(), path, encoding=encoding)

    def write_table(self, path: StrPath) -> None:
        """Store all that `translate` needs."""
        write_table(self.table, path)

    def summary(self) -> dict[str, Any]:
        """Return figures for a report."""
        scores = self._best.scores[:, 0]
        summary = {
            "retrieval": self.table.retrieval,
            "source_words": len(self.table.source_words),
            "target_words": len(self.table.target_words),
            "mean_score": float(scores.mean()),
        }
        if isinstance(self.table.forward, Ranker):
            summary["confident_entries"] = int((scores >= CONFIDENT).sum())
            summary.update(self.table.forward.summary(self._best.indices[:, 0]))
        return summary

    @cached_property
    def _best(self) -> Neighbours:
        with stage("Ranking translations"):
            return self.table.forward.translate(np.arange(len(self.table.source_words)), 1)


def build_lexicon(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    *,
    size: int | None = DEFAULT_SIZE,
    retrieval: str = "hybrid",
    encoding: str = "utf-8",
    device: str = "auto",
) -> Lexicon:
    """Translate between the first `size` words (all for None) of two aligned tables or files.

    `retrieval` is "hybrid" (CSLS and spelling, scored by confidence), "csls" or "cosine".
    """
    if retrieval not in RETRIEVALS:
        raise InputError(f"a lexicon's retrieval must be one of {', '.join(RETRIEVALS)}, not {retrieval!r}")
    if size is not None and size < 1:
        raise InputError(f"a lexicon's size must be at least 1, not {size}")
    source, target = as_embeddings(source, size, encoding), as_embeddings(target, size, encoding)
    check_same_space(source, target)
    with stage("Finding translations"):
        forward, backward = _directions(source, target, retrieval, device)
    return Lexicon(Table(source.words, target.words, size, retrieval, forward, backward))


def _directions(
    source: Embeddings, target: Embeddings, retrieval: str, device: str
) -> tuple[Ranker | Listed, Ranker | Listed]:
    if retrieval == "hybrid":
        return fit_rankers(source, target, device=device)
    if retrieval == "csls":
        forward, backward = csls(source.vectors, target.vectors, SHORTLIST, device=device)
    else:
        x, y = normalise(source.vectors, ["unit"]), normalise(target.vectors, ["unit"])
        forward, backward = topk_both(x, y, SHORTLIST, device=device)
    return Listed(forward.indices, forward.scores), Listed(backward.indices, backward.scores)


def check_top(top: int) -> None:
    if not 1 <= top <= SHORTLIST:
        raise InputError(f"top must be between 1 and {SHORTLIST}, not {top}")


def as_words(words: Iterable[str]) -> list[str]:
    """Take a lone string for one word, not for its letters."""
    return [words] if isinstance(words, str) else list(words)
