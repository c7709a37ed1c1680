from collections import Counter
from itertools import pairwise

import pytest

from corpora import random_text, written
from xlfast.corpus.phrases import frequent_phrases, merge_phrases
from xlfast.corpus.tokens import TokenFile


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setitem(TokenFile.blocks.__kwdefaults__, "size", 3000)


def reference_merge(lines, threshold, least):
    words = Counter(word for line in lines for word in line)
    pairs = Counter(pair for line in lines for pair in pairwise(line))
    merged = []
    for line in lines:
        merged.append([])
        free = False
        for word in line:
            last = merged[-1][-1] if free else None
            joins = free and (pairs[last, word] - least) / (words[last] * words[word]) * words.total() > threshold
            if joins:
                merged[-1][-1] += "_" + word
            else:
                merged[-1].append(word)
            free = not joins
    return merged


@pytest.mark.parametrize("thresholds", [[0.5], [0.9, 0.3]])
def test_merging_matches_the_definition(tmp_path, thresholds):
    text = "\n  padded \t line \n" + random_text(0, lines=800)
    joins = merge_phrases(written(tmp_path / "text", text), tmp_path / "out", thresholds=thresholds, min_count=3)
    lines = [line.split() for line in text.splitlines()]
    for threshold in thresholds:
        lines = reference_merge(lines, threshold, 3)
    merged = (tmp_path / "out").read_text("utf-8")
    assert merged.splitlines() == [" ".join(line) for line in lines]
    assert sum(joins) == merged.count("_") and min(joins) > 50


def test_nothing_joins_across_lines(tmp_path):
    text = "new\nyork\n" * 50
    assert merge_phrases(written(tmp_path / "text", text), tmp_path / "out", thresholds=[0]) == [0]
    assert frequent_phrases(tmp_path / "text") == {}


def test_inventory_holds_the_most_frequent_ngrams_of_frequent_words(tmp_path):
    text = random_text(1, lines=2000)
    known = sorted(Counter(text.split()).items(), key=lambda item: (-item[1], item[0].encode()))[:20]
    found = frequent_phrases(written(tmp_path / "text", text), sizes=[15, 10_000, 5], words=20, min_count=4)
    for length, size in enumerate([15, 10_000, 5], 2):
        lines = [line.split() for line in text.splitlines()]
        ngrams = (line[start : start + length] for line in lines for start in range(len(line) - length + 1))
        counts = Counter(" ".join(ngram) for ngram in ngrams if set(ngram) <= dict(known).keys())
        ours = {phrase: count for phrase, count in found.items() if phrase.count(" ") == length - 1}
        assert ours and ours == {phrase: counts[phrase] for phrase in ours}
        assert list(ours.values()) == [count for _, count in counts.most_common(size) if count >= 4]
