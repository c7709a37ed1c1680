import random

import pytest
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from xlfast.corpus import memo
from xlfast.corpus.tokeniser import Tokeniser

FRAGMENTS = [
    *"     ,.'\"’«»()-%:;?\xa0\t\r\u20281`…—<&|@",
    "ǂHoan",
    "a",
    "s",
    "x",
    "É",
    "Bon",
    "été",
    "дом",
    "Дом",
    "日本",
]
FRAGMENTS += ["M", "No", "etc", "nº", "cm", "z.B", "Art", "sens", "ǂHoan"]


def assert_same_as_sacremoses(lang, lines, *, escape=False, split_hyphens=False):
    ours = Tokeniser(lang, escape=escape, split_hyphens=split_hyphens)
    normalise, moses = MosesPunctNormalizer(lang).normalize, MosesTokenizer(lang)
    for line in lines:
        expected = moses.tokenize(normalise(line), escape=escape, aggressive_dash_splits=split_hyphens)
        assert ours(line) == " ".join(expected), line


@pytest.mark.parametrize("lang", ["fr", "en", "de", "ru"])
@pytest.mark.parametrize("options", [False, True])
def test_dense_punctuation_matches_sacremoses(lang, options):
    draw = random.Random(options)
    lines = ["".join(draw.choices(FRAGMENTS, k=draw.randrange(16))) for _ in range(1500)]
    assert_same_as_sacremoses(lang, lines, escape=options, split_hyphens=options)


@pytest.mark.parametrize("lang", ["fr", "en", "de", "ru"])
def test_news_matches_sacremoses(real_data, lang):
    lines = (real_data / "ntrex" / f"test.{lang}").read_text("utf-8").split("\n")
    # sacremoses cuts the one word with a combining diaeresis into three.
    assert_same_as_sacremoses(lang, [line for line in lines if "\u0308" not in line])


@pytest.mark.parametrize(
    ("lang", "words"),
    [("hi", "बिल्\u200dकुल हिन्दी ज़रूर क्\u200cष"), ("ru", "за\u0301мок кто-то ёлка и\u0306од"), ("de", "Kapita\u0308n")],
)
def test_marks_and_joiners_stay_inside_words(lang, words):
    assert Tokeniser(lang)(f"({words})!") == f"( {words} ) !"


def test_a_full_memo_starts_again(monkeypatch):
    monkeypatch.setattr(memo, "CAPACITY", 3)
    doubled = memo.Memo(lambda key: key * 2)
    assert [doubled[key] for key in "abcdea"] == ["aa", "bb", "cc", "dd", "ee", "aa"]
    assert len(doubled) <= 3
