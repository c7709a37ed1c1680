import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from folders import contents
from mapping_cases import S_TO_T, S, T, accuracy, write_dictionary, write_pair, xlfast
from xlfast import InputError, align
from xlfast.io import Embeddings, load, read_dictionary, save
from xlfast.mapping import tables
from xlfast.synthetic import make_pair
from xlfast.workflow.mapping import CHECKPOINT_FILE

PAIR = make_pair(600, 24, noise=0.15)


@pytest.fixture
def files(tmp_path):
    return write_pair(PAIR, tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new" / "out"


def supervised(files, out, *more):
    return xlfast("map", *files[:2], "--dictionary", files[2], "--method", "vecmap", "--out", out, *more)


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def test_two_files_and_nothing_else(files, out, capsys):
    assert xlfast("map", *files[:2], "--out", out) == 0
    printed = capsys.readouterr()
    assert "on cpu" in printed.out
    assert printed.err == ""
    assert accuracy(load(out / "source.vec").vectors, load(out / "target.vec").vectors, PAIR.answer) > 0.95
    assert len(set(read_dictionary(out / "lexicon.tsv")) & set(PAIR.dictionary())) > 550
    assert report_in(out)["verdict"] == "aligned"
    assert not (out / CHECKPOINT_FILE).exists()


def test_a_new_result_replaces_only_the_old_one(files, out):
    assert supervised(files, out, "--lexicon", "all", "--no-spelling") == 0
    assert report_in(out)["spelling"] is False
    (out / "notes.txt").write_text("mine")
    assert supervised(files, out, "--lexicon", "0") == 0
    assert set(contents(out)) == {"source.vec", "target.vec", "mapping.npz", "report.json", "notes.txt"}


def test_bad_input_gets_one_line_and_changes_nothing(files, out, tmp_path, capsys):
    broken = tmp_path / "broken.vec"
    broken.write_bytes(files[1].read_bytes()[:-40])
    assert supervised((files[0], broken, files[2]), out) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert not out.parent.exists()
    supervised(files, out)
    before = contents(out)
    assert supervised((files[0], broken, files[2]), out) == 2
    assert contents(out) == before


def test_the_dictionary_is_read_before_the_vectors(tmp_path, out, capsys):
    (tmp_path / "empty.vec").touch()
    assert supervised((tmp_path / "empty.vec", tmp_path / "empty.vec", tmp_path / "absent.txt"), out) == 2
    assert "absent.txt" in capsys.readouterr().err


def test_unknown_dictionary_words_are_shown(files, out, capsys):
    write_dictionary([*PAIR.dictionary(0, 99), ("zzz", PAIR.target.words[0])], files[2])
    supervised(files, out)
    assert "99 of 100 pairs used, 1 unknown source word ('zzz')" in capsys.readouterr().out


def test_an_input_is_never_overwritten(files, tmp_path, capsys):
    source = files[0].rename(tmp_path / "source.vec")
    assert supervised((source, *files[1:]), tmp_path) == 2
    assert "would replace the input" in capsys.readouterr().err


def test_rows_past_the_cutoff_are_streamed_with_the_same_result(files, tmp_path, monkeypatch):
    reads = []
    stream = tables.stream
    monkeypatch.setattr(tables, "stream", lambda path, **options: reads.append(path) or stream(path, **options))
    write_dictionary(PAIR.dictionary()[::5], files[2])
    supervised(files, tmp_path / "whole")
    assert not reads
    supervised(files, tmp_path / "cut", "--cutoff", "300")
    assert report_in(tmp_path / "cut")["source"]["training_words"] == 300 + 60
    for name in ("source.vec", "target.vec"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_pipe_longer_than_the_cutoff(files, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    feeder = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[files[0].read_bytes()], daemon=True)
    feeder.start()
    assert supervised((tmp_path / "pipe", *files[1:]), tmp_path / "out", "--cutoff", "300") == 0
    assert load(tmp_path / "out" / "source.vec").words == PAIR.source.words


def test_apply_repeats_the_original_rows(files, out, tmp_path, capsys):
    supervised(files, out)
    for side, path in zip(("source", "target"), files, strict=False):
        (tmp_path / "one.vec").write_text(path.read_text().splitlines()[-1])
        assert xlfast("apply", out, tmp_path / "one.vec", "--side", side, "--out", tmp_path / "mapped.vec") == 0
        assert (tmp_path / "mapped.vec").read_text().splitlines()[1] == (out / f"{side}.vec").read_text().splitlines()[
            -1
        ]
    (tmp_path / "one.vec").write_text("d 1 2 3\n")
    assert xlfast("apply", out, tmp_path / "one.vec") == 2
    assert "has 3 values a word, but the source map" in capsys.readouterr().err


def test_three_languages(tmp_path):
    pivot = Embeddings(T.words, T.vectors * np.float32(np.pi))
    third = Embeddings(["x", "y", "z"], -S.vectors)
    (tmp_path / "t.vec").write_text(
        "".join(f"{w} {x:.9g} {y:.9g}\n" for w, (x, y) in zip(T.words, pivot.vectors, strict=True))
    )
    save(S, tmp_path / "s.vec")
    save(third, tmp_path / "u.vec.gz")
    seeds = write_dictionary(S_TO_T, tmp_path / "s-t"), write_dictionary([("x", "A"), ("y", "B")], tmp_path / "u-t")
    inputs = [tmp_path / name for name in ("s.vec", "u.vec.gz", "t.vec")]
    xlfast("map", *inputs, "-d", seeds[0], "-d", seeds[1], "--method", "procrustes", "--out", tmp_path / "all")
    xlfast("map", *inputs[::2], "-d", seeds[0], "--method", "procrustes", "--fixed-target", "--out", tmp_path / "one")
    for folder in ("all/s", "all/u", "one"):
        assert_array_equal(load(tmp_path / folder / "target.vec").vectors, pivot.vectors)
    assert (tmp_path / "one/source.vec").read_bytes() == (tmp_path / "all/s/source.vec").read_bytes()
    assert_allclose(load(tmp_path / "all/s/source.vec").vectors, load(tmp_path / "all/u/source.vec").vectors, atol=1e-4)


def test_a_killed_run_resumes(files, tmp_path, capsys):
    arguments = ["map", *files[:2], "--method", "vecmap", "--set", "patience=20", "--lexicon", "0", "--out"]
    killed_after_one_save = (
        "import os, signal; from xlfast.mapping import checkpoints as c; from xlfast.cli.main import main;"
        "c._LEAST_SECONDS_APART = 0; write = c.write_archive;"
        "c.write_archive = lambda *given: (write(*given), os.kill(os.getpid(), signal.SIGKILL)); main()"
    )
    assert subprocess.run([sys.executable, "-c", killed_after_one_save, *arguments, tmp_path / "out"]).returncode == -9
    assert xlfast(*arguments, tmp_path / "out", "--seed", "1") == 2
    assert "seed (was 0, now 1)" in capsys.readouterr().err
    assert xlfast(*arguments, tmp_path / "out") == xlfast(*arguments, tmp_path / "unbroken") == 0
    assert report_in(tmp_path / "out")["resumed"]
    assert (tmp_path / "out/source.vec").read_bytes() == (tmp_path / "unbroken/source.vec").read_bytes()
    assert set(contents(tmp_path / "out")) == set(contents(tmp_path / "unbroken"))


def test_demo(capsys):
    assert xlfast("demo", "--words", "400", "--width", "24", "--json") == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] > 0.95


def test_nothing_later_spoils_a_result(files, out):
    assert supervised(files, out) == 0
    before = contents(out)
    for name in ("mapping.npz", "source.vec"):
        assert xlfast("apply", out, files[0], "--out", out / name) == 2
    assert xlfast("apply", out / "mapping.npz", files[0], "--out", out / "mapping.npz") == 2
    with pytest.raises(InputError, match="save it elsewhere"):
        align(*files[:2], method="procrustes", dictionary=files[2]).save(out)
    assert contents(out) == before
