import pytest
import sentencepiece

from corpora import random_text, written
from xlfast.corpus.subwords import Segmenter, learn_subwords
from xlfast.errors import FormatError, InputError

TEXT = random_text(0)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unigram")
    assert learn_subwords(written(folder / "text", TEXT), folder / "model", method="unigram", size=80) == 80
    return folder / "model"


def test_pieces_are_sentencepieces_own(model):
    words = sorted(set(TEXT.split()))
    processor = sentencepiece.SentencePieceProcessor(model_file=str(model))
    expected = ["@@ ".join("|".join(processor.encode(word, out_type=str)).strip("|▁").split("|")) for word in words]
    assert Segmenter(model).segment(words) == expected
    assert any("@@" in pieces for pieces in expected)


def test_no_character_is_lost(model):
    lines = ["  ab  unknown▁ＷＯＲＤ\tab ▁ ", "", TEXT.split("\n")[0]]
    assert [line.replace("@@ ", "") for line in Segmenter(model).segment(lines)] == lines


def test_a_vocabulary_restricts_the_pieces(model, tmp_path):
    words = TEXT.split()
    tokens = sorted(set(" ".join(Segmenter(model).segment(words)).split()))
    allowed = tokens[::2]
    restricted = Segmenter(model, written(tmp_path / "vocab", "".join(f"{token} 1\n" for token in allowed))).segment(
        words
    )
    assert [pieces.replace("@@ ", "") for pieces in restricted] == words
    longer = {token for token in " ".join(restricted).split() if len(token.removesuffix("@@")) > 1}
    assert longer and longer <= set(allowed)


def test_bad_requests_are_refused(model, tmp_path):
    with pytest.raises(InputError, match="need 11 pieces"):
        learn_subwords(written(tmp_path / "text", TEXT), tmp_path / "model", method="unigram", size=5)
    with pytest.raises(FormatError, match="truncated"):
        Segmenter(written(tmp_path / "cut", model.read_bytes()[:101]))
