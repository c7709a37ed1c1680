import gzip
import json

import pytest
from click.testing import CliRunner

from corpora import topic_text, written
from xlfast import load
from xlfast.cli.main import program
from xlfast.errors import InputError


@pytest.fixture
def xlfast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, stdin=None):
        result = CliRunner().invoke(program, line.split(), input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_filters_chain_from_raw_text_to_pieces_and_back(xlfast, tmp_path):
    raw = "The lower house isn't low.\n\nA lot, though.\n"
    tokens = xlfast("prepare --lang en --case lower", gzip.compress(raw.encode()))
    assert tokens == "the lower house isn 't low .\n\na lot , though .\n"
    xlfast("bpe learn - --merges 3 --out codes", tokens)
    pieces = xlfast("bpe apply --codes codes", tokens)
    assert "lo@@ w@@" in pieces
    assert "lo@@ 3\n" in xlfast("bpe vocab -", pieces)
    assert xlfast("bpe undo", pieces) == tokens
    assert xlfast("restore --lang en --case lower", pieces) == raw


def test_parallel_texts_take_a_prefix_and_report_what_was_dropped(xlfast, tmp_path):
    written(tmp_path / "raw.fr", "Un un.\n\nUn deux trois quatre\n")
    written(tmp_path / "raw.en", "One one.\nTwo\nOne\n")
    report = json.loads(xlfast("prepare raw.fr raw.en --out tok --case true --max-tokens 3 --json"))
    assert report == {"languages": ["fr", "en"], "read": 3, "kept": 1, "dropped": {"empty": 1, "too long": 1}}
    assert (tmp_path / "tok.en").read_text() == "one one .\n"
    assert (tmp_path / "tok.fr.truecase").exists()
    with pytest.raises(InputError, match="named twice"):
        xlfast("prepare raw.fr raw.en --out raw")


def test_embedding_words_phrases_and_joint_models(xlfast, tmp_path):
    written(tmp_path / "a", topic_text(prefix="a"))
    written(tmp_path / "b", topic_text(prefix="b"))
    quick = "--dim 8 --epochs 1"
    xlfast(f"embed a b --joint --out a.vec --out b.vec {quick}")
    assert {word[0] for word in load("b.vec").words} == {"b"}
    xlfast("phrases list a --size 7 --out inventory")
    xlfast(f"embed a --phrases inventory --out trained.vec {quick}")
    xlfast("phrases average a.vec --phrases inventory --out averaged.vec")
    assert load("trained.vec").words == load("averaged.vec").words
    assert load("trained.vec").vectors.shape == (67, 8)
    assert "_" in xlfast("phrases merge a --threshold 5")


def test_a_bad_output_path_fails_before_the_text_is_read(xlfast):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        xlfast("embed absent --out nowhere/a.vec")
