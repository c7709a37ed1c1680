"""What the shared search tests do not reach: the CPU's very bits, blocks, overflow, and the screen's own share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpus
import shapes
import xlfast
from xlfast import backends, gpu
from xlfast.normalisation import STEPS
from xlfast.search import csls_queries, csls_with_means
from xlfast.search.operands import placed
from xlfast.search.profiles import similarity_profiles

pytestmark = pytest.mark.usefixtures("cuda")


def assert_same(found, expected):
    if isinstance(expected, tuple):
        for part, expected_part in zip(found, expected, strict=True):
            assert_same(part, expected_part)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12)
    else:
        assert_array_equal(np.asarray(found), expected, strict=True)


def same_as_cpu(engine, method, *arguments, **named):
    assert_same(*(getattr(each, method)(*arguments, **named) for each in (engine, backends.cpu_engine())))


@pytest.mark.parametrize("sweep", gpus.EMULATED)
@pytest.mark.parametrize(("shape", "n", "m", "dim"), [(shapes.hubs, 140, 270, 70), (shapes.clustered, 20, 150, 1100)])
def test_same_bits_and_draws_as_the_cpu(sweep, shape, n, m, dim):
    x, y = shapes.pair(n, m, dim, shape)
    engine = gpus.engine(sweep, screened=True)
    same_as_cpu(engine, "csls", x, y, 3, 10, None, None)
    same_as_cpu(engine, "induce", x, y, True, True, 10, keep=0.2, seed=5, iteration=3)
    assert engine.redone < 20, "brute force did the screen's work"


@pytest.mark.parametrize("sweep", ["wgmma", "mma"])
def test_a_sample_and_several_tiles_for_each_thread_block(sweep):
    engine = gpus.engine(sweep, screened=True)
    same_as_cpu(engine, "topk", *shapes.pair(300, 5000, 320, shapes.drifting), 10, 0)
    assert engine.redone < 5


def test_columns_raise_their_bars_between_phases():
    engine = gpus.engine("wgmma" if not gpus.is_real() else "mma", screened=True)
    same_as_cpu(engine, "topk", *shapes.pair(2100, 300, 40), 1, 12)
    assert engine.redone < 10


@pytest.mark.parametrize("search", ["one way", "both ways", "with a bias"])
def test_rows_of_any_lengths_are_seldom_redone(search):
    random = np.random.default_rng(0)
    x, y = (side * np.float32(200 ** random.random((len(side), 1))) for side in shapes.pair(60, 900, 40))
    y[5] *= 1000
    y[6] = 0
    bias = np.where(np.arange(900) % 3, 0, -1e30).astype(np.float32) if search == "with a bias" else None
    if search == "both ways":
        x, y = y[7::2].copy(), y[8::2].copy()
    engine, lengths = gpus.engine("mma", screened=True), (3, 2 * (search == "both ways"))
    found = engine.topk(x, y, *lengths, y_bias=placed(engine, bias))
    assert_same(found, backends.cpu_engine().topk(x, y, *lengths, y_bias=bias))
    assert engine.redone < 5


@pytest.mark.parametrize("width", [1, 2, 700, 12_300])
def test_rows_are_sorted_in_shared_memory_and_beyond_it(width):
    engine, values = gpus.engine("mma"), np.random.default_rng(0).standard_normal((3, width), np.float32).round(2)
    rows = engine.upload(values)
    engine.sort_rows(rows)
    assert_array_equal(rows, np.sort(values))


@pytest.mark.parametrize("steps", [*([step] for step in STEPS), ["unit", "center", "unit"]])
def test_profiles_are_those_of_the_cpu(steps):
    x = shapes.pair(70, 1, 12, shapes.zero_rows)[0]
    for rows in (x, 0 * x[:3]):
        found, expected = (similarity_profiles(backends.engine(device), rows, steps) for device in ("cuda", "cpu"))
        assert gpu.index_of(found) == 0
        assert_allclose(found, expected, rtol=0, atol=2e-6)


@pytest.mark.parametrize("copies", [300, 1500], ids=["room-overflows", "sample-foresees-it"])
def test_too_many_candidates_are_redone(copies):
    x, y = shapes.pair(20, 1500, 30, shapes.isotropic)
    y[:copies] = x[0]
    engine = gpus.engine("mma", screened=True)
    same_as_cpu(engine, "topk", x, y, 4, 0)
    assert engine.redone >= 1


@pytest.mark.parametrize(("m", "k"), [(700, 200), (9000, 600), (1100, 1100)])
def test_long_lists(m, k):
    same_as_cpu(gpus.engine("mma", screened=True), "topk", *shapes.pair(3, m, 16), k, 0)


def test_the_greatest_width_and_products():
    x, y = shapes.pair(3, 9, 32768, shapes.signs)
    same_as_cpu(gpus.engine("mma", screened=True), "topk", x, np.vstack([y, x, -x]), 2, 0)


@pytest.mark.parametrize("screened", [True, False])
def test_tables_larger_than_the_memory_give_the_same_answer(monkeypatch, screened):
    x, y = shapes.pair(150, 280, 40, shapes.hubs)
    calls = [
        lambda: csls_with_means(3 * x, y, 4),
        lambda: xlfast.induce(x, y, keep=0.3),
        lambda: csls_queries(x, y, [149, 0], 3),
    ]
    expected, sums = [call() for call in calls], xlfast.logsumexp(x, y, scale=20)
    engine = gpus.engine("mma", screened=screened, memory=80_000)
    assert not engine.has_room(x.nbytes)
    monkeypatch.setattr(backends, "engine", lambda *_: engine)
    for call, result in zip(calls, expected, strict=True):
        assert_same(call(), result)
    assert_allclose(xlfast.logsumexp(x, y, scale=20), sums, atol=1e-5)
    assert isinstance(similarity_profiles(engine, x, ["unit"]), np.ndarray)


def test_the_memory_setting_bounds_what_a_search_takes():
    x, y = shapes.pair(40, 4000, 256)
    engine = backends.engine("cuda")
    engine.take_peak_bytes()
    held = engine.take_peak_bytes()
    with xlfast.using(gpu_memory=1_500_000):
        found = xlfast.topk(x, y, 3, device="cuda")
    assert engine.take_peak_bytes() - held < 1_500_000 < y.nbytes
    assert_same(found, xlfast.topk(x, y, 3))


def test_an_answer_that_cannot_fit_is_refused_with_the_sizes():
    rows = np.ones((300_000, 1), np.float32)
    with pytest.raises(xlfast.DeviceError, match=r"has \d+ MB free, and this search needs \d{6} MB more; lower k"):
        gpu.extension().Engine(0).topk(rows, rows, 300_000, 0)


@pytest.mark.parametrize("function", [xlfast.topk, xlfast.csls, xlfast.induce, xlfast.logsumexp])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_row_is_named(function, value):
    x, y = shapes.pair(30, 40, 12)
    y[17, 5] = value
    with pytest.raises(ValueError, match=r"^y has NaN or infinity in row 17$"):
        function(x, y, device="cuda")


def test_empty_sides_and_rows_that_float32_would_lose():
    x, y = shapes.pair(30, 40, 12)
    assert xlfast.topk(x[:0], y, 3, device="cuda").indices.shape == (0, 3)
    tiny = x.astype(np.float64) * np.where(np.arange(30) == 4, 1e-200, 1)[:, None]
    assert_same(xlfast.csls(tiny, y, device="cuda"), xlfast.csls(tiny, y))


@pytest.mark.parametrize(("size", "dim"), [(40_000, 300), (20_000, 1024), (270_000, 32)])
def test_sizes_that_fill_a_real_gpu(size, dim):
    if not gpus.is_real():
        pytest.skip("too slow for the emulator")
    x, y = shapes.pair(size, size // 2 + 1, dim, shapes.hubs)
    expected = csls_with_means(x, y, 2)
    for allow_wgmma in (True, False):
        engine = gpu.extension().Engine(0, allow_wgmma=allow_wgmma)
        scales = [engine.measure(side, 0, np.inf)[0] for side in (x, y)]
        assert_same(engine.csls(engine.upload(x), engine.upload(y), 2, 10, *scales), expected)
