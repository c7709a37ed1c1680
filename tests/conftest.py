import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpus

pytest_plugins = ["extras"]

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """The unpacked real data: the folder in XLFAST_DATA, or else a fresh copy of ../shared/data."""
    if "XLFAST_DATA" in os.environ:
        return Path(os.environ["XLFAST_DATA"])
    if not (SHARED_DATA / "unpack").exists():
        pytest.skip("the real data is absent: put it in ../shared/data, or set XLFAST_DATA")
    folder = tmp_path_factory.mktemp("data")
    subprocess.run([sys.executable, SHARED_DATA / "unpack", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def emulator_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("emulator")


@pytest.fixture(scope="session")
def emulator(emulator_folder):
    """The CUDA extension on emulated GPUs. XLFAST_EMULATOR may name one that is already built."""
    return gpus.load(os.environ.get("XLFAST_EMULATOR") or gpus.build_emulator(emulator_folder, "plain"))


@pytest.fixture
def cuda(request, monkeypatch):
    """Makes device="cuda" work: on the real GPU if there is one, and otherwise on the emulator."""
    if not gpus.is_real():
        gpus.install(monkeypatch, request.getfixturevalue("emulator"))
