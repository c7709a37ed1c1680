import shutil
import subprocess
import sys

import numpy as np
import pytest

import xlfast
from corpora import written
from toy_translation import SOURCE, sentences, vectors
from xlfast import InputError, nmt
from xlfast.cli.main import program, run
from xlfast.nmt import translation
from xlfast.nmt.model_file import Model
from xlfast.nmt.tables import UNKNOWN


@pytest.fixture(scope="module")
def model(corpus, tmp_path_factory):
    """Trained through the command line, then moved away from its inputs."""
    work = tmp_path_factory.mktemp("work")
    arguments = ["nmt", "train", "--train", *corpus[0], "--dev", *corpus[1], "--out", work / "model", "--threads", 1]
    for name, table in zip(("fr.vec", "en.vec"), vectors(), strict=True):
        xlfast.save(table, work / name)
        arguments += ["--embeddings", work / name]
    arguments += ["--steps", 400, "--batch-tokens", 200, "--rate", 0.01, "--dropout", 0, "--set", "layers=1"]
    assert run(program, "xlfast", list(map(str, arguments))) == 0
    moved = shutil.move(work / "model", tmp_path_factory.mktemp("moved"))
    shutil.rmtree(work)
    return moved


def test_a_trained_model_translates_raw_text_and_both_engines_agree(model, monkeypatch):
    source, reference = sentences(3, 60)
    found = nmt.Translator(model).translate(source)
    assert np.mean([a == b for a, b in zip(found, reference, strict=True)]) > 0.9
    monkeypatch.setattr(translation, "_can_import_ctranslate2", lambda: False)
    assert np.mean([a == b for a, b in zip(found, nmt.Translator(model).translate(source), strict=True)]) > 0.95


def test_both_engines_copy_a_source_token_for_an_unknown_one(model, tmp_path, monkeypatch):
    stored = Model.load(model)
    stored.weights["generator.bias"][UNKNOWN] += 100
    stored.save(tmp_path)
    (first,) = nmt.Translator(tmp_path).translate(["zoo yak xi"])
    monkeypatch.setattr(translation, "_can_import_ctranslate2", lambda: False)
    (second,) = nmt.Translator(tmp_path).translate(["zoo yak xi"])
    assert first
    assert second
    assert set(f"{first} {second}".lower().split()) <= {"zoo", "yak", "xi"}


def test_the_command_gives_one_line_for_each_line(model):
    source, _ = sentences(4, 300)
    translator = nmt.Translator(model)
    lines = ["", source[0], " \t", " ".join(source), "</s> <unk> @@ \x0c 字\u2028x", " ".join(SOURCE * 200), source[1]]
    text = "\ufeff" + "\r\n".join(lines)
    command = [sys.executable, "-m", "xlfast", "nmt", "translate", model]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    out = done.stdout.decode().split("\n")
    assert (done.stderr, len(out)) == (b"", len(lines) + 1)
    assert out[:4] == ["", *translator.translate(source[:1]), "", " ".join(translator.translate(source))]
    assert len(out[5].split()) > 1000
    assert out[6] == translator.translate(source[1:2])[0]
    assert translator.translate([]) == []


@pytest.mark.parametrize(
    ("line", "parts"),
    [
        ("a . b .", ["a . b ."]),
        ("a ! ! b c . d", ["a ! !", "b c .", "d"]),
        ("a b , c d e f", ["a b ,", "c d e f"]),
        ("a b c d@@ e@@ f", ["a b c", "d@@ e@@ f"]),
        ("a@@ " * 6 + "b", ["a@@ a@@ a@@ a@@ a@@", "a@@ b"]),
        ("", []),
    ],
)
def test_a_long_line_is_split_by_sentence_then_clause_then_word(line, parts):
    assert [" ".join(part) for part in translation.split_long(line.split(), 5)] == parts


def test_with_no_vectors_subwords_are_learned_and_kept_in_the_model(train, tmp_path):
    train(embeddings=None, merges=20, width=16)
    out, foreign = nmt.Translator(tmp_path / "model").translate(["Baou deou.", "Baou Москва deou 😀."])
    assert out
    assert "@@" not in out
    assert "Москва" in foreign
    assert "😀" in foreign


def test_addresses_and_lines_with_no_letter_go_around_the_model(model):
    (source,), (reference,) = sentences(3, 1)
    lines = [source.replace(".", " https://a.eu/b?c=1."), "2019", "---"]
    assert nmt.Translator(model).translate(lines) == [reference.replace(".", " https://a.eu/b?c=1."), *lines[1:]]


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a result"):
        nmt.Translator(tmp_path)
    written(tmp_path / "model.npz", "text")
    with pytest.raises(InputError, match="damaged"):
        nmt.Translator(tmp_path)
