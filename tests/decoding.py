"""Tiny translation models, and plain float64 references for the language model and the search."""

import math
import warnings
from collections import Counter, defaultdict

import numpy as np

from corpora import written
from xlfast.errors import XlfastWarning
from xlfast.smt.language_model import estimate
from xlfast.smt.phrase_table import Phrases, write_table


class KneserNey:
    def __init__(self, lines, order, prune=(0,)):
        self.order = order
        raw = Counter()
        for line in lines:
            words = ("<s>", *line.split(), "</s>")
            raw.update(words[i : i + n] for n in range(1, order + 1) for i in range(len(words) - n + 1))
        del raw[("<s>",)]
        left = Counter(ngram[1:] for ngram in raw)
        adjusted = {g: count if len(g) == order or g[0] == "<s>" else left[g] for g, count in raw.items()}
        discounts = {n: self.discounts([a for g, a in adjusted.items() if len(g) == n]) for n in range(1, order + 1)}
        self.vocabulary = {"<unk>"} | {g[0] for g in raw if len(g) == 1}
        self.totals, self.kept = Counter(), defaultdict(dict)
        for ngram, count in adjusted.items():
            self.totals[ngram[:-1]] += count
            if raw[ngram] > prune[min(len(ngram), len(prune)) - 1]:
                self.kept[ngram[:-1]][ngram[-1]] = count - discounts[len(ngram)][min(count, 3) - 1]

    @staticmethod
    def discounts(counts):
        n = Counter(counts)
        if n[1] and n[2] and n[3]:
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return found
        return [0.5, 1, 1.5]

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / len(self.vocabulary)
        total, kept = self.totals[context], self.kept[context]
        return (kept.get(word, 0) + (total - sum(kept.values())) * lower) / total if total else lower

    def score(self, line):
        words = ("<s>", *(word if word in self.vocabulary else "<unk>" for word in line.split()), "</s>")
        contexts = (words[max(0, i - self.order + 1) : i] for i in range(1, len(words)))
        return sum(math.log(self.probability(context, word)) for context, word in zip(contexts, words[1:], strict=True))


def random_lines(random, words, count, longest=8):
    return [" ".join(random.choice(list(words), random.integers(0, longest + 1))) for _ in range(count)]


def model_of(folder, lines, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", XlfastWarning)
        return estimate(written(folder / "text", "".join(f"{line}\n" for line in lines)), folder / "model", **options)


def phrases_of(texts):
    words = sorted({word for text in texts for word in text.split()})
    tokens = np.full((len(texts), max(len(text.split()) for text in texts)), -1, np.int32)
    for row, text in zip(tokens, texts, strict=True):
        row[: len(text.split())] = [words.index(word) for word in text.split()]
    return Phrases(words, tokens)


def table_of(path, entries, **options):
    """Each entry is (source, target, scores), or (source, target, scores, reordering scores)."""
    sources, targets, scores, *reordering = zip(*entries, strict=True)
    rows = np.arange(len(entries))
    orientations = reordering[0] if reordering else None
    return write_table(
        path, phrases_of(sources), phrases_of(targets), rows, rows, scores, reordering=orientations, **options
    )


def random_entries(random, count=14, *, columns=2, reordering=False):
    def phrase(words):
        return " ".join(random.choice(list(words), random.choice([1, 1, 2, 3])))

    shapes = (columns, 6) if reordering else (columns,)
    return [
        (phrase("abc"), phrase("tuvwz"), *(tuple(random.random(size, np.float32).tolist()) for size in shapes))
        for _ in range(count)
    ]


def all_derivations(line, entries, limit):
    """Yield each permitted list of (begin, end, entry); a copied word's entry has no scores."""
    words = line.split()
    spans = [(i, j) for i in range(len(words)) for j in range(i + 1, len(words) + 1)]
    options = [(i, j, entry) for i, j in spans for entry in entries if entry[0].split() == words[i:j]]
    options += [(i, i + 1, (w, w)) for i, w in enumerate(words) if all(entry[0] != w for entry in entries)]

    def extend(free, last_end):
        if not free:
            yield []
        for begin, end, entry in options:
            span = set(range(begin, end))
            if span <= free and abs(begin - last_end) <= limit and (begin == min(free) or end - min(free) <= limit):
                yield from ([(begin, end, entry), *rest] for rest in extend(free - span, end))

    return extend(set(range(len(words))), 0)


def text_and_features(derivation, entries, score_text):
    text = " ".join(entry[1] for _, _, entry in derivation)
    table, reordering = np.zeros(len(entries[0][2])), np.zeros(6 if len(entries[0]) == 4 else 0)
    jumps = copies = 0
    last_begin, last_end, last = None, 0, ()
    for begin, end, entry in derivation:
        jumps += abs(begin - last_end)
        copies += len(entry) == 2
        table += np.log(entry[2]) if len(entry) > 2 else 0
        orientation = 0 if begin == last_end else 1 if end == last_begin else 2
        for scored, column in ((entry, orientation), (last, 3 + orientation)):
            if len(scored) == 4:
                reordering[column] += math.log(scored[3][column])
        last_begin, last_end, last = begin, end, entry
    counts = [-len(text.split()), len(derivation), -jumps]
    return text, np.array([*table, score_text(text), *counts, *reordering, -100 * copies])
