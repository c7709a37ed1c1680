import json

import numpy as np
import pytest

import xlfast
from sharding import assert_same, cut_into, hubbed_pair, saved
from xlfast import scale
from xlfast.scale import jobs
from xlfast.scale.lists import Lists

X, Y = hubbed_pair()


@pytest.fixture
def searched(monkeypatch):
    """The tiles that have been searched, of a grid of three by three."""
    cut_into(monkeypatch, 200, 200)
    tiles, search = [], jobs.search_tile
    monkeypatch.setattr(jobs, "search_tile", lambda tile, *rest: tiles.append(tile) or search(tile, *rest))
    return tiles


def interrupt(monkeypatch, merges, work):
    merge, calls = Lists.merge, []

    def counted(*arguments):
        if len(calls) == merges:
            raise KeyboardInterrupt
        calls.append(merge(*arguments))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Lists, "merge", counted)
        scale.csls(X, Y, 3, work=work)


@pytest.mark.parametrize("merges", [0, 7, 8, 21])
def test_only_the_unfinished_tile_is_searched_again(tmp_path, monkeypatch, searched, merges):
    scale.csls(X, Y, 3, work=tmp_path / "unbroken")
    unbroken = len(searched)
    interrupt(monkeypatch, merges, tmp_path / "work")
    assert_same(scale.csls(X, Y, 3, work=tmp_path / "work"), xlfast.csls(X, Y, 3))
    assert len(searched) <= 2 * unbroken + 1


def test_a_resumed_job_keeps_its_tiles(tmp_path, monkeypatch, searched):
    interrupt(monkeypatch, 5, tmp_path)
    cut_into(monkeypatch, 111, 222)
    assert_same(scale.csls(X, Y, 3, work=tmp_path), xlfast.csls(X, Y, 3))


def test_a_job_resumes_in_the_same_memory_on_a_machine_with_more_cores(tmp_path):
    y = np.random.default_rng(0).random((40_000, 24), np.float32)
    with xlfast.using(threads=1):
        expected = scale.topk(X[:200], y, memory="24M", work=tmp_path)
    (tmp_path / "lists-plain-x-0.npz").rename(tmp_path / "lists-unused.npz")
    with xlfast.using(threads=64):
        assert_same(scale.topk(X[:200], y, memory="24M", work=tmp_path), expected)
    with pytest.raises(xlfast.InputError, match="more memory; raise --memory"):
        scale.topk(X[:200], y, memory="19M", work=tmp_path)


def test_shards_serve_no_other_job(tmp_path, searched):
    scale.csls(X, Y, 3, work=tmp_path)
    changed = Y.copy()
    changed[-1, -1] += 1
    with pytest.raises(xlfast.InputError, match="differs in the second input;"):
        scale.csls(X, changed, 3, work=tmp_path)
    with pytest.raises(xlfast.InputError, match="differs in settings;"):
        scale.csls(X, Y, 2, work=tmp_path)
    record = tmp_path / "shards.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 2}))
    with pytest.raises(xlfast.FormatError, match="version 1"):
        scale.csls(X, Y, 3, work=tmp_path)


def test_shards_serve_any_margin(tmp_path, searched):
    xlfast.mine(X, Y, work=tmp_path)
    found = xlfast.mine(X, Y, margin="distance", work=tmp_path)
    assert len(searched) == 9
    assert_same(found, xlfast.mine(X, Y, margin="distance"))


def test_a_damaged_file_is_named_and_can_be_deleted(tmp_path, searched):
    scale.topk(X, Y, work=tmp_path)
    file = tmp_path / "lists-plain-x-1.npz"
    data = bytearray(file.read_bytes())
    data[1000] ^= 1
    file.write_bytes(data)
    with pytest.raises(xlfast.FormatError, match=f"{file.name} is damaged"):
        scale.topk(X, Y, work=tmp_path)
    file.unlink()
    assert_same(scale.topk(X, Y, work=tmp_path), xlfast.topk(X, Y))
    assert len(searched) == 9 + 3


@pytest.mark.parametrize("order", "CF")
def test_an_input_that_changes_during_the_job_stops_it(tmp_path, monkeypatch, order):
    y = np.asarray(Y, order=order)
    paths, search = saved(tmp_path, X, y), jobs.search_tile
    monkeypatch.setattr(jobs, "search_tile", lambda *tile: np.save(paths[1], -y) or search(*tile))
    with pytest.raises(xlfast.InputError, match=r"y\.npy changed"):
        scale.topk(*paths, work=tmp_path / "work")
