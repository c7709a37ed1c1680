"""Word translation accuracy against a test dictionary."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlfast.dense import Indices
from xlfast.evaluation.precision import DEEPEST_RANK, Precision, first_right_ranks, listed_ranks
from xlfast.evaluation.retrieval import Settings, retrieve, rule_named
from xlfast.evaluation.spaces import as_embeddings
from xlfast.io import DictionarySource, Embeddings, StrPath, read_dictionary


@dataclass(frozen=True)
class TranslationScores(Precision):
    """Precision counts the covered test words: those that have a vector, as does one of their translations."""

    coverage: float
    p1_all_words: float  # As p1, with the words that are not covered counted wrong.
    covered_words: int
    test_words: int
    retrieval: str
    temperature: float | None  # of the two softmax rules
    mrr_depth: int  # An answer ranked past this adds nothing to mrr.
    source_words: int
    target_words: int

    def __str__(self) -> str:
        cut = f" in the best {self.mrr_depth}" if self.mrr_depth < self.target_words else ""
        rule = self.retrieval + (f" at temperature {self.temperature:.3g}" if self.temperature else "")
        return (
            f"{super().__str__()}{cut}\n"
            f"coverage {self.coverage:.2%} ({self.covered_words:,} of {self.test_words:,} test words); "
            f"P@1 {self.p1_all_words:.2%} with the others counted wrong\n"
            f"retrieval by {rule} among {self.source_words:,} source and {self.target_words:,} target words"
        )


def _with_repeats(pairs: Indices, target: Embeddings) -> Indices:
    """Make every row of a right word right, since a table made in memory may repeat one."""
    if len(target.index) == len(target):
        return pairs
    rows_of = defaultdict(list)
    for row, word in enumerate(target.words):
        rows_of[word].append(row)
    return np.array([(left, row) for left, right in pairs.tolist() for row in rows_of[target.words[right]]])


def top_precision(
    source: Embeddings, target: Embeddings, pairs: Indices, depths: Sequence[int], *, retrieval: str, settings: Settings
) -> list[float]:
    """Return only P@k for each of `depths`, given the right (source row, target row) `pairs`."""
    queries, of_pair = np.unique(pairs[:, 0], return_inverse=True)
    found = retrieve(source, target, queries, max(depths), retrieval=retrieval, settings=settings)
    ranks = listed_ranks(found.indices, of_pair, pairs[:, 1])
    return [float(np.mean(ranks <= depth)) for depth in depths]


def evaluate(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    dictionary: DictionarySource,
    *,
    retrieval: str = "csls",
    neighbourhood: int = 10,
    temperature: float | None = None,
    limit: int | None = None,
    encoding: str = "utf-8",
    device: str = "auto",
) -> TranslationScores:
    """Translate the source words of `dictionary` between two aligned tables or files, and score the result.

    A word with several translations is right if any of them is found. `limit` keeps only the first rows of each
    table, as test words, candidates and neighbours. The softmax rules fit their `temperature` if none is given,
    without the dictionary.
    """
    rule_named(retrieval)
    settings = Settings(neighbourhood=neighbourhood, temperature=temperature, ranks_all=True, device=device)
    test = read_dictionary(dictionary, encoding=encoding)
    source, target = as_embeddings(source, limit, encoding), as_embeddings(target, limit, encoding)
    pairs = _with_repeats(test.match(source, target).pairs, target)
    settings = settings.fitted(retrieval, source, target)

    queries, of_pair = np.unique(pairs[:, 0], return_inverse=True)
    found = retrieve(source, target, queries, DEEPEST_RANK, retrieval=retrieval, settings=settings)
    ranks = first_right_ranks(found, of_pair, pairs[:, 1])
    test_words = len({word for word, _ in test})
    return TranslationScores(
        **vars(Precision.of(ranks)),
        coverage=len(queries) / test_words,
        p1_all_words=int(np.sum(ranks == 1)) / test_words,
        covered_words=len(queries),
        test_words=test_words,
        retrieval=retrieval,
        temperature=settings.temperature,
        mrr_depth=len(target) if found.ranking else found.indices.shape[1],
        source_words=len(source),
        target_words=len(target),
    )
