"""What users tried on VecMap, MUSE and OpenNMT-py, where no test beside the code concerned has the same case."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corpora import topic_text, written
from extras import needs
from mapping_cases import S_TO_T, T, write_dictionary, write_pair, xlfast
from xlfast import align, load, save
from xlfast.corpus.vocabulary import read_word_list
from xlfast.evaluation.similarity import read_rated_pairs
from xlfast.io import read_words
from xlfast.synthetic import make_pair

CLEAN = b"2 2\ncat 1 0\ndog 0 1\n"


@pytest.mark.parametrize("read", [read_words, read_word_list])
def test_a_word_list_with_a_bom_and_crlf(tmp_path, read):
    assert read(written(tmp_path / "words", b"\xef\xbb\xbfcat\r\ndog\r\n")) == ["cat", "dog"]


@pytest.mark.filterwarnings("ignore::xlfast.errors.XlfastWarning")
def test_a_zero_vector_maps_without_nan(tmp_path):
    source = written(tmp_path / "s", b"4 2\npad 0 0\na 1 0\nb 0 1\nc 0.6 0.8\n")
    mapped = align(source, T, method="procrustes", dictionary=S_TO_T, normalise=["unit"]).source
    assert_allclose(mapped.vectors, [[0, 0], *T.vectors], atol=1e-6)
    assert np.isfinite(align(source, T, dictionary=S_TO_T).source.vectors).all()


@pytest.mark.parametrize("method", ["procrustes", "vecmap", "least-squares"])
def test_a_third_column_needs_no_typed_dimension(tmp_path, method):
    source = written(tmp_path / "s", b"a 1 0 0.1\nb 0 1 0.2\nc 0.6 0.8 0.3\n")
    save(T, tmp_path / "t")
    pairs = write_dictionary(S_TO_T, tmp_path / "pairs")
    assert xlfast("map", source, tmp_path / "t", "-d", pairs, "--method", method, "--out", tmp_path / "out") in (0, 3)
    width = json.loads((tmp_path / "out/report.json").read_text())["width"]
    assert load(tmp_path / "out/source.vec").width == load(tmp_path / "out/target.vec").width == width


def test_fifty_words_a_side_run_with_every_default(tmp_path):
    source, target, _ = write_pair(make_pair(50, 8), tmp_path, 0)
    assert xlfast("map", source, target, "--out", tmp_path / "out") in (0, 3)
    assert len(load(tmp_path / "out/source.vec")) == len((tmp_path / "out/lexicon.tsv").read_text().splitlines()) == 50


@needs("sacremoses", "scipy")
def test_a_failed_stage_stops_the_run_with_its_own_cause(tmp_path, capsys):
    texts = written(tmp_path / "a.fr", "un seul mot\n"), written(tmp_path / "a.en", topic_text(lines=50))
    assert xlfast("pipeline", *texts, "--model", "svd", "--out", tmp_path / "out") == 2
    *progress, error = capsys.readouterr().err.splitlines()
    assert "no word occurs" in error
    assert [line.split(":")[0] for line in progress] == ["prepare source", "prepare target"]


def export(folder, vocabulary):
    vectors, tokens = written(folder / "clean.vec", CLEAN), written(folder / "vocabulary", vocabulary)
    tables = ["--embeddings", vectors] * 2
    return xlfast("nmt", "export", *tables, "--vocab", tokens, tokens, "--out", folder / "out")


def test_exported_rows_follow_the_vocabulary(tmp_path, capsys):
    assert export(tmp_path, b"dog\nemu\ncat\n") == 0
    assert (tmp_path / "out/source.tokens").read_text().split()[4:] == ["dog", "emu", "cat"]
    dog, emu, cat = np.load(tmp_path / "out/source.npy")[4:]
    assert_array_equal(np.sign([dog, cat]), [[0, 1], [1, 0]])
    assert emu.all()
    assert "vectors for 2 of 3 tokens; the other rows start at random" in capsys.readouterr().err


def test_an_export_with_no_match_shows_both_spellings(tmp_path, capsys):
    assert export(tmp_path, b"\xe2\x96\x81cat\n") == 2
    assert re.search(r"\(▁cat, .*\(cat, dog", capsys.readouterr().err)


def test_rated_pairs_whose_words_a_spreadsheet_quoted(tmp_path):
    assert read_rated_pairs(written(tmp_path / "pairs", b'"cat"\t"dog"\t7.5\n')) == [("cat", "dog", 7.5)]
