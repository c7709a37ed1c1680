import shutil
import subprocess
from pathlib import Path

import pytest

CSRC = Path(__file__).resolve().parents[2] / "csrc"


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_damaged_text_under_sanitisers(tmp_path):
    sources = [
        Path(__file__).with_name("fuzz_text_rows.cpp"),
        CSRC / "vectors/text_rows.cpp",
        CSRC / "vectors/decimal_avx2.cpp",
    ]
    flags = ["-std=c++20", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{CSRC}"]
    subprocess.run(["g++", *flags, *sources, "-o", tmp_path / "fuzz"], check=True)
    assert subprocess.run([tmp_path / "fuzz", "10000"], env={"ASAN_OPTIONS": "detect_leaks=0"}).returncode == 0
