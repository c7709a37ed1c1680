"""Word translation on fixed word lists, so that word, subword and joint models can be compared.

A subword table holds only frequent words whole, and scoring just those is an easier test. A joint model gives a
spelling one vector in both languages, so a query would find itself. Both are corrected here.
"""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any

import numpy as np

from xlfast.corpus.composition import compose
from xlfast.corpus.subwords import Segmenter
from xlfast.corpus.vocabulary import read_word_list
from xlfast.errors import InputError, XlfastWarning
from xlfast.evaluation.precision import DEEPEST_RANK, Precision
from xlfast.evaluation.retrieval import Settings, retrieve, rule_named
from xlfast.evaluation.spaces import as_embeddings
from xlfast.evaluation.translation import TranslationScores, evaluate
from xlfast.io import Dictionary, DictionarySource, Embeddings, StrPath, read_dictionary

WordList = StrPath | Iterable[str]

_WORDS_SEARCHED = 2_000  # A subword table has marked pieces among its most frequent rows.


@dataclass(frozen=True)
class ListScores(TranslationScores):
    """`test_words` are those that the lists alone could cover, so they are the same for every model.

    For a `joint` model, every score but `copy_baseline` leaves out pairs of one spelling.
    """

    joint: bool
    copy_baseline: float  # Test words that are listed as their own translation.
    p1_non_identical: float | None  # On pairs of two spellings, with the query's own spelling no candidate.
    non_identical_words: int
    correct: dict[str, bool] = field(repr=False)  # For each covered word, whether its best candidate is right.

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().as_dict().items() if name != "correct"}

    def __str__(self) -> str:
        lines = [super().__str__(), f"copying the word scores {self.copy_baseline:.2%}"]
        if self.joint:
            lines.append("joint model: scored on pairs of different spellings, and no word may retrieve itself")
        elif self.p1_non_identical is not None:
            lines.append(f"P@1 {self.p1_non_identical:.2%} on different spellings ({self.non_identical_words:,} words)")
        return "\n".join(lines)


def is_joint(source: Embeddings, target: Embeddings) -> bool:
    """Say whether the tables share spellings, and give each the very same vector, as one joint model does."""
    shared = list(filter(target.index.__contains__, source.index))
    rows = ((source.vectors[source.index[word]], target.vectors[target.index[word]]) for word in shared)
    return bool(shared) and all(np.array_equal(first, second) for first, second in rows)


def common_p1(scores: Sequence[ListScores]) -> tuple[int, list[float]]:
    """Return the number of test words that all the models cover, and each model's P@1 on them."""
    common = set.intersection(*(set(model.correct) for model in scores))
    if not common:
        raise InputError("no test word is covered by every model")
    return len(common), [sum(model.correct[word] for word in common) / len(common) for model in scores]


def _listed(words: WordList, limit: int | None, encoding: str) -> list[str]:
    if isinstance(words, str | os.PathLike):
        words = read_word_list(words, encoding=encoding)
    return list(islice(dict.fromkeys(words), limit))


def word_table(table: Embeddings, words: list[str], segmenter: Segmenter | None, side: str) -> Embeddings:
    """Return unit vectors for those `words` that the table has, whole or as pieces."""
    pieces = [line.split(" ") for line in segmenter.segment(words)] if segmenter else [[word] for word in words]
    composed = compose(table, dict(zip(words, pieces, strict=True)))
    if not len(composed):
        raise InputError(f"none of the {len(words):,} listed {side} words has a vector")
    return composed


