import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import reference
import xlfast
from sharding import MEMORY, assert_same, cut_into, hubbed_pair, saved
from xlfast import scale
from xlfast.cli.main import program, run
from xlfast.scale import jobs, matrices, split
from xlfast.scale.matrices import open_matrix
from xlfast.scale.tiles import Sweep

X, Y = hubbed_pair()


@pytest.mark.parametrize("shape", [(500, 430), (171, 97), (499, 7)])
@pytest.mark.parametrize("k", [1, 12, 1000])
def test_tiles_change_no_bit(monkeypatch, shape, k):
    cut_into(monkeypatch, *shape)
    assert_same(scale.topk(X, Y, k, memory="1G"), xlfast.topk(X, Y, k))
    assert_same(scale.topk_both(X, Y, k, memory="1G"), xlfast.topk_both(X, Y, k))
    found = scale.csls(X, Y, k, memory="1G")
    assert_same(found, xlfast.csls(X, Y, k))
    reference.assert_top(found[1], reference.csls(Y, X), k)


def test_tiles_run_on_a_gpu(monkeypatch, cuda):
    cut_into(monkeypatch, 40, 35)
    assert_same(scale.csls(X[:70], Y[:60], 2, memory=MEMORY, device="cuda"), xlfast.csls(X[:70], Y[:60], 2))


@pytest.mark.parametrize("dtype", ["<f2", ">f4", "<f8", "i1"])
@pytest.mark.parametrize("order", "CF")
def test_files_and_maps_of_any_layout(tmp_path, monkeypatch, dtype, order):
    cut_into(monkeypatch, 300, 200)
    x, y = (np.asarray(side * 9, dtype, order) for side in (X, Y))
    paths = saved(tmp_path, x, y)
    assert_same(scale.csls(*paths, memory=MEMORY), xlfast.csls(x, y))
    mapped = np.load(paths[0], mmap_mode="r")[7::2]
    assert_same(scale.csls(mapped, paths[1], memory=MEMORY), xlfast.csls(x[7::2], y))


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_to_a_map_survive(tmp_path, mode):
    mapped = np.load(saved(tmp_path, X, Y)[0], mmap_mode=mode)
    mapped *= -1
    assert_same(scale.topk(mapped, Y, memory=MEMORY), xlfast.topk(-X, Y))
    assert_same(np.asarray(mapped), -X)


def test_empty_sides():
    for x, y in [(X[:0], Y), (X, Y[:0])]:
        assert_same(scale.csls(x, y, memory=MEMORY), xlfast.csls(x, y))


@pytest.mark.parametrize("length", [1, 0, 1e-15])
def test_a_file_is_never_held_whole(tmp_path, length):
    y = np.random.default_rng(0).random((40_000, 256), np.float32) * np.float32(length)
    paths = saved(tmp_path, y[:5], y)
    with xlfast.using(threads=1):
        tracemalloc.start()
        found = scale.topk(*paths, cosine=True, memory="26M")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < y.nbytes / 4
    assert_same(found, scale.topk(y[:5], y, cosine=True))
    assert_same(y, np.load(paths[1]))


def test_files_are_cut_into_tiles_with_no_budget_too(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "TILE_MEMORY", 1)
    y = np.random.default_rng(0).random((30_000, 256), np.float32)
    widths, search = [], jobs.search_tile
    monkeypatch.setattr(jobs, "search_tile", lambda tile, *rest: widths.append(len(tile.y)) or search(tile, *rest))
    with xlfast.using(threads=1):
        assert_same(scale.topk(*saved(tmp_path, y[:5], y)), xlfast.topk(y[:5], y))
    assert max(widths) < sum(widths) == len(y)


def test_a_map_by_columns_is_dropped_a_few_columns_at_a_time(tmp_path, monkeypatch):
    mapped, drops = np.load(saved(tmp_path, np.asfortranarray(X), Y)[0], mmap_mode="r"), []
    monkeypatch.setattr(matrices, "_shared_mapping", lambda _: SimpleNamespace(madvise=drops.append))
    assert_same(open_matrix("x", mapped)[7:90].read(), X[7:90])
    assert len(drops) == 3


