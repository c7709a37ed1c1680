"""These share one real cluster, on loopback."""

import ipaddress
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

import xlfast
from sharding import MEMORY, assert_same, cut_into, hubbed_pair, saved
from toy_study import PAIRS, language
from xlfast import scale
from xlfast.cli.main import program, run
from xlfast.scale import cluster, jobs
from xlfast.study import running

ray = pytest.importorskip("ray")
executors = pytest.importorskip("xlfast.scale.executors")

X, Y = hubbed_pair()

KILLED_DRIVER = """
import os, signal, sys
from xlfast.cli.main import main
from xlfast.scale import jobs, lists

merge, merges = lists.Lists.merge, []
def merge_or_die(*arguments):
    if len(merges) == 9:
        os.kill(os.getpid(), signal.SIGKILL)
    merges.append(merge(*arguments))
lists.Lists.merge, jobs.tile_shape = merge_or_die, lambda *_: (200, 200)
main()
"""


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # Otherwise Ray writes one into the home folder.
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"GPU": 2}')  # Ray hands these out whether or not they exist.
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        handler = signal.getsignal(signal.SIGTERM)
        with xlfast.using(threads=2), cluster.connect():
            yield ray.get_runtime_context().gcs_address
        assert signal.getsignal(signal.SIGTERM) == handler


def test_a_local_cluster_keeps_to_loopback_and_starts_no_usage_reporter(address):
    links = [link for link in psutil.Process().net_connections() if link.status == psutil.CONN_LISTEN]
    links += [link for child in psutil.Process().children(recursive=True) for link in child.net_connections()]
    ends = [end.ip for link in links for end in (link.laddr, link.raddr) if end]
    assert ends and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in ends)
    started = ray._private.worker._global_node.all_processes
    assert ray._private.authentication.authentication_utils.is_token_auth_enabled()
    assert "raylet" in started and "dashboard" not in started


def test_the_answers_are_those_of_one_process(address, tmp_path, monkeypatch):
    assert_same(scale.topk(X, Y, ray=address), xlfast.topk(X, Y))
    expected = xlfast.mine(X, Y)
    cut_into(monkeypatch, 200, 150)
    assert_same(scale.csls(X, saved(tmp_path, X, Y)[1], 3, ray=True, memory=MEMORY), xlfast.csls(X, Y, 3))
    assert_same(xlfast.mine(X, Y, ray=True), expected)


def test_a_workers_error_is_ours(address):
    x = X.copy()
    x[499] = np.inf
    with pytest.raises(xlfast.InputError, match=r"^x has NaN or infinity in row 499$"):
        scale.topk(x, Y, ray=True)
    with pytest.raises(xlfast.InputError, match="what one worker needs"):
        scale.topk(X, Y, ray=True, memory="1000T")


def test_a_killed_workers_tile_is_retried(address, tmp_path, monkeypatch):
    search, mark = jobs.search_tile, tmp_path / "killed"

    def search_or_die(tile, *rest):
        if tile.first_row == tile.first_column == 200 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return search(tile, *rest)

    cut_into(monkeypatch, 200, 200)
    monkeypatch.setattr(jobs, "search_tile", search_or_die)
    assert_same(scale.topk_both(X, Y, ray=True), xlfast.topk_both(X, Y))
    assert mark.exists()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_retries_end(address, monkeypatch, device):
    monkeypatch.setattr(executors, "RETRIES", 0)
    with cluster.connect(device=device) as workers, pytest.raises(BrokenExecutor):
        workers.submit(os._exit, 1).result()


