"""Loading torch and OpenNMT-py, and choosing where they run."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from xlfast.backends import thread_count
from xlfast.corpus.extra import require
from xlfast.errors import DeviceError, InputError


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence OpenNMT-py's log, and torch's warnings about the calls that it makes."""
    level = logging.root.manager.disable
    logging.disable(max(level, logging.INFO))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"`torch\.cuda\.amp|.*CUDA is not available|.*device_type of 'cuda'")
            yield
    finally:
        logging.disable(level)


def _torch_device(torch: Any, name: str) -> Any:
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,4})?", name):
        raise InputError(f"unknown device {name!r}; choose auto, cpu, cuda or cuda:N")
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if torch.version.cuda is None:
        raise DeviceError(f"device {name!r} needs a CUDA build of torch, and {torch.__version__} is not one")
    number = int(name.partition(":")[2] or 0)
    if number >= torch.cuda.device_count():
        raise DeviceError(f"device {name!r} is missing: torch finds {torch.cuda.device_count()} usable GPUs")
    return torch.device("cuda", number)


def torch_device(name: str) -> Any:
    """Return the torch device for "auto", "cpu", "cuda" or "cuda:N". "auto" takes a GPU if torch has one."""
    return _torch_device(require("torch", "nmt"), name)


@contextmanager
def opennmt() -> Iterator[None]:
    """Run OpenNMT-py quietly, on our thread count, leaving the caller's random state and threads as they were."""
    torch = require("torch", "nmt")
    threads = torch.get_num_threads()
    with _quiet(), torch.random.fork_rng(devices=[]):
        require("onmt", "nmt")
        torch.set_num_threads(min(threads, thread_count()))
        try:
            yield
        except torch.cuda.OutOfMemoryError:
            raise DeviceError("the GPU ran out of memory; lower --batch-tokens or --beam, or free the GPU") from None
        finally:
            torch.set_num_threads(threads)


def seed_torch(*key: int) -> None:
    require("torch", "nmt").manual_seed(int(np.random.SeedSequence(key).generate_state(1)[0]))
