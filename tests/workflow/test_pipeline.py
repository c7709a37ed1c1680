import json
import shutil

import numpy as np
import pytest

import xlfast
from corpora import written
from extras import needs
from toy_study import PAIRS, WORDS, language
from xlfast.cli.main import program, run
from xlfast.errors import FormatError, InputError
from xlfast.workflow import pipeline as module

pytestmark = needs("sacremoses", "scipy")

QUICK = {"model": "svd", "dim": 20, "window": 1}
ALL_STAGES = ["prepare source", "prepare target", "embed source", "embed target", "map"]


@pytest.fixture
def texts(tmp_path):
    return language(tmp_path / "fr.txt", 1, "abcdefghij"), language(tmp_path / "ru.txt", 2, "клмнопрсту")


@pytest.fixture
def again(texts, tmp_path):
    dictionary = written(tmp_path / "pairs", "".join(f"{a} {b}\n" for a, b in PAIRS[:100]))
    options = QUICK | {"method": "procrustes", "dictionary": dictionary}
    return lambda out="out", **changes: xlfast.pipeline(*texts, tmp_path / out, **options | changes).ran


def test_raw_texts_become_aligned_vectors_with_no_dictionary(texts, tmp_path, capsys):
    out = tmp_path / "out"
    options = [f"--{name}={value}" for name, value in QUICK.items()]
    assert run(program, "xlfast", ["pipeline", *map(str, texts), "--out", str(out), "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["ran"] == ALL_STAGES
    assert xlfast.evaluate(out / "source.vec", out / "target.vec", PAIRS).p1 > 0.9
    assert json.loads((out / "pipeline.json").read_bytes())["result"]["languages"] == ["fr", "ru"]


def test_a_failed_verdict_is_given_again_when_nothing_runs(texts, tmp_path, capsys):
    noise = np.random.default_rng(0).integers(WORDS, size=(4000, 10))
    written(texts[1], "".join(" ".join(PAIRS[n][1] for n in line) + "\n" for line in noise))
    options = [f"--{name}={value}" for name, value in QUICK.items()]
    for outcome in ("done", "up to date"):
        assert run(program, "xlfast", ["pipeline", *map(str, texts), "--out", str(tmp_path / "out"), *options]) == 3
        messages = capsys.readouterr().err
        assert f"map: {outcome}" in messages and "warning:" in messages


def test_only_stages_that_a_change_reaches_run_again(again, texts, tmp_path):
    assert again() == ALL_STAGES
    texts[0].touch()
    assert again() == []
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert again("copy") == []
    assert again(method="least-squares") == ["map"]
    assert again(dim=15) == ALL_STAGES[2:]
    language(texts[1], 3, "клмнопрсту")
    assert again(dim=15) == ["prepare target", "embed target", "map"]
    written(tmp_path / "out" / "stages" / "source.tok", "damaged\n")
    (tmp_path / "out" / "target.vec").unlink()
    assert again(dim=15) == ["prepare source", "map"]


def test_an_interrupted_run_goes_on_from_its_stage(again, tmp_path, monkeypatch):
    again()

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, "map_files", interrupt)
        again(dim=15)
    assert "result" not in json.loads((tmp_path / "out" / "pipeline.json").read_bytes())
    assert again(dim=15) == ["map"]


@pytest.mark.parametrize(("subwords", "size"), [("bpe", 300), ("unigram", 200)])
def test_subword_models_can_be_scored_from_the_folder(again, tmp_path, subwords, size):
    assert "subwords" in again(subwords=subwords, subword_size=size)
    out = tmp_path / "out"
    codes = out / json.loads((out / "pipeline.json").read_bytes())["result"]["codes"]
    lists = [out / "stages" / f"{side}.words" for side in ("source", "target")]
    assert any(word.endswith("@@") for word in xlfast.load(out / "source.vec").words)
    scores = xlfast.evaluate_on_lists(out / "source.vec", out / "target.vec", PAIRS, words=lists, codes=codes)
    assert scores.coverage == 1 and scores.p1 > 10 / WORDS


def test_bad_requests_fail_before_any_work(again, texts, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        xlfast.pipeline(texts[0], tmp_path / "absent.en", tmp_path / "out")
    with pytest.raises(InputError, match="needs a dictionary"):
        again(dictionary=None)
    assert not (tmp_path / "out").exists()
    (tmp_path / "out").mkdir()
    written(tmp_path / "out" / "pipeline.json", "[]")
    with pytest.raises(FormatError, match="not a record"):
        again()


def test_a_corrected_lexicon_given_as_the_dictionary_is_not_replaced(again, tmp_path):
    (tmp_path / "out").mkdir()
    corrected = shutil.copy(tmp_path / "pairs", tmp_path / "out" / "lexicon.tsv")
    with pytest.raises(InputError, match="would replace the input"):
        again(dictionary=corrected)


def test_a_dictionary_with_a_stray_byte_only_warns(again, tmp_path):
    dictionary = written(tmp_path / "stray", (tmp_path / "pairs").read_bytes() + b"caf\xe9 x\n")
    with pytest.warns(xlfast.XlfastWarning, match="not valid utf-8"):
        assert again(dictionary=dictionary) == ALL_STAGES
