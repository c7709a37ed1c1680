"""Sentence retrieval: finding each sentence's translation among all the sentences of the other side."""

from dataclasses import dataclass

import numpy as np

from xlfast.dense import Indices
from xlfast.errors import InputError
from xlfast.evaluation.bags import Lines, read_parallel, sentence_vectors
from xlfast.evaluation.precision import DEEPEST_RANK, Precision, first_right_ranks
from xlfast.evaluation.retrieval import Settings, retrieve, rule_named
from xlfast.evaluation.spaces import as_embeddings, check_same_space
from xlfast.evaluation.statistics import Scores
from xlfast.io import Embeddings, StrPath


@dataclass(frozen=True)
class SentenceScores(Scores):
    source_to_target: Precision
    target_to_source: Precision
    sentences: int
    retrieval: str

    def __str__(self) -> str:
        return (
            f"source to target: {self.source_to_target}\ntarget to source: {self.target_to_source}\n"
            f"retrieval by {self.retrieval} among {self.sentences:,} sentence pairs"
        )


def _distinct(sentences: list[str], table: Embeddings) -> tuple[Embeddings, Indices]:
    """Return a table of the distinct sentences, and each line's row in it."""
    distinct = list(dict.fromkeys(sentences))
    embedded = Embeddings(distinct, sentence_vectors(distinct, table))
    return embedded, np.array([embedded.index[sentence] for sentence in sentences])


def _precision(source: Embeddings, target: Embeddings, pairs: Indices, retrieval: str, settings: Settings) -> Precision:
    queries, of_pair = np.unique(pairs[:, 0], return_inverse=True)
    found = retrieve(source, target, queries, DEEPEST_RANK, retrieval=retrieval, settings=settings)
    ranks = first_right_ranks(found, of_pair, pairs[:, 1])
    ranks[~source.vectors[queries].any(axis=1)] = np.inf
    return Precision.of(ranks)


def sentence_retrieval(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    source_text: Lines,
    target_text: Lines,
    *,
    retrieval: str = "csls",
    encoding: str = "utf-8",
    device: str = "auto",
) -> SentenceScores:
    """Score two aligned tables on parallel text, given as files or as lists of sentences, raw or tokenised.

    Repeated sentences count once, and pairs with a blank side not at all. A sentence with no known word is wrong.
    """
    rule_named(retrieval)
    if retrieval == "hybrid":
        raise InputError("hybrid retrieval compares the spellings of words, not of sentences")
    lines = [pair for pair in zip(*read_parallel(source_text, target_text, encoding), strict=True) if all(pair)]
    source, target = as_embeddings(source, None, encoding), as_embeddings(target, None, encoding)
    check_same_space(source, target)
    left, left_rows = _distinct([pair[0] for pair in lines], source)
    right, right_rows = _distinct([pair[1] for pair in lines], target)
    pairs, settings = np.column_stack([left_rows, right_rows]), Settings(ranks_all=True, device=device)
    forward = _precision(left, right, pairs, retrieval, settings)
    return SentenceScores(forward, _precision(right, left, pairs[:, ::-1], retrieval, settings), len(lines), retrieval)