def test_a_killed_driver_resumes(address, tmp_path, monkeypatch):
    out = tmp_path / "out"
    arguments = ["search", *map(str, saved(tmp_path, X, Y)), "--out", str(out), "--both", "--ray", address]
    assert subprocess.run([sys.executable, "-c", KILLED_DRIVER, *arguments]).returncode == -signal.SIGKILL
    assert not (out / "scores.npy").exists()

    tiles, submit = [], executors.Cluster.submit
    monkeypatch.setattr(executors.Cluster, "submit", lambda *call: tiles.append(call) or submit(*call))
    assert run(program, "xlfast", arguments) == 0
    assert len(tiles) == 9 - 4 and not (out / "scores.npy.shards").exists()
    found = [[np.load(out / f"{side}{part}.npy") for part in ("scores", "indices")] for side in ("", "backward-")]
    assert_same(found, xlfast.topk_both(X, Y))


def test_a_study_has_the_same_results(address, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "write_page", lambda *arguments: None)
    language(tmp_path / "mono.fr", 1, "abcdefghij", 500)
    language(tmp_path / "mono.ru", 2, "клмнопрсту", 500)
    for name, pairs in {"train": PAIRS[:90], "test": PAIRS[90:]}.items():
        (tmp_path / name).write_text("".join(f"{a} {b}\n" for a, b in pairs), "utf-8")
    (study := tmp_path / "study.toml").write_text(
        '[pairs.fr-ru]\nmono = ["mono.fr", "mono.ru"]\ntrain_dictionary = "train"\ntest_dictionary = "test"\n'
        '[embeddings.default]\nmodel = "svd"\nwindow = 1\n[grids.a]\ndimensions = [20]\nmethods = ["procrustes"]\n'
    )
    submitted, submit = [], executors.Cluster.submit
    monkeypatch.setattr(executors.Cluster, "submit", lambda *call: submitted.append(call) or submit(*call))
    assert run(program, "xlfast", ["experiment", str(study), "--out", str(tmp_path / "out"), "--ray"]) == 0
    assert {call[3].device for call in submitted} == {"cpu"}  # No GPU was set aside.
    (cell,) = xlfast.study.experiment(study, tmp_path / "out", report_only=True).lexicon
    mapped = tmp_path / "out/fr-ru/vectors/words/default-20/procrustes-seed0"
    assert submitted and cell["p1"] == xlfast.evaluate(mapped / "source.vec", mapped / "target.vec", PAIRS[90:]).p1


def test_a_process_keeps_its_gpu_and_a_killed_one_is_replaced(address, tmp_path):
    def where(seconds):
        time.sleep(seconds)
        return os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]

    def die_once():
        if not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return "retried"

    with cluster.connect(device="cuda") as workers:
        assert (workers.workers, workers.threads, workers.device) == (2, 1, "cuda")
        seen = set()
        while len(seen) < 2:  # The second may still be starting.
            seen.update(workers.map(where, [0.02, 0.01]))
        for waits in [[0.03], [0, 0.03], [0.03, 0, 0.01]] * 3:
            seen.update(workers.map(where, waits))
        assert sorted(gpu for _, gpu in seen) == ["0", "1"]
        assert workers.submit(die_once).result() == "retried"
        with pytest.raises(ZeroDivisionError):
            workers.submit(divmod, 1, 0).result()
        unfinished = [workers.submit(time.sleep, 1000) for _ in range(3)]
    assert all(future.done() for future in unfinished)
    with pytest.raises(xlfast.InputError, match="Ray hands out the GPUs"):
        scale.topk(X, Y, ray=True, device="cuda:1")


def test_bad_addresses_are_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(xlfast.InputError, match="no Ray cluster answers"):
            cluster._start(f"127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(xlfast.InputError, match="a Ray address is"):
        cluster._start("text.en")


def test_a_ray_that_cannot_be_kept_to_this_machine_is_not_started(monkeypatch):
    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("started"))
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with pytest.raises(xlfast.InputError, match="cannot keep Ray"):
        cluster._start("local")


def test_a_start_that_times_out_is_one_of_our_errors(monkeypatch):
    monkeypatch.setattr(ray, "init", Mock(side_effect=Exception("timed out")))
    with pytest.raises(xlfast.InputError, match="cannot use the Ray cluster 'local': timed out"):
        cluster._start("local")
