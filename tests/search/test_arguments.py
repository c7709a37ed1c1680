import numpy as np
import pytest

import reference
import shapes
import xlfast

X, Y = shapes.pair(30, 40, 12)
FUNCTIONS = [xlfast.topk, xlfast.topk_both, xlfast.csls, xlfast.induce, xlfast.similarity_init, xlfast.logsumexp]


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float16),
        lambda x: x.astype(np.float64),
        lambda x: x.astype(">f4"),
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1],
        lambda x: x.tolist(),
        np.asfortranarray,
        read_only,
        unaligned,
    ],
)
def test_any_layout_and_precision(form):
    x, y = form(X), form(Y)
    reference.assert_top(xlfast.topk(x, y, 3), reference.dot(x, y), 3)
    reference.assert_top(xlfast.csls(x, y, 3)[0], reference.csls(x, y), 3)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_non_finite_value_is_named_by_argument_and_row(function, value):
    bad = Y.copy()
    bad[17, 5] = value
    with pytest.raises(ValueError, match=r"^y has NaN or infinity in row 17$"):
        function(X, bad)
    with pytest.raises(ValueError, match=r"^x has NaN or infinity in row 17$"):
        function(bad, X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: xlfast.topk(X, Y[:, :5]), r"x has shape \(30, 12\) and y has \(40, 5\)"),
        (lambda: xlfast.csls(X[0], Y), r"x must have shape \(rows, width\), not \(12,\)"),
        (lambda: xlfast.topk(X, Y, bias=np.zeros(39)), r"bias must have shape \(40,\)"),
        (lambda: xlfast.topk(X, Y, bias=np.where(np.arange(40) == 3, np.nan, 0)), "bias has NaN or infinity in row 3"),
        (lambda: xlfast.topk(X * 1e30, Y), "x has a norm above 1e.18 in row 0"),
        (lambda: xlfast.topk(X.astype(complex), Y), "x must hold real numbers"),
        (lambda: xlfast.topk(np.zeros((1, 40_000)), Y), "widths 1 to 32,768"),
        (lambda: xlfast.topk(X, Y, 0), "k must be at least 1"),
        (lambda: xlfast.topk(X, Y, 2.5), "k must be an integer"),
        (lambda: xlfast.csls(X, Y, neighbourhood=0), "neighbourhood must be at least 1"),
        (lambda: xlfast.induce(X, Y, keep=0), "keep must be above 0"),
        (lambda: xlfast.induce(X, Y, direction="both"), "forward, backward, union"),
        (lambda: xlfast.induce(X, Y[:0]), "y has no rows"),
        (lambda: xlfast.logsumexp(X, Y, scale=np.nan), "scale must be finite"),
        (lambda: xlfast.topk(X, Y, device="tpu"), "unknown device"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_k_and_neighbourhood_shrink_to_the_candidates():
    reference.assert_top(xlfast.csls(X, Y[:2], 5)[0], reference.csls(X, Y[:2]), 2)
    assert xlfast.topk(X, Y, 10**12).indices.shape == (30, 40)


def test_empty_sides():
    assert xlfast.topk(X[:0], Y, 3).indices.shape == (0, 3)
    assert [found.scores.shape for found in xlfast.csls(X, Y[:0], 3)] == [(30, 0), (0, 3)]


def test_a_missing_device_or_kernel_is_named():
    with pytest.raises(xlfast.DeviceError, match="GPU"):
        xlfast.topk(X, Y, device="cuda:99")
    with pytest.raises(xlfast.DeviceError, match="portable"), xlfast.using(kernel="abacus"):
        pass
