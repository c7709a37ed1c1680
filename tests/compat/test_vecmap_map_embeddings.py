import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mapping_cases import accuracy, cosines, problem_of, published_map, rotation_between, write_pair, xlfast
from reference import unit
from xlfast.compat.vecmap._map_flags import parse
from xlfast.io import load
from xlfast.synthetic import make_pair

PAIR = make_pair(400, 16, noise=0.15)
PAIRS = problem_of(PAIR, 100).pairs


@pytest.fixture
def seed(tmp_path):
    return write_pair(PAIR, tmp_path)[2]


@pytest.fixture
def run(tmp_path, seed):
    def run(*flags, status=0):
        files = [tmp_path / name for name in ("src.vec", "trg.vec", "src.out", "trg.out")]
        assert xlfast("vecmap", "map_embeddings", *files, *flags) == status
        assert files[2].exists() == (status == 0)
        return None if status else [load(path).vectors for path in files[2:]]

    return run


def centred():
    return [unit(table.vectors) - unit(table.vectors).mean(axis=0) for table in (PAIR.source, PAIR.target)]


@pytest.mark.parametrize("precision", ["fp16", "fp32", "fp64"])
def test_supervised(run, seed, precision):
    expected = published_map(*map(unit, centred()), PAIRS)
    assert_allclose(cosines(*run("--superv", seed, "--precision", precision)), cosines(*expected), atol=1e-4)


def test_aaai2018_with_reduction(run, seed):
    x, z = published_map(*centred(), PAIRS, 0, 1)
    assert_allclose(cosines(*run("--aaai2018", seed, "--dim_reduction", 5)), cosines(x[:, :5], z[:, :5]), atol=1e-3)


def test_one_sided_maps_and_a_dictionary_on_standard_input(run, seed, monkeypatch):
    x, z = centred()
    rows = x[PAIRS[:, 0]], z[PAIRS[:, 1]]
    assert_allclose(run("--emnlp2016", seed), [x @ rotation_between(*rows), z], atol=1e-5)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(seed.read_bytes())))
    assert_allclose(run("-u", "--normalize", "unit", "center"), [x @ np.linalg.lstsq(*rows)[0], z], atol=1e-4)


def test_unsupervised(run):
    assert accuracy(*run("--unsupervised", "--stochastic_interval", 5), PAIR.answer) > 0.95


def test_printed_lines_and_log(run, seed, tmp_path, capsys):
    seed.write_text(seed.read_text() + "zzz y\n")
    run("--acl2017_seed", seed, "-v", "--validation", seed, "--log", tmp_path / "log")
    assert re.match(
        r"WARNING: OOV dictionary entry \(zzz - y\)\n\nITERATION 1 \(\d+\.\d\ds\)\n"
        r"\t- Objective: {10}\d\d\.\d{4}%\n\t- Drop probability:    0\.0000%\n\t- Val\. similarity:    \d\d\.\d{4}%\n"
        r"\t- Val\. accuracy: {5,6}\d+\.\d{4}%\n\t- Val\. coverage:      99\.0099%\n\nITERATION 2 ",
        capsys.readouterr().err,
    )
    x, z = centred()
    scores = x @ rotation_between(x[PAIRS[:, 0]], z[PAIRS[:, 1]]) @ z.T
    expected = [scores.max(1).mean(), scores[tuple(PAIRS.T)].mean(), (scores[:100].argmax(1) == PAIRS[:, 1]).mean()]
    assert_allclose(np.loadtxt(tmp_path / "log")[0, 1:4], 100 * np.array(expected), atol=1e-3)


def test_an_explicit_flag_beats_its_preset_wherever_it_stands():
    flags = parse(["a", "b", "c", "d", "--csls", "3", "--identical", "--init_unsupervised", "--src_reweight"])
    assert (flags.csls_neighborhood, flags.src_reweight, flags.trg_reweight, flags.start) == (3, 1, 0.5, "unsupervised")


def test_ignored_flags_are_named(run, seed, capsys):
    run("--unsupervised", "-d", seed, "-c", "--stochastic_interval", 1)
    assert re.search("seed.txt is ignored.*\n.*--orthogonal ignores --whiten", capsys.readouterr().err)


def test_exit_statuses(run, seed, capsys):
    run("-d", "absent.txt", status=1)
    run("--unsupervised", "--stochastic_multiplier", 1, status=1)
    capsys.readouterr()
    with pytest.raises(SystemExit, match="255"):
        run("-d", seed, "--src_dewhiten", "src")
    assert capsys.readouterr().err == "ERROR: De-whitening requires whitening first\n"


def test_outputs_spare_each_other_and_the_dictionary(run, seed, tmp_path):
    before = seed.read_bytes()
    run("--supervised", seed, "--log", seed, status=1)
    assert seed.read_bytes() == before
    tables = tmp_path / "src.vec", tmp_path / "trg.vec"
    for outputs, status in (([tmp_path / "same"] * 2, 1), (["/dev/null"] * 2, 0), (tables, 0)):
        assert xlfast("vecmap", "map_embeddings", *tables, *outputs, "--supervised", seed) == status
