import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from xlfast.errors import InputError
from xlfast.normalisation import fit_normaliser, normalise

PLAIN = {
    "unit": lambda x: x / np.linalg.norm(x, axis=1, keepdims=True),
    "center": lambda x: x - x.mean(axis=0),
    "unitdim": lambda x: x / np.linalg.norm(x, axis=0),
    "centeremb": lambda x: x - x.mean(axis=1, keepdims=True),
    "none": lambda x: x,
}
CHAINS = [(), ("unit", "center", "unit"), ("centeremb", "unitdim", "none"), ("center", "unit", "center", "unitdim")]


def table(dtype=np.float32):
    return (np.random.default_rng(0).normal(size=(3001, 97)) + 0.5).astype(dtype)


@pytest.mark.parametrize("steps", CHAINS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_matches_float64(steps, dtype):
    x = table(dtype)
    x.flags.writeable = False
    expected = x.astype(np.float64)
    for step in steps:
        expected = PLAIN[step](expected)
    found = normalise(x, steps)
    assert found.dtype == (np.float64 if dtype == np.float64 else np.float32)
    assert_allclose(found, expected, atol=1e-12 if dtype == np.float64 else 1e-6)


@pytest.mark.parametrize("steps", CHAINS)
def test_a_streamed_fit_gives_each_row_alone_its_row_of_the_whole(steps):
    x = table()
    fitted = fit_normaliser(lambda: np.array_split(x, 7), steps)
    assert_array_equal(fitted.apply(x[1234:1235])[0], normalise(x, steps)[1234])


def test_zero_huge_and_tiny_rows():
    x = np.array([[0, 0], [3e30, 4e30], [-3e-30, 4e-30]], np.float32)
    assert_allclose(normalise(x, ["unit"]), [[0, 0], [0.6, 0.8], [-0.6, 0.8]], atol=1e-6)
    assert_array_equal(normalise(np.zeros((2, 2)), ["unitdim"]), np.zeros((2, 2)))


def test_unknown_step():
    with pytest.raises(InputError, match="'centre'; choose from unit, center"):
        normalise(table(), ["centre"])