def _translations(pairs: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    translations = defaultdict(set)
    for word, translation in pairs:
        translations[word].add(translation)
    return translations


def _ranks(candidates: dict[str, list[str]], right: dict[str, set[str]]) -> dict[str, int]:
    """Return where each word's first right candidate stands, from 0, or DEEPEST_RANK if that is further down."""
    hits = {word: map(translations.__contains__, candidates[word]) for word, translations in right.items()}
    return {word: next(compress(range(DEEPEST_RANK), found), DEEPEST_RANK) for word, found in hits.items()}


def _share_within(ranks: dict[str, int], depth: int) -> float:
    return sum(rank < depth for rank in ranks.values()) / len(ranks)


def _score(
    source: Embeddings, target: Embeddings, test: Dictionary, joint: bool, retrieval: str, settings: Settings
) -> ListScores:
    covered = [(source.words[i], target.words[j]) for i, j in test.match(source, target).pairs.tolist()]
    right = _translations(covered)
    queries = np.array([source.index[word] for word in right])
    settings = settings.fitted(retrieval, source, target)
    found = retrieve(source, target, queries, DEEPEST_RANK + 1, retrieval=retrieval, settings=settings).indices
    candidates = {word: [target.words[row] for row in rows] for word, rows in zip(right, found.tolist(), strict=True)}
    others = {word: [other for other in listed if other != word] for word, listed in candidates.items()}

    non_identical = _ranks(others, _translations((a, b) for a, b in covered if a != b))
    if joint and not non_identical:
        raise InputError(f"{test.name}: a joint model is scored on pairs of two spellings, and none has vectors")
    ranks = non_identical if joint else _ranks(candidates, right)
    test_words = len({a for a, b in test if a != b or not joint})
    return ListScores(
        **vars(Precision.of(np.array([rank + 1 if rank < DEEPEST_RANK else np.inf for rank in ranks.values()]))),
        coverage=len(ranks) / test_words,
        p1_all_words=sum(rank == 0 for rank in ranks.values()) / test_words,
        covered_words=len(ranks),
        test_words=test_words,
        retrieval=retrieval,
        temperature=settings.temperature,
        mrr_depth=min(DEEPEST_RANK, len(target)),
        source_words=len(source),
        target_words=len(target),
        joint=joint,
        copy_baseline=len({a for a, b in test if a == b}) / len({a for a, _ in test}),
        p1_non_identical=_share_within(non_identical, 1) if non_identical else None,
        non_identical_words=len(non_identical),
        correct={word: rank == 0 for word, rank in ranks.items()},
    )


def evaluate_on_lists(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    dictionary: DictionarySource,
    *,
    words: Sequence[WordList] | None = None,
    codes: StrPath | None = None,
    vocabulary: StrPath | None = None,
    retrieval: str = "csls",
    limit: int | None = None,
    encoding: str = "utf-8",
    **settings: Any,
) -> ListScores:
    """Score word translation as `evaluate` does, but among `words`: a source list and a target list.

    With `codes`, and the `vocabulary` that restricted them if any, a word's vector is the normalised mean of its
    pieces' vectors. Without, `words` may be left out, and are then the tables' own. `limit` shortens the lists,
    and `settings` are the retrieval rule's.
    """
    rule_named(retrieval)
    if codes is not None and words is None:
        raise InputError(
            "a subword table does not say which words to choose among; add --words SOURCE TARGET: word lists, "
            "word-level vector files, or the output of `xlfast bpe vocab --min-count 5` on each unsegmented text"
        )
    if codes is None and vocabulary is not None:
        raise InputError("a vocabulary restricts subword codes, and no codes were given")
    dictionary = read_dictionary(dictionary, encoding=encoding)
    segmenter = None if codes is None else Segmenter(codes, vocabulary)
    lists = None if words is None else [_listed(side, limit, encoding) for side in words]
    source, target = as_embeddings(source, None, encoding), as_embeddings(target, None, encoding)
    joint = is_joint(source, target)
    if lists is None and joint and source.words == target.words:
        raise InputError("both tables are one joint model; add --words SOURCE TARGET to say which words are whose")
    source_words, target_words = lists or [_listed(table.words, limit, encoding) for table in (source, target)]

    listed = dictionary.match(*({word: row for row, word in enumerate(side)} for side in (source_words, target_words)))
    pairs = [(source_words[i], target_words[j]) for i, j in listed.pairs.tolist()] if lists else dictionary.pairs
    return _score(
        word_table(source, source_words, segmenter, "source"),
        word_table(target, target_words, segmenter, "target"),
        Dictionary(pairs, [None] * len(pairs), dictionary.name),
        joint,
        retrieval,
        Settings(**settings),
    )


def evaluate_any_model(
    source: Embeddings | StrPath,
    target: Embeddings | StrPath,
    dictionary: DictionarySource,
    *,
    retrieval: str = "csls",
    limit: int | None = None,
    encoding: str = "utf-8",
    **settings: Any,
) -> TranslationScores:
    """Call `evaluate_on_lists` if lists or codes are given or the model is joint, and `evaluate` otherwise."""
    rule_named(retrieval)
    dictionary = read_dictionary(dictionary, encoding=encoding)
    settings |= {"retrieval": retrieval, "limit": limit, "encoding": encoding}
    of_lists = {name: settings.pop(name, None) for name in ("words", "codes", "vocabulary")}
    if all(value is None for value in of_lists.values()):
        source, target = as_embeddings(source, limit, encoding), as_embeddings(target, limit, encoding)
        if all(any(word.endswith("@@") for word in table.words[:_WORDS_SEARCHED]) for table in (source, target)):
            message = "these are subword tables, so only words that are one piece are scored; add --codes and --words"
            warnings.warn(message, XlfastWarning, stacklevel=2)
        if not is_joint(source, target) or all(word == translation for word, translation in dictionary):
            return evaluate(source, target, dictionary, **settings)
    return evaluate_on_lists(source, target, dictionary, **of_lists, **settings)
