"""The lines that the evaluator drop-ins print."""

import io
import sys

import numpy as np
import pytest

import xlfast
from word_tables import SOURCE, TARGET
from xlfast.cli.main import program, run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    xlfast.save(SOURCE, "s")
    xlfast.save(TARGET, "t")
    xlfast.save(xlfast.Embeddings("ABC", TARGET.vectors * [[1], [1], [9]]), "long")
    xlfast.save(xlfast.Embeddings("abcde", [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [-1, 0, 0]]), "e")
    texts = {
        "pairs": "a A\nb C\nz Z\n",
        "up.txt": "a\ta\t3\na\tc\t1.8\na\tb\t0\nA\tz\t0\n",
        "down.txt": "a\ta\t0\na\tb\t1\n",
        "questions": ": family\nA B C D\na b c z\n: gram1\na b c e\n",
        "data/monolingual/xx/XX_ONE.txt": "A a 3\na c 2\na b 1\na z 1\n",
        "data/crosslingual/wordsim/yy-xx-SEMEVAL17.txt": "a\ta\t1\nb\ta\t2\nnew york\ta\t3\n",
        "data/crosslingual/europarl/europarl-v7.xx-yy.xx": "a\nb\nA\nc\n",
        "data/crosslingual/europarl/europarl-v7.xx-yy.yy": "A\nB\nB\nC\n",
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


def printed(capsys, command):
    assert run(program, "xlfast", command.split()) == 0
    return capsys.readouterr()


@pytest.mark.parametrize(
    "rule", ["nn", "invnn", "invsoftmax --inv_temp 30", "invsoftmax --inv_sample 900", "csls -k 2"]
)
def test_translation(capsys, rule):
    assert (
        printed(capsys, f"vecmap eval_translation s long -d pairs --retrieval {rule}").out
        == "Coverage: 66.67%  Accuracy: 50.00%\n"
    )


def test_translation_by_dot_product_from_standard_input(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a C\nb C\n")))
    assert printed(capsys, "vecmap eval_translation s long --dot").out == "Coverage:100.00%  Accuracy:100.00%\n"


def test_similarity(capsys):
    assert printed(capsys, "vecmap eval_similarity s -i up.txt down.txt --sim up --rel absent").out.splitlines() == [
        "Coverage: 75.00%  Pearson:100.00%  Spearman:100.00% | up",
        "Coverage:100.00%  Pearson:-100.00%  Spearman:-100.00% | down",
        "-" * 80,
        "Coverage: 75.00%  Pearson:100.00%  Spearman:100.00% | sim.",
        "Coverage:   nan%  Pearson:   nan%  Spearman:   nan% | rel.",
        "Coverage: 87.50%  Pearson:  0.00%  Spearman:  0.00% | all",
    ]


def test_analogy(capsys):
    assert printed(capsys, "vecmap eval_analogy e -i questions -lv").out.splitlines() == [
        "Coverage: 50.00%  Accuracy:100.00% | family",
        "Coverage:100.00%  Accuracy:  0.00% | gram1",
        "-" * 80,
        "Coverage: 66.67%  Accuracy: 50.00% (sem:100.00%, syn:  0.00%)",
    ]


def test_normalisation(capsys):
    assert printed(capsys, "vecmap normalize_embeddings unit -i long").out == "3 2\nA 0 1\nB -1 0\nC -0.8 0.6\n"
    printed(capsys, "vecmap normalize_embeddings center -i s -o out")
    np.testing.assert_allclose(xlfast.load("out").vectors, SOURCE.vectors - SOURCE.vectors.mean(axis=0), atol=1e-6)


def test_muse_evaluate(capsys):
    log = printed(capsys, "muse evaluate --src_lang xx --tgt_lang yy --src_emb s --tgt_emb t --dico_eval pairs").err
    lines = [line.split(" - ", 3)[-1] for line in log.splitlines()]
    for line in [
        "                        XX_ONE          3             1       1.0000",
        "Monolingual source word similarity score average: 1.00000",
        "Cross-lingual word similarity score average: -1.00000",
        "Found 2 pairs of words in the dictionary (2 unique). "
        "1 other pairs contained at least one unknown word (1 in lang1, 1 in lang2)",
        "2 source words - nn - Precision at k = 1: 50.000000",
        "2 source words - csls_knn_10 - Precision at k = 5: 100.000000",
        "Loaded europarl xx-yy (3 sentences).",
        "3 queries (YY) - csls_knn_10 - Precision at k = 1: 100.000000",
    ]:
        assert line in lines


def test_muse_evaluate_one_language(capsys):
    log = printed(capsys, "muse evaluate --src_lang xx --src_emb s").err
    assert "source word similarity" in log
    assert "Precision" not in log
