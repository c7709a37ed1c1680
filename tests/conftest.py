import os
import subprocess
import sys
from pathlib import Path

import pytest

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
