"""Other libraries' arrays. On the emulator, torch's CPU tensors pose as GPU ones, through capsules that torch made."""

import ctypes
import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gpus
import shapes
import xlfast
from xlfast import backends, gpu
from xlfast.search import csls_queries, neighbourhood_means

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.usefixtures("cuda")

X, Y = shapes.pair(30, 40, 12)
HOST, CUDA = 1, 2


def relabelled(capsule, device_type):
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_int32.from_address(tensor + 8).value = device_type
    return capsule


class Posing:
    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, *, stream):
        self.streams.append(stream)
        return relabelled(self.tensor.__dlpack__(), CUDA)

    def __array_namespace__(self):
        return SimpleNamespace(
            from_dlpack=lambda array: Posing(torch.from_dlpack(relabelled(array.__dlpack__(), HOST)))
        )

    def cpu(self):
        return self.tensor


def on_gpu(values, form=lambda tensor: tensor):
    if not gpus.is_real():
        return Posing(form(torch.as_tensor(values)))
    if not torch.cuda.is_available():
        pytest.skip("this torch has no CUDA")
    return form(torch.as_tensor(values).cuda())


def arrays_in(result):
    if isinstance(result, tuple):
        return [array for part in result for array in arrays_in(part)]
    return [] if isinstance(result, float) else [result]


@pytest.mark.parametrize(
    "call",
    [
        xlfast.topk_both,
        xlfast.csls,
        xlfast.induce,
        xlfast.similarity_init,
        neighbourhood_means,
        lambda x, y, **named: csls_queries(x, y, on_gpu([3, 1]), **named),
        lambda x, y, **named: xlfast.topk(x, y, bias=on_gpu(Y[:, 0]), **named),
    ],
)
def test_results_come_in_the_library_of_the_inputs(call):
    x = on_gpu(X)
    for found, expected in zip(arrays_in(call(x, Y, device="cuda")), arrays_in(call(X, Y)), strict=True):
        assert type(found) is type(x)
        assert_array_equal(found.cpu().numpy(), expected, strict=True)


@pytest.mark.parametrize(
    "form",
    [
        lambda t: t.half(),
        lambda t: (t * 1e-4).half(),
        lambda t: t.bfloat16(),
        lambda t: t.double(),
        lambda t: (t * 100).to(torch.int8),
        lambda t: (t * 1e6).long(),
        lambda t: t > 0,
        lambda t: t.T.contiguous().T,
        lambda t: t[3::2, 1:],
        lambda t: t[1:],
        lambda t: t[:1].expand(5, -1),
    ],
)
def test_any_type_and_layout(form):
    x, y = on_gpu(X, form), on_gpu(Y, form)
    expected = xlfast.topk(x.cpu().double().numpy(), y.cpu().double().numpy(), 3)
    assert_array_equal(xlfast.topk(x, y, 3, device="cuda").scores.cpu().numpy(), expected.scores)


def test_float32_rows_are_not_copied():
    x, y = on_gpu(X[:1].repeat(100, axis=1)), on_gpu(np.ones((500, 1200), np.float32))
    engine = backends.engine("cuda")
    engine.take_peak_bytes()
    held = engine.take_peak_bytes()
    xlfast.topk(x, y, 1, device="cuda")
    assert engine.take_peak_bytes() - held < 100_000


@pytest.fixture
def moved(monkeypatch):
    """The shapes of the arrays that go to the host, and of those that come from it."""
    backends.engine("cuda")
    array, engine, shapes_of = gpu.extension().Array, gpu.extension().Engine, {"fetched": [], "sent": []}
    fetch, send = array.__array__, engine.upload
    monkeypatch.setattr(
        array, "__array__", lambda self, *_, **__: shapes_of["fetched"].append(self.shape) or fetch(self)
    )
    monkeypatch.setattr(engine, "upload", lambda self, rows: shapes_of["sent"].append(rows.shape) or send(self, rows))
    return shapes_of


