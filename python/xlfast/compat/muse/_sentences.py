"""MUSE's sentence retrieval task on Europarl: which sentences it draws, and how it weighs their words."""

from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np

from xlfast.compat.muse._experiment import Experiment
from xlfast.dense import Floats, Indices
from xlfast.errors import InputError
from xlfast.evaluation.bags import Bags
from xlfast.evaluation.words import UNKNOWN
from xlfast.io import Embeddings, read_lines

_LINES = 800_000
_KEYS = 200_000
_QUERIES = 2000
_IDF_LINES = 300_000
_SEED = 1234
# Between words, it sorts sentences as their lists of words would sort. The reader lets no line hold it.
_GAP = "\0"


@dataclass(frozen=True)
class Task:
    direction: str
    language: str  # of the queries
    queries: Embeddings
    keys: Embeddings
    pairs: Indices


@dataclass(frozen=True)
class _Side:
    keys: Bags
    idf: Floats

    def embed(self, table: Embeddings) -> Embeddings:
        vectors = self.keys.vectors(table.vectors, self.idf)
        vectors[~vectors.any(axis=1)] = table.vectors[0]
        return Embeddings([""] * len(vectors), vectors)


# A trainer evaluates after every epoch, with the same words each time.
_sides_by_run: dict[Path, list[_Side]] = {}


def _corpus_files(experiment: Experiment) -> list[Path]:
    codes = experiment.flags.src_lang, experiment.flags.tgt_lang
    for pair in ("-".join(codes), "-".join(reversed(codes))):
        files = [experiment.data / "crosslingual" / "europarl" / f"europarl-v7.{pair}.{code}" for code in codes]
        if all(file.is_file() for file in files):
            return files
    return []


def _shuffled_corpus(files: list[Path]) -> list[list[str]]:
    sides = [[_GAP.join(line.lower().split()) for _, line in islice(read_lines(file), _LINES)] for file in files]
    if len(sides[0]) != len(sides[1]) or not sides[0]:
        raise InputError(f"{files[0]} and {files[1]} must match line by line")
    lines = list(range(len(sides[0])))
    for side in sides:
        first_line_of = {side[line]: line for line in reversed(lines)}
        lines = sorted(first_line_of.values(), key=side.__getitem__)
    order = np.array(lines)[np.random.RandomState(_SEED).permutation(len(lines))].tolist()
    return [[side[line] for line in order] for side in sides]


def _side(sentences: list[str], table: Embeddings, idf_start: int) -> _Side:
    def bags(chosen: list[str]) -> Bags:
        words = chain.from_iterable(map(str.split, chosen, repeat(_GAP)))
        return Bags.of(map(table.index.get, words, repeat(UNKNOWN)), [sentence.count(_GAP) + 1 for sentence in chosen])

    counted = sentences[idf_start : idf_start + _IDF_LINES] or sentences  # MUSE needs a corpus of full size.
    counts = bags(counted).document_counts(len(table))
    idf = np.maximum(1, np.log10(len(counted) / np.maximum(counts, 1))) * (counts > 0)
    return _Side(bags(sentences[:_KEYS]), idf)


def sentence_tasks(experiment: Experiment, source: Embeddings, target: Embeddings) -> list[Task]:
    """Return the task in each direction, or none if the corpus is absent."""
    codes = experiment.flags.src_lang, experiment.flags.tgt_lang
    if experiment.folder not in _sides_by_run:
        if not (files := _corpus_files(experiment)):
            return []
        left, right = _shuffled_corpus(files)
        experiment.log.info("Loaded europarl %s-%s (%i sentences).", *codes, len(left))
        _sides_by_run.clear()
        _sides_by_run[experiment.folder] = [_side(left, source, _KEYS), _side(right, target, _KEYS + _IDF_LINES)]
    keys = [side.embed(table) for side, table in zip(_sides_by_run[experiment.folder], (source, target), strict=True)]
    drawn = np.random.RandomState(_SEED).choice(len(keys[0]), min(_QUERIES, len(keys[0])), replace=False)
    queries = [Embeddings([""] * len(drawn), side.vectors[drawn]) for side in keys]
    pairs = np.column_stack([np.arange(len(drawn)), drawn])
    return [
        Task("src_to_tgt", codes[0], queries[0], keys[1], pairs),
        Task("tgt_to_src", codes[1], queries[1], keys[0], pairs),
    ]
