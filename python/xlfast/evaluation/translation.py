"""Word translation accuracy against a test dictionary."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from xlfast.evaluation.retrieval import Settings, retrieve, rule_named
from xlfast.io import DictionarySource, Embeddings, StrPath, load, read_dictionary

DEEPEST_RANK = 10


@dataclass(frozen=True)
class TranslationScores:
    """Shares, from 0 to 1. A test word is covered if it and one of its translations have vectors."""

    p1: float  # Covered words whose best candidate is a right translation.
    p5: float
    p10: float
    coverage: float
    p1_all_words: float  # As p1, with the words that are not covered counted wrong.
    covered_words: int
    test_words: int
    retrieval: str
    source_words: int
    target_words: int

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return (
            f"P@1 {self.p1:.2%}  P@5 {self.p5:.2%}  P@10 {self.p10:.2%}\n"
            f"coverage {self.coverage:.2%} ({self.covered_words:,} of {self.test_words:,} test words); "
            f"P@1 {self.p1_all_words:.2%} with the others counted wrong\n"
            f"retrieval by {self.retrieval} among {self.source_words:,} source and {self.target_words:,} target words"
        )


def evaluate(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    dictionary: DictionarySource,
    *,
    retrieval: str = "csls",
    neighbourhood: int = 10,
    limit: int | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
) -> TranslationScores:
    """Translate the source words of `dictionary` between two aligned tables or files, and score the result.

    A word with several translations is right if any of them is found. `limit` keeps only the first rows of each
    table, as test words, candidates and neighbours.
    """
    rule_named(retrieval)
    test = read_dictionary(dictionary, encoding=encoding)
    source, target = as_embeddings(source, limit, encoding), as_embeddings(target, limit, encoding)

    right: dict[int, set[str]] = defaultdict(set)
    for source_row, target_row in test.match(source, target).pairs.tolist():
        right[source_row].add(target.words[target_row])
    settings = Settings(neighbourhood=neighbourhood, device=device)
    found = retrieve(source, target, np.array(list(right)), DEEPEST_RANK, retrieval=retrieval, settings=settings)
    # By spelling, since a table made in memory may repeat a word.
    hits = np.array(
        [
            [target.words[row] in translations for row in rows]
            for translations, rows in zip(right.values(), found.indices.tolist(), strict=True)
        ]
    )

    test_words = len({word for word, _ in test})
    return TranslationScores(
        p1=float(hits[:, 0].mean()),
        p5=float(hits[:, :5].any(axis=1).mean()),
        p10=float(hits[:, :10].any(axis=1).mean()),
        coverage=len(right) / test_words,
        p1_all_words=int(hits[:, 0].sum()) / test_words,
        covered_words=len(right),
        test_words=test_words,
        retrieval=retrieval,
        source_words=len(source),
        target_words=len(target),
    )


def as_embeddings(table: Embeddings | StrPath, limit: int | None, encoding: str) -> Embeddings:
    """Return the first `limit` rows of a table, or of the file at that path."""
    if isinstance(table, Embeddings):
        return table.head(limit)
    return load(table, limit=limit, encoding=encoding)
