"""What the tests of split searches share."""

import numpy as np

from xlfast.scale import jobs

MEMORY = "64M"


def hubbed_pair(n=500, m=430, width=24, seed=0):
    """Rows with hubs, so that CSLS reorders them, and with copies and zeros, so that scores tie across tiles."""
    random = np.random.default_rng(seed)
    x, y = ((random.normal(size=(rows, width)) + random.exponential(0.7, (rows, 1))).astype("f") for rows in (n, m))
    for side in (x, y):
        side[::17], side[5::97] = side[3], 0
    return x, y


def cut_into(monkeypatch, rows, columns):
    monkeypatch.setattr(jobs, "tile_shape", lambda *_: (rows, columns))


def assert_same(found, expected):
    if isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(found, expected, strict=True)
        return
    for part, expected_part in zip(found, expected, strict=True):
        assert_same(part, expected_part)


def saved(folder, x, y):
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    return folder / "x.npy", folder / "y.npy"
