import json

import numpy as np
import pytest

import shapes
import xlfast
from extras import needs
from xlfast.bench import checks
from xlfast.cli import bench, main
from xlfast.search import csls_with_means
from xlfast.synthetic import make_pair

QUICK = ["--repeats", "1", "--json"]


def results_of(capsys, *arguments):
    assert main.run(bench.program, "xlfast-bench", [*map(str, arguments), *QUICK]) == 0
    return json.loads(capsys.readouterr().out)["results"]


@pytest.mark.parametrize(("case", "count"), [("csls", 1), ("init", 1), ("induce", 2), ("map", 2), ("io", 2)])
def test_each_case_runs_and_checks_itself(capsys, case, count):
    results = results_of(capsys, case, "--vocab", 600, "--dim", 24)
    assert [(result["checked"] >= 100, result["wrong"]) for result in results] == [(True, 0)] * count


@pytest.mark.parametrize("metric", ["ip", "cosine", "l2"])
@needs("faiss")
def test_the_index_case(capsys, metric):
    sizes = ["--vocab", 900, "--dim", 24, "--queries", 1, "--queries", 200, "-k", 5]
    results = results_of(capsys, "index", "--metric", metric, *sizes)
    assert [(result["checked"], result["wrong"], len(result["peers"])) for result in results] == [
        (1, 0, 1),
        (100, 0, 1),
    ]


def test_the_index_check_notices_wrong_neighbours():
    x, y = shapes.pair(30, 400, 20)
    scores, indices = xlfast.topk(x, y, 3)
    expected = checks.index_scores(x, y, "ip")
    assert checks.wrong_index_rows((scores[:, 1:], indices[:, 1:]), expected, smallest=False) == 30


@pytest.mark.parametrize("case", ["csls", "init", "induce"])
def test_the_kernel_cases_on_a_gpu(capsys, cuda, case):
    results = results_of(capsys, case, "--vocab", 120, "--dim", 12, "--device", "cuda")
    assert {(result["checked"] >= 100, result["wrong"]) for result in results} == {(True, 0)}
    assert results[0]["peak_bytes"] > 0


def test_peers_run_on_the_users_files_and_slices_are_labelled(capsys, tmp_path):
    pair = make_pair(1500, 16)
    xlfast.save(pair.source, tmp_path / "a.vec")
    xlfast.save(pair.target, tmp_path / "b.vec")
    files = ["--source", tmp_path / "a.vec", "--target", tmp_path / "b.vec"]
    (result,) = results_of(capsys, "csls", *files, "--peer-seconds", 1e-9)
    assert "1,500 x 1,500 x 16" in result["work"]
    numpy = result["peers"][0]
    assert numpy["note"] == "three passes, scaled from 512 queries or more"
    assert numpy["ratio"] == pytest.approx(numpy["seconds"] / result["seconds"])


def test_the_check_notices_wrong_neighbours_scores_and_neighbourhoods():
    x, y = shapes.pair(300, 400, 20)
    (scores, indices), _, _, means = csls_with_means(x, y, 2)
    assert checks.wrong_csls_rows(x, y, indices, scores, means) == 0
    assert checks.wrong_csls_rows(x, y, indices, scores * np.nan, means) == 100
    assert checks.wrong_csls_rows(x, y, indices[:, 1:], scores[:, 1:], means) > 95
    assert checks.wrong_csls_rows(x, y, indices, scores - np.float32(1e-4), means + np.float32(1e-4)) == 100


def test_info_names_the_kernel_in_use(capsys):
    with xlfast.using(kernel="portable", threads=3):
        assert main.run(main.program, "xlfast", ["info", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["device"], facts["kernel"], facts["threads"]) == ("cpu", "portable", 3)
