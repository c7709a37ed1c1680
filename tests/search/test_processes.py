"""The kernels beside other threads, processes and libraries."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import shapes
import xlfast

PRELUDE = """
import numpy as np, xlfast
x = np.random.default_rng(0).standard_normal((1500, 64), np.float32)
def search():
    assert (xlfast.csls(x, x)[0].indices[:, 0] == np.arange(1500)).all()
"""


def output_of(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=240).stdout


def test_several_python_threads():
    pairs = [shapes.pair(900, 1100, 48, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda pair: xlfast.csls(*pair, 3)[0].indices, pairs))
    for pair, found in zip(pairs, together, strict=True):
        assert_array_equal(found, xlfast.csls(*pair, 3)[0].indices)


def test_after_fork():
    program = """
import os
search()
if os.fork() == 0:
    search()
    xlfast.similarity_init(x, x)
    os._exit(7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert output_of(PRELUDE + program) == "7\n"


def test_another_thread_can_interrupt_a_search_that_would_take_hours():
    """The timer runs only if the GIL is released, and the search ends in time only if it answers the signal."""
    program = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
big = np.random.default_rng(0).standard_normal((3_000_000, 16), np.float32)
threading.Timer(3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    xlfast.topk(big, big, 1)
except KeyboardInterrupt:
    search()
    print("interrupted")
"""
    assert output_of(PRELUDE + program) == "interrupted\n"


@pytest.mark.parametrize("order", ["ours torch faiss", "torch faiss ours", "faiss ours torch"])
def test_beside_torch_and_faiss(order):
    pytest.importorskip("torch")
    pytest.importorskip("faiss")
    program = """
theirs = faiss.knn(x, x, 1, faiss.METRIC_INNER_PRODUCT)[1]
tensor = torch.from_numpy(x)
ours = xlfast.topk(tensor, tensor, 1).indices
index = xlfast.Index(64)
index.add(tensor)
assert (index.assign(x, 1) == ours).all()
print((ours == theirs).all(), (ours.T == (tensor @ tensor.T).argmax(1).numpy()).all())
"""
    start = "".join(PRELUDE + "search()\n" if name == "ours" else f"import {name}\n" for name in order.split())
    assert output_of(start + program) == "True True\n"


def test_the_base_package_imports_nothing_heavy():
    program = """
import sys, xlfast
from xlfast.cli.main import program, run
run(program, "xlfast", ["--help"])
import xlfast.corpus.subwords
print("numpy" in sys.modules)
for name in xlfast.__all__:
    getattr(xlfast, name)
print(sorted({"torch", "faiss", "gensim", "scipy", "matplotlib"} & set(sys.modules)))
"""
    assert output_of(program).endswith("False\n[]\n")
