"""Tiny searches on which a back end that has never met real hardware must match the CPU's brute force to the bit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast import gpu
from xlfast._kernels import Engine, Screening
from xlfast.errors import DeviceError

# Off the tile edges; the second is too wide for a GPU to keep whole rows in shared memory.
_SIZES = ((270, 150, 75), (20, 140, 700))
# A screen that finds nothing leaves every list to brute force, and so would still give the right answers.
_MOST_REDONE = 30


def _tables(n: int, m: int, dim: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    rows = np.random.default_rng(0).standard_normal((n + m, dim), np.float32) / np.float32(dim**0.5)
    return rows[:n], rows[n:]


def _answers(engine: Any) -> Iterator[NDArray[Any]]:
    for size in _SIZES:
        forward, backward, *means = engine.csls(*_tables(*size), 2, 4, None, None)
        yield from map(np.asarray, (*forward, *backward, *means))
    x, y = (side * 9 ** np.linspace(0, 1, len(side), dtype=np.float32)[:, None] for side in _tables(30, 90, 40))
    yield from map(np.asarray, engine.topk(x, y, 2, 0)[0])
    yield np.asarray(engine.induce(*_tables(40, 50, 20), True, True, 4, keep=0.3)[0])


def _searches_match(reference_kernel: str, *engines: Any) -> bool:
    expected = list(_answers(Engine(reference_kernel, 1, Screening.NEVER)))
    return all(
        all(map(np.array_equal, _answers(engine), expected)) and engine.redone <= _MOST_REDONE for engine in engines
    )


def _sums_match(engine: Any) -> bool:
    x, z = _tables(70, 70, 20)
    pairs = np.column_stack([np.arange(70), np.arange(70)]).astype(np.int64)
    rotation = engine.polar(engine.pair_product(*map(engine.upload, (x, z, pairs))))
    u, _, vt = np.linalg.svd(x.T.astype(np.float64) @ z)
    return (
        rotation is not None
        and np.allclose(engine.multiply(engine.upload(x), rotation), x @ u @ vt, atol=1e-3)
        and np.allclose(engine.log_sum_exp(x, z, 5, True), np.logaddexp.reduce(5 * x @ z.T, axis=1), atol=1e-4)
    )


def _rows_match(engine: Any) -> bool:
    x, _ = _tables(6, 0, 700)
    rows, expected = engine.upload(x), np.sort(x)
    engine.sort_rows(rows)
    engine.normalise(rows, by_rows=False, centre=True)
    expected -= expected.mean(axis=0)
    means = engine.row_means(rows, 1)
    return np.allclose(rows, expected, atol=1e-6) and np.allclose(means, expected.mean(axis=1), atol=1e-6)


def _refusal(what: str) -> DeviceError:
    return DeviceError(f"{what} gave wrong answers in a check against the CPU, so xlfast will not use it")


def check_kernel(name: str, reference_kernel: str) -> None:
    """Raise a `DeviceError` unless the CPU micro-kernel `name` is right."""
    if not _searches_match(reference_kernel, Engine(name, 2, Screening.ALWAYS)):
        raise _refusal(f"the micro-kernel {name}")


def check_gpu(index: int, reference_kernel: str) -> None:
    """Raise a `DeviceError` unless the kernels of GPU `index` are right."""
    screened, brute = (gpu.extension().Engine(index, screened=choice) for choice in (True, False))
    if not (_searches_match(reference_kernel, screened, brute) and _sums_match(brute) and _rows_match(brute)):
        raise _refusal(f"the GPU cuda:{index}")
