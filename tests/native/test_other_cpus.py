"""Micro-kernels for CPUs that this machine lacks, under emulation: they must match this machine bit for bit."""

import platform
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shapes
from xlfast import _kernels

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the emulation is set up for x86-64 hosts")


def build(folder, needs, *definitions):
    for program in ("cmake", *needs):
        if not (shutil.which(program) or Path(program).exists()):
            pytest.skip(f"{program} is not installed; .ci/run lists the Debian packages")
    subprocess.run(["cmake", "-S", Path(__file__).parent, "-B", folder, *definitions], check=True)
    subprocess.run(["cmake", "--build", folder, "--parallel", "2"], check=True)
    return folder / "driver"


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    compiler = "aarch64-linux-gnu-g++"
    target = ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64", f"-DCMAKE_CXX_COMPILER={compiler}"]
    flags = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    return build(tmp_path_factory.mktemp("arm"), [compiler, "qemu-aarch64"], *target, *flags)


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    flags = ["-DCMAKE_BUILD_TYPE=Release", "-DEMULATE_AVX512=ON"]
    return build(tmp_path_factory.mktemp("x86"), ["/usr/include/simde", "qemu-x86_64"], *flags)


@pytest.fixture(scope="module")
def sanitised(tmp_path_factory):
    flags = "-DCMAKE_CXX_FLAGS=-O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
    return build(tmp_path_factory.mktemp("sanitised"), [], flags)


@pytest.mark.parametrize(
    ("program", "emulator", "asked", "used"),
    [
        ("arm", "qemu-aarch64 -cpu max", "default", "neon"),
        ("arm", "qemu-aarch64 -cpu cortex-a53", "default", "portable"),
        ("x86", "qemu-x86_64 -cpu qemu64", "default", "portable"),
        ("x86", "", "avx512-vnni", "avx512-vnni"),
        ("x86", "", "amx", "amx"),
        ("sanitised", "", "default", _kernels.kernel_names()[0]),
    ],
)
@pytest.mark.parametrize(
    ("shape", "n", "m", "dim"),
    [
        (shapes.clustered, 150, 333, 75),
        (shapes.isotropic, 61, 70, 601),
        (shapes.signs, 40, 200, 300),
        (shapes.hubs, 100, 300, 3),
    ],
)
def test_same_bits_on_another_cpu(request, program, emulator, asked, used, shape, n, m, dim):
    if asked != "default" and "avx2" not in _kernels.kernel_names():
        pytest.skip("the VNNI and AMX kernels borrow AVX2's float32 loops")
    x, y = shapes.pair(n, m, dim, shape)
    command = [*emulator.split(), request.getfixturevalue(program), asked, str(n), str(m), str(dim)]
    done = subprocess.run(command, input=x.tobytes() + y.tobytes(), capture_output=True, check=True)
    assert done.stderr.decode() == used
    *keys, redone = np.frombuffer(done.stdout, np.int64)
    inverted_indices, bits = np.array(keys).view(np.int32).reshape(2, n + m, 5, 2).transpose(3, 0, 1, 2)
    scores = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).view(np.float32)

    engine = _kernels.Engine("portable", 1, _kernels.Screening.NEVER)
    plain = engine.topk(x, y, 5, 5)
    *corrected, x_means, y_means = engine.csls(x, y, 5, 10, None, None)
    assert_array_equal(~inverted_indices, [np.vstack([side[1] for side in found]) for found in (plain, corrected)])
    assert_array_equal(scores[0], np.vstack([side[0] for side in plain]))
    assert_array_equal(
        2 * scores[1] - np.hstack([x_means, y_means])[:, None], np.vstack([side[0] for side in corrected])
    )
    if shape in (shapes.clustered, shapes.isotropic):
        assert redone < 10, "brute force did the screen's work"
