import os
import zlib

import pytest

import gpus
from xlfast import _kernels, backends

CPU_PATHS = {
    f"{name}-{label}": (name, screening)
    for name in _kernels.kernel_names()
    for label, screening in (("screened", _kernels.Screening.ALWAYS), ("brute", _kernels.Screening.NEVER))
}
GPU_PATHS = {
    "cuda-wgmma": ("wgmma", True),
    "cuda-mma": ("mma", True),
    "cuda-turing": ("turing", True),
    "cuda-brute": ("mma", False),
}
EMULATED_SHARE = 12


@pytest.fixture(params=[*CPU_PATHS, *GPU_PATHS])
def path(request, monkeypatch):
    """Sends searches of any size through each micro-kernel and each GPU sweep, screened and by brute force."""
    if request.param in CPU_PATHS:
        name, screening = CPU_PATHS[request.param]
        engine = _kernels.Engine(name, 3, screening)
    else:
        request.getfixturevalue("cuda")
        sweep, screened = GPU_PATHS[request.param]
        engine = gpus.engine(sweep, screened=screened)
    monkeypatch.setattr(backends, "engine", lambda *_: engine)
    return engine


def pytest_collection_modifyitems(config, items):
    """The emulator is slow, so it takes a fixed sample of the cases, unless XLFAST_EMULATE is "all"."""

    def is_left_out(item):
        path = getattr(item, "callspec", None) and item.callspec.params.get("path")
        return isinstance(path, str) and path in GPU_PATHS and zlib.crc32(item.name.encode()) % EMULATED_SHARE != 0

    left_out = {item for item in items if is_left_out(item)}
    if left_out and os.environ.get("XLFAST_EMULATE") != "all" and not gpus.is_real():
        config.hook.pytest_deselected(items=list(left_out))
        items[:] = [item for item in items if item not in left_out]
