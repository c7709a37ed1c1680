import json
import os

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from mapping_cases import rotation_between, write_dictionary, write_pair, xlfast
from xlfast.io import Embeddings, load, save
from xlfast.synthetic import make_pair

PAIR = make_pair(400, 16, noise=0.15)
SMALL = ("--n_epochs", 3, "--epoch_size", 4100, "--dis_hid_dim", 8, "--dis_steps", 1, "--n_refinement", 1, "--seed", 3)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pair(PAIR, tmp_path)
    write_dictionary(PAIR.dictionary(100, 200), tmp_path / "test.txt")

    def run(script, *flags, name="run", status=0):
        assert (
            xlfast("muse", script, "--src_emb", "src.vec", "--tgt_emb", "trg.vec", "--exp_id", name, *flags) == status
        )
        return tmp_path / "dumped" / "debug" / name

    return run


def messages(folder):
    return [line.split(" - ", 3)[3] for line in (folder / "train.log").read_text().splitlines() if line[:1].isupper()]


def results(folder):
    return [json.loads(line.removeprefix("__log__:")) for line in messages(folder) if line.startswith("__log__:")]


def test_supervised_trains_on_lower_case_and_exports_every_word(run, tmp_path):
    save(Embeddings([word.title() for word in PAIR.source.words], PAIR.source.vectors), tmp_path / "src.vec")
    flags = "--dico_train", "seed.txt", "--dico_eval", "test.txt", "--n_refinement", 0
    folder = run("supervised", *flags, "--max_vocab", 300, "--normalize_embeddings", "center")
    x, z = (table.vectors - table.vectors[:300].mean(axis=0) for table in (PAIR.source, PAIR.target))
    w = rotation_between(x[:100], z[PAIR.answer[:100]])
    exported = load(folder / "vectors-en.txt")
    assert exported.words == load(tmp_path / "src.vec").words
    assert_allclose(exported.vectors, x @ w, atol=1e-4)
    assert_allclose(load(folder / "vectors-es.txt").vectors, z, atol=1e-4)
    assert_allclose(torch.load(folder / "best_mapping.pth", weights_only=False), w.T, atol=1e-4)
    assert results(folder)[0]["precision_at_1-csls_knn_10"] > 90
    assert (folder / "params.pkl").exists()


def test_the_test_dictionary_chooses_the_map_only_on_request(run):
    flags = "--dico_train", "seed.txt", "--dico_eval", "test.txt", "--n_refinement", 2, "--export", "pth"
    folder = run("supervised", *flags)
    assert "Validation metric: mean_cosine-csls_knn_10-S2T-10000" in messages(folder)
    assert [result["n_iter"] for result in results(folder)] == [0, 1, 2]
    assert load(folder / "vectors-en.pth").words == PAIR.source.words
    assert "Validation metric: precision_at_1-csls_knn_10" in messages(
        run("supervised", *flags, "--select_on_test", "ON", name="b")
    )


def test_unsupervised_needs_no_test_dictionary_and_follows_its_seed(run):
    folder = run("unsupervised", *SMALL)
    assert [line[:6] for line in messages(folder) if "Discriminator loss" in line] == ["000000", "004000"] * 3
    assert "Decreasing learning rate: 0.10000000 -> 0.09800000" in messages(folder)
    assert [next(iter(result)) for result in results(folder)] == ["n_epoch"] * 3 + ["n_iter"]
    assert 0 <= results(folder)[0]["dis_accu"] <= 1
    assert results(run("unsupervised", *SMALL, name="again")) == results(folder)


def test_refinement_alone_starts_from_the_identity(run, tmp_path):
    save(PAIR.source, tmp_path / "trg.vec")
    folder = run("unsupervised", "--adversarial", "false", "--n_refinement", 1, "--export", "")
    assert_allclose(torch.load(folder / "best_mapping.pth", weights_only=False), np.eye(16), atol=0.05)
    assert not list(folder.glob("vectors-*"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--tgt_lang", "en"), "must differ"),
        (("--dico_eval", "absent.txt"), "absent.txt"),
        (("--dis_smooth", 0.5), "smoothing must be in [0, 0.5)"),
        (("--map_optimizer", "adam,speed=1"), "speed"),
        (("--dis_optimizer", "sgd,lr=1e30"), "diverged"),
    ],
)
def test_refusals(run, capsys, flags, message):
    run("unsupervised", *SMALL, *flags, status=1)
    assert message in capsys.readouterr().err.splitlines()[-1]


def test_what_cannot_finish_is_refused_before_training(run, tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    assert not run("supervised", "--dico_train", "seed.txt", "--src_emb", "pipe", status=1).exists()
    assert "not pipes" in capsys.readouterr().err
    assert not run("supervised", "--dico_train", "seed.txt", "--cuda", "true", status=1).exists()
    assert "GPU" in capsys.readouterr().err
