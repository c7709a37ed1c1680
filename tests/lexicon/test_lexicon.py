import csv

import numpy as np
import pytest

import xlfast
from word_tables import SOURCE, TARGET, reference_scores, spelled_pair
from xlfast.cli.main import program, run
from xlfast.io import read_dictionary


@pytest.mark.parametrize("retrieval", ["hybrid", "csls", "cosine"])
def test_small_lexicon_reads_back_as_a_dictionary(tmp_path, retrieval):
    lexicon = xlfast.build_lexicon(SOURCE, TARGET, retrieval=retrieval)
    lexicon.write_tsv(tmp_path / "lexicon.tsv")
    dictionary = read_dictionary(tmp_path / "lexicon.tsv")
    assert dictionary.pairs == [("a", "A"), ("b", "B"), ("c", "C")]
    assert dictionary.scores == pytest.approx([score for _, _, score in lexicon.entries()], abs=1e-4)


@pytest.mark.parametrize("retrieval", ["csls", "cosine"])
def test_entries_match_float64_within_the_size(retrieval):
    source, target, _ = spelled_pair()
    exact = reference_scores(source.head(200), target.head(200), retrieval)
    entries = xlfast.build_lexicon(source, target, size=200, retrieval=retrieval).entries()
    words, translations, scores = zip(*entries, strict=True)
    assert list(words) == source.words[:200]
    assert list(translations) == [target.words[row] for row in exact.argmax(axis=1)]
    assert scores == pytest.approx(exact.max(axis=1), abs=1e-5)


def test_the_default_lexicon_is_what_hybrid_evaluation_scores():
    source, target, _ = spelled_pair()
    entries = [entry[:2] for entry in xlfast.build_lexicon(source, target).entries()]
    assert xlfast.evaluate(source, target, entries, retrieval="hybrid").p1 == 1
    assert xlfast.evaluate(source, target, entries, retrieval="csls").p1 < 0.95


def test_words_stay_text_in_a_spreadsheet_and_read_back(tmp_path):
    words = ["=1+1", "+x", "-", "@a", '"', '"=1"', "'=1", "'s", "l'", "new york", "\xa0", "ab\udcc3"]
    table = xlfast.Embeddings(words, np.eye(len(words)))
    path = tmp_path / "lexicon.tsv"
    xlfast.build_lexicon(table, table).write_tsv(path)
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        rows = list(csv.reader(file, "excel-tab"))
    assert [len(row) for row in rows] == [3] * len(words)
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    with pytest.warns(xlfast.XlfastWarning, match="not valid utf-8"):
        assert read_dictionary(path).pairs == [(word, word) for word in words]


@pytest.mark.parametrize("retrieval", ["hybrid", "csls"])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_stored_lexicon_translates_alike(tmp_path, retrieval, reverse):
    source, target, _ = spelled_pair()
    source.words[3] = "bad\udcc3"
    lexicon = xlfast.build_lexicon(source, target, retrieval=retrieval)
    lexicon.write_table(tmp_path / "table.npz")
    words = (target if reverse else source).words[:20]
    found = xlfast.Lexicon.load(tmp_path / "table.npz").translate(words, reverse=reverse)
    assert found == lexicon.translate(words, reverse=reverse)
    assert all(len(translations) == 5 for translations in found.values())


def test_command_writes_a_lexicon(tmp_path, capfd):
    xlfast.save(SOURCE, tmp_path / "s.vec")
    xlfast.save(TARGET, tmp_path / "t.vec")
    assert run(program, "xlfast", ["lexicon", str(tmp_path / "s.vec"), str(tmp_path / "t.vec"), "--size", "2"]) == 0
    assert [line.split("\t")[:2] for line in capfd.readouterr().out.splitlines()] == [["a", "A"], ["b", "B"]]
