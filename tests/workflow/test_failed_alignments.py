"""Every interface says so when two spaces have nothing in common."""

import json

import numpy as np
import pytest

from mapping_cases import xlfast
from xlfast import XlfastWarning, align, lookup
from xlfast.io import Embeddings, load, save

BRIEF = {"keep": 1, "max_iterations": 5}


@pytest.fixture
def unrelated(tmp_path):
    paths = tmp_path / "a.vec", tmp_path / "b.vec"
    for seed, path in enumerate(paths):
        words = [f"{path.stem}{row}" for row in range(2000)]
        save(Embeddings(words, np.random.default_rng(seed).normal(size=(2000, 50))), path)
    return paths


def test_map_writes_its_outputs_then_advises_and_exits_with_3(unrelated, tmp_path, capsys):
    settings = [f"--set={name}={value}" for name, value in BRIEF.items()]
    assert xlfast("map", *unrelated, "--method", "vecmap", *settings, "--lexicon", 0, "--out", tmp_path / "out") == 3
    (message,) = capsys.readouterr().err.splitlines()
    assert all(words in message for words in ("probably failed", "seed pairs", "identical words", "centring"))
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["verdict"] == "failed"
    assert report["evidence"]
    assert len(load(tmp_path / "out" / "source.vec")) == 2000
    with pytest.warns(XlfastWarning, match="this alignment probably failed"):
        lookup(tmp_path / "out", ["a1"])


def test_python_warns_even_with_a_dictionary(unrelated):
    with pytest.warns(XlfastWarning, match="probably failed.*more seed pairs"):
        alignment = align(*unrelated, method="procrustes", dictionary=[(f"a{n}", f"b{n}") for n in range(100)])
    assert alignment.report["verdict"] == "failed"


def test_the_drop_ins_warn_and_keep_status_0(unrelated, tmp_path, capsys):
    (tmp_path / "seed").write_text("".join(f"a{n} b{n}\n" for n in range(100)))
    outputs = tmp_path / "a.out", tmp_path / "b.out"
    assert xlfast("vecmap", "map_embeddings", *unrelated, *outputs, "--supervised", tmp_path / "seed") == 0
    assert "probably failed" in capsys.readouterr().err
    flags = "--src_emb", unrelated[0], "--tgt_emb", unrelated[1], "--exp_path", tmp_path, "--n_refinement", 0
    assert xlfast("muse", "supervised", *flags, "--dico_train", tmp_path / "seed") == 0
    assert "probably failed" in capsys.readouterr().err