def test_the_similarity_start_moves_only_the_rows_that_it_uses(moved):
    found = xlfast.similarity_init(on_gpu(X), on_gpu(Y), words=20, device="cuda")
    assert moved == {"fetched": [(20, 12)] * 2, "sent": [(20, 12), (12, 20)] * 2}
    assert_array_equal(found.pairs.cpu(), xlfast.similarity_init(X, Y, words=20).pairs)


def test_means_and_biases_stay_on_the_gpu(moved):
    x, y = on_gpu(X), on_gpu(Y)
    neighbourhood_means(x, y, device="cuda")
    csls_queries(x, y, [3, 1], device="cuda")
    xlfast.topk(x, y, bias=on_gpu(Y, lambda t: t.double()[:, 0]), device="cuda")
    assert moved == {"fetched": [], "sent": []}
    assert neighbourhood_means(X[:0], y, device="cuda").cpu().shape == (0,)


@pytest.mark.parametrize(
    ("value", "rows", "message"),
    [(np.nan, 40, "NaN or infinity in row 7"), (-1e300, 40, "beyond .* in row 7"), (0, 39, r"shape \(40,\)")],
)
def test_a_bad_bias_is_refused(value, rows, message):
    with pytest.raises(xlfast.InputError, match=f"^bias .*{message}"):
        xlfast.topk(X, Y, bias=on_gpu(np.where(np.arange(rows) == 7, value, 0.0)), device="cuda")


def test_memory_is_handed_back_in_both_directions():
    engine = backends.engine("cuda")

    def in_use():
        gc.collect()
        engine.take_peak_bytes()
        return engine.take_peak_bytes()

    before, rows = in_use(), X.copy()
    alive = weakref.ref(rows)
    found = xlfast.topk(on_gpu(rows), Y, device="cuda")
    engine.upload(X).__dlpack__()  # A capsule that nobody takes.
    del rows
    assert alive() is None
    assert in_use() > before
    del found
    assert in_use() == before


def test_the_producer_is_told_our_stream():
    if gpus.is_real():
        pytest.skip("the next test shows it on a real GPU")
    x = on_gpu(X)
    xlfast.topk(x, Y, device="cuda")
    assert [stream > 2 for stream in x.streams] == [True]


def test_work_queued_on_the_callers_stream_is_waited_for():
    if not gpus.is_real():
        pytest.skip("needs a real GPU")
    rows, x = on_gpu(X), on_gpu(np.zeros_like(X))
    xlfast.topk(x, Y, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        x.copy_(rows)
        assert_array_equal(xlfast.topk(x, Y, device="cuda").indices.cpu(), xlfast.topk(X, Y).indices)


def test_cupy():
    if not gpus.is_real():
        pytest.skip("needs a real GPU")
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        found = xlfast.topk(cupy.asarray(X), cupy.asarray(Y), device="cuda")
        assert_array_equal(found.indices.get(), xlfast.topk(X, Y).indices)


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (lambda t: t[0], r"x must have shape \(rows, width\), not \(12,\)"),
        (lambda t: t.cfloat(), "x must hold real numbers"),
        (lambda t: t.clone().requires_grad_(), "x cannot be read through DLPack: .*detach"),
        (lambda t: t / (torch.arange(30, device=t.device) != 7)[:, None], "x has NaN or infinity in row 7"),
    ],
)
def test_bad_arrays_are_refused(form, message):
    with pytest.raises(xlfast.InputError, match=message):
        xlfast.topk(on_gpu(X, form), Y, device="cuda")


@pytest.mark.parametrize("device", ["auto", "cpu", "cuda:1"])
def test_arrays_are_never_moved_to_another_device_unasked(device):
    assert gpu.index_of(on_gpu(X)) == 0
    with pytest.raises(xlfast.DeviceError, match="an array is on the GPU cuda:0"):
        xlfast.topk(on_gpu(X), Y, device=device)
