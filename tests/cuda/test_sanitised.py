import os
import subprocess
import sys
from pathlib import Path

import pytest

import gpus

CASES = (
    "(same_bits and not turing) or redone or long_lists or larger_than or products or singular or sorted or profiles"
)


def test_the_kernels_under_address_sanitizer(emulator_folder):
    if gpus.is_real():
        pytest.skip("compute-sanitizer does this on a real GPU")
    runtimes = [
        subprocess.run(["c++", f"-print-file-name={name}"], capture_output=True, text=True).stdout.strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    if not all(Path(runtime).is_absolute() for runtime in runtimes):
        pytest.skip("GCC's AddressSanitizer is not installed")
    settings = {
        "XLFAST_EMULATOR": str(gpus.build_emulator(emulator_folder, "sanitised")),
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=0",
    }
    files = [Path(__file__).with_name(name) for name in ("test_search.py", "test_learning.py")]
    command = [sys.executable, "-m", "pytest", "-x", "-s", "-p", "no:cacheprovider", "-k", CASES, *files]
    subprocess.run(command, env=os.environ | settings, check=True)
