from collections import Counter
from itertools import pairwise

import pytest

from corpora import random_text, written
from xlfast import using
from xlfast.corpus.lines import BLOCK_BYTES
from xlfast.corpus.subwords import Segmenter, apply_subwords, learn_subwords, undo_subwords
from xlfast.corpus.vocabulary import count_words
from xlfast.errors import FormatError, InputError, XlfastWarning


def merged(symbols, pair):
    result = []
    for symbol in symbols:
        if result and (result[-1], symbol) == pair:
            result[-1] += symbol
        else:
            result.append(symbol)
    return result


def characters(word):
    return [*word[:-1], word[-1] + "</w>"]


def reference_codes(text, merges):
    words = [(characters(word), count) for word, count in Counter(text.split()).items()]
    lines = []
    for _ in range(merges):
        pairs = Counter()
        for symbols, count in words:
            for pair in pairwise(symbols):
                pairs[pair] += count
        best = min(pairs, key=lambda pair: (-pairs[pair], pair[0].encode(), pair[1].encode()))
        lines.append(f"{best[0]} {best[1]} {pairs[best]}")
        words = [(merged(symbols, best), count) for symbols, count in words]
    return lines


def reference_pieces(word, codes):
    ranks = {tuple(line.split()[:2]): rank for rank, line in enumerate(codes)}
    symbols = characters(word)
    while known := [pair for pair in pairwise(symbols) if pair in ranks]:
        symbols = merged(symbols, min(known, key=ranks.get))
    return "@@ ".join(symbols).removesuffix("</w>")


def learned(folder, text, size):
    learn_subwords(written(folder / "text", text), folder / "codes", size=size)
    return (folder / "codes").read_text("utf-8").splitlines()


def test_worked_example(tmp_path):
    assert learned(tmp_path, "low " * 5 + "lower lower lot", 2) == ["l o 8", "lo w</w> 5"]
    assert Segmenter(tmp_path / "codes").segment(["low lower"]) == ["low lo@@ w@@ e@@ r"]
    assert Segmenter(tmp_path / "codes", written(tmp_path / "vocab", "lo@@ 1\nw 1\n")).segment(["low"]) == ["lo@@ w"]
    assert Segmenter(tmp_path / "codes", written(tmp_path / "vocab", "")).segment(["low", ""]) == ["low", ""]


@pytest.mark.parametrize(("letters", "longest"), [("ab", 30), ("abcdeéжह😀", 9)])
def test_learning_and_applying_match_the_definition(tmp_path, letters, longest):
    text = random_text(0, letters=letters, longest=longest)
    codes = learned(tmp_path, text, 150)
    assert codes == reference_codes(text, 150)
    words = random_text(1, letters=letters + "z", longest=longest).split()
    for order in (codes, codes[::-1]):
        segmenter = Segmenter(written(tmp_path / "order", "\n".join(order)))
        assert segmenter.segment(words) == [reference_pieces(word, order) for word in words]


def test_several_blocks_on_several_threads(tmp_path):
    text = random_text(2, longest=24)
    repeats = 8 * BLOCK_BYTES // len(text.encode())
    learned(tmp_path, text, 100)
    big = written(tmp_path / "big", text * repeats)
    with using(threads=3):
        counts = count_words([big, tmp_path / "text"])
        apply_subwords(big, tmp_path / "pieces", codes=tmp_path / "codes")
    expected = sorted(Counter(text.split()).items(), key=lambda item: (-item[1], item[0].encode()))
    assert list(counts.items()) == [(word, count * (repeats + 1)) for word, count in expected]
    segmented = Segmenter(tmp_path / "codes").segment(text.splitlines())
    assert (tmp_path / "pieces").read_text("utf-8").splitlines() == segmented * repeats
    undo_subwords(tmp_path / "pieces", tmp_path / "joined")
    assert (tmp_path / "joined").read_bytes() == big.read_bytes()


def test_one_very_long_word(tmp_path):
    word = random_text(3, lines=3000).replace(" ", "").replace("\n", "")
    learned(tmp_path, word, 2000)
    (pieces,) = Segmenter(tmp_path / "codes").segment([word])
    assert pieces.replace("@@ ", "") == word
    assert pieces.count(" ") < len(word) / 4


def test_learning_stops_when_pairs_run_out(tmp_path):
    with pytest.warns(XlfastWarning, match="only 1 of the 100 merges"):
        assert learned(tmp_path, "ab ab\n", 100) == ["a b</w> 2"]
    with pytest.raises(InputError, match="nothing to merge"):
        learned(tmp_path, "a b\n", 100)


def test_a_repeated_merge_is_ignored_with_a_warning(tmp_path):
    with pytest.warns(XlfastWarning, match="line 2"):
        assert Segmenter(written(tmp_path / "codes", "a b 2\na b 2\n")).segment(["abc"]) == ["ab@@ c"]


@pytest.mark.parametrize("codes", ["\ufeffa b 2\r\n\r\n", "\na  b 2 ", "#version: 0.2\na b\n"])
def test_saved_forms_of_codes(tmp_path, codes):
    assert Segmenter(written(tmp_path / "codes", codes)).segment(["abc"]) == ["ab@@ c"]


@pytest.mark.parametrize(("codes", "message"), [("a b 2\nthe 7\n", "line 2"), ("a b c\n", "line 1"), ("", "empty")])
def test_other_files_are_not_taken_for_codes(tmp_path, codes, message):
    with pytest.raises(FormatError, match=message):
        Segmenter(written(tmp_path / "codes", codes))
