"""GPUs for the tests: the real one if there is one, and otherwise the real kernels on an emulator."""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import pytest

from xlfast import DeviceError, gpu

EXTENSION = "xlfast._cuda"
# The emulator's GPUs, by the instructions that their sweep uses.
EMULATED = {"wgmma": 0, "mma": 1, "turing": 2}


@cache
def is_real():
    try:
        return "XLFAST_EMULATOR" not in os.environ and bool(gpu.devices())
    except DeviceError:
        return False


def build_emulator(folder, target):
    """Return the extension as compiled for the emulator; `target` is "plain" or "sanitised"."""
    pybind11 = pytest.importorskip("pybind11")
    if platform.machine() != "x86_64" or not shutil.which("cmake"):
        pytest.skip("the GPU emulator needs x86-64 and cmake")
    headers = f"-DPYTHON_HEADERS={pybind11.get_include()};{sysconfig.get_path('include')}"
    subprocess.run(["cmake", "-S", Path(__file__).parent / "cuda/emulator", "-B", folder, headers], check=True)
    subprocess.run(["cmake", "--build", folder, "--target", target, "--parallel", "2"], check=True)
    return folder / f"lib{target}.so"


def load(library):
    # Under the real extension's name, pybind11 would hand back that one if it is loaded.
    specification = importlib.util.spec_from_file_location("emulated._cuda", library)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def install(monkeypatch, module):
    monkeypatch.setitem(sys.modules, EXTENSION, module)
    monkeypatch.setattr(gpu, "devices", cache(gpu.devices.__wrapped__))


def engine(sweep, **settings):
    """Return an engine whose sweep uses those instructions, or skip the test."""
    if not is_real():
        return gpu.extension().Engine(EMULATED[sweep], **settings)
    found = gpu.extension().Engine(0, allow_wgmma=sweep == "wgmma", **settings)
    if found.kernel != sweep:
        pytest.skip(f"this GPU has no separate {sweep} sweep")
    return found