def test_few_queries_can_have_long_lists_in_little_memory():
    y = np.random.default_rng(0).random((6000, 24), np.float32)
    assert_same(scale.topk(X[:2], y, 5000, memory=MEMORY), xlfast.topk(X[:2], y, 5000))


@pytest.mark.parametrize(("n", "m"), [(1, 10**8), (10**8, 3), (10**8, 10**8), (50_000, 50_000)])
@pytest.mark.parametrize("workers", [1, 2, 48])
def test_tiles_fit_the_budget_and_occupy_the_workers(n, m, workers):
    x, y = (open_matrix("x", np.broadcast_to(np.float32(1), (rows, 1024))) for rows in (n, m))
    sweep = Sweep(x, y, 4, 4, True)
    rows, columns = split.tile_shape(sweep, 2**30, 1, workers)
    assert split.tile_bytes(sweep, (rows, columns), 1) <= 2**30
    assert -(-n // rows) * -(-m // columns) >= workers
    assert sorted(split.diagonals(3, workers)) == list(np.ndindex(3, workers))


def test_many_threads_do_not_outgrow_a_small_budget():
    sweep = Sweep(open_matrix("x", X), open_matrix("y", Y), 4, 4, True)
    threads = split.affordable_threads(sweep, 2**25, 64)
    assert 1 < threads < 64 and split.least_bytes(sweep, threads) < 2**25


def test_sizes():
    assert [split.parse_size(size) for size in (5, "5", "2k", "1.5 GB", "3MiB")] == [5, 5, 2048, 3 << 29, 3 << 20]
    for size in ("lots", "-1G", "0", 0.5):
        with pytest.raises(xlfast.InputError, match="memory must be"):
            scale.topk(X, Y, memory=size)
    with pytest.raises(xlfast.InputError, match=r"needs \d+M of memory at least"):
        scale.topk(X, Y, memory="1M")


def test_a_bad_row_has_its_number_in_the_whole_file(tmp_path, monkeypatch):
    cut_into(monkeypatch, 100, 100)
    y = Y.copy()
    y[345, 2] = np.nan
    with pytest.raises(xlfast.InputError, match=r"y\.npy has NaN or infinity in row 345"):
        scale.search_files(*saved(tmp_path, X, y), tmp_path / "out", memory=MEMORY)
    assert not list(tmp_path.glob("out/*"))


def test_damaged_and_pickled_files_are_refused(tmp_path):
    x, y = saved(tmp_path, X, np.array([[{}]]))
    x.write_bytes(x.read_bytes()[:-4])
    for path in (x, y):
        with pytest.raises(xlfast.FormatError, match=r"not a whole \.npy file of numbers"):
            scale.topk(path, Y)


@pytest.mark.parametrize(("metric", "expected"), [("ip", xlfast.topk_both), ("csls", xlfast.csls)])
def test_the_command(tmp_path, monkeypatch, metric, expected):
    cut_into(monkeypatch, 200, 200)
    X.tofile(tmp_path / "x.bin")
    files, out = [str(tmp_path / "x.bin"), str(saved(tmp_path, X, Y)[1])], tmp_path / "out"
    arguments = ["search", *files, "--out", str(out), "-k", "3", "--metric", metric, "--memory", MEMORY, "--dim", "24"]
    assert run(program, "xlfast", [*arguments, "--both"]) == 0
    found = [[np.load(out / f"{side}{part}.npy") for part in ("scores", "indices")] for side in ("", "backward-")]
    assert_same(found, expected(X, Y, 3))
    assert run(program, "xlfast", arguments) == 0
    assert sorted(path.name for path in tmp_path.glob("out*/*")) == ["indices.npy", "scores.npy"]
