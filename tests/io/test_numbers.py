"""The short cuts in parsing and printing, against the C library and Python."""

import ctypes
from decimal import Decimal

import numpy as np
import pytest

from xlfast.io import Embeddings, load, save


def awkward_values():
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    usual = (rng.standard_normal(100_000) * 10.0 ** rng.integers(-5, 2, 100_000)).astype(np.float32)
    small = np.float32(rng.standard_normal(40_000) * 10.0 ** rng.integers(-2, 1, 40_000))
    small[::3] = small[::3].round(3)
    edges = np.float32([m * 10.0**e for e in range(-6, 8) for m in (1, 0.9999995, 0.5)])
    near_edges = (edges.view(np.int32)[:, None] + np.arange(-20, 20, dtype=np.int32)).view(np.float32).ravel()
    ties = np.arange(1, 4096, dtype=np.float32) / 512
    values = np.concatenate([np.float32([0, -0.0]), any_bits[np.isfinite(any_bits)], near_edges, ties, usual, small])
    return values[: len(values) // 101 * 101].reshape(-1, 101)


@pytest.mark.parametrize("numbers", ["%.6g", "%.5f"])
def test_printing_equals_printf(tmp_path, numbers):
    values = awkward_values()
    save(Embeddings(["w"] * len(values), values), tmp_path / "out", format="glove", numbers=numbers)
    printed = [field for field in (tmp_path / "out").read_text().split() if field != "w"]
    assert printed == [numbers % value for value in values.ravel().tolist()]


def test_exact_text_reads_back_bit_for_bit(tmp_path):
    values = awkward_values()
    save(Embeddings(map(str, range(len(values))), values), tmp_path / "out", numbers="exact")
    assert load(tmp_path / "out").vectors.tobytes() == values.tobytes()


def parsed_and_expected(file_of, fields, width=37):
    strtof = ctypes.CDLL(None).strtof
    strtof.restype = ctypes.c_float
    fields = fields[: len(fields) // width * width]
    lines = [f"w{start} {' '.join(fields[start : start + width])}\n" for start in range(0, len(fields), width)]
    expected = np.float32([strtof(field.encode(), None) for field in fields])
    return load(file_of("".join(lines).encode())).vectors.ravel().view(np.uint32), expected.view(np.uint32)


@pytest.mark.parametrize("form", ["%.4f", "%.5g", "%.6g", "%.9g", "%.13f", "%.16f", "%.17g", "%.18e", "%.0f"])
def test_parsing_equals_strtof(file_of, form):
    fields = [form % value for value in awkward_values().ravel().tolist() if abs(value) < 1e38]
    np.testing.assert_array_equal(*parsed_and_expected(file_of, fields))


@pytest.mark.parametrize("decimals", [13, 16])
def test_parsing_beside_ties_equals_strtof(file_of, decimals):
    lower = np.random.default_rng(1).uniform(0, 9.9, 10_000).astype(np.float32)
    ties = (lower.astype(np.float64) + np.nextafter(lower, np.float32(10))) / 2
    step = Decimal(10) ** -decimals
    fields = [f"{Decimal(tie) + offset * step:.{decimals}f}" for tie in ties.tolist() for offset in (-1, 0, 1)]
    np.testing.assert_array_equal(*parsed_and_expected(file_of, fields))
