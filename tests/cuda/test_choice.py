"""Which back end runs, and what is said when one cannot."""

import json
import sys
from functools import cache

import numpy as np
import pytest

import gpus
import shapes
import xlfast
from xlfast import backends, gpu, self_check
from xlfast.cli import main

X, Y = shapes.pair(30, 40, 12)


@pytest.fixture
def emulated(emulator, monkeypatch):
    gpus.install(monkeypatch, emulator)


@pytest.fixture
def unchecked(monkeypatch):
    monkeypatch.setattr(backends, "_check_once", cache(backends._check_once.__wrapped__))


def refusal_of(capsys, device):
    assert main.run(main.program, "xlfast", ["demo", "--device", device]) == 2
    return capsys.readouterr().err


def test_a_build_without_cuda(monkeypatch, capsys):
    gpus.install(monkeypatch, None)
    monkeypatch.delitem(sys.modules, gpus.EXTENSION)
    monkeypatch.setattr(gpu, "find_spec", lambda name: None)
    assert "this build of xlfast has no CUDA back end" in refusal_of(capsys, "cuda")


def test_a_cuda_build_loads_and_searches_without_a_driver(capsys):
    pytest.importorskip(gpus.EXTENSION)
    if gpus.is_real():
        pytest.skip("this machine has a GPU")
    assert "NVIDIA driver" in refusal_of(capsys, "cuda")
    assert xlfast.topk(X, X, 1).indices[:, 0].tolist() == list(range(30))


@pytest.mark.parametrize(
    ("fault", "device", "message"),
    [
        ("old driver", "cuda", "the NVIDIA driver supports CUDA 12.4, and xlfast was compiled with CUDA 13.0"),
        ("no device", "cuda", "the NVIDIA driver sees no GPU device"),
        ("", "cuda:4", "there is no GPU device cuda:4; the last is cuda:3"),
        ("", "cuda:3", "the GPU device is sm_70, and xlfast needs sm_75 or later"),
    ],
)
def test_what_is_missing_is_named(emulated, monkeypatch, capsys, fault, device, message):
    monkeypatch.setenv("EMULATED_FAULT", fault)
    assert message in refusal_of(capsys, device)


def test_auto_takes_only_what_is_proven(emulated, monkeypatch, capsys):
    monkeypatch.setattr(backends, "kernel_names", lambda: ["amx", "portable"])
    assert main.run(main.program, "xlfast", ["info", "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["device"], facts["kernel"]) == ("cpu", "portable")
    assert facts["gpus"][0] == "cuda:0 Emulated Hopper (sm_90, 1 GB)"
    monkeypatch.setattr(backends, "UNPROVEN", set())
    assert (backends.resolve_device("auto"), backends.kernel_name()) == ("cuda:0", "amx")


def test_a_gpu_that_gives_wrong_answers_is_refused(cuda, unchecked, monkeypatch):
    engine = gpu.extension().Engine
    csls = engine.csls
    monkeypatch.setattr(engine, "csls", lambda self, x, *rest: csls(self, np.nextafter(x, np.float32(1)), *rest))
    for _ in range(2):
        with pytest.raises(xlfast.DeviceError, match="the GPU cuda:0 gave wrong answers"):
            xlfast.topk(X, Y, device="cuda")


def test_an_unproven_micro_kernel_is_checked_once(unchecked, monkeypatch):
    if len(backends.kernel_names()) < 2:
        pytest.skip("this CPU has no second kernel to check against")
    monkeypatch.setattr(backends, "UNPROVEN", {"amx", "cuda", "portable"})
    with xlfast.using(kernel="portable"):
        with monkeypatch.context() as patch:
            patch.setattr(self_check, "_MOST_REDONE", -1)
            with pytest.raises(xlfast.DeviceError, match="the micro-kernel portable gave wrong answers"):
                xlfast.topk(X, Y)
        xlfast.topk(X, Y)
        monkeypatch.delattr(self_check, "check_kernel")
        xlfast.topk(X, Y)
