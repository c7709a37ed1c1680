"""A full disk, a signal or a kill leaves earlier outputs whole, and no litter for long."""

import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from corpora import topic_text, written
from extras import needs
from folders import contents
from mapping_cases import write_pair, xlfast
from xlfast import XlfastError
from xlfast.corpus.processes import run_in_process
from xlfast.io import atomic_folder, atomic_output
from xlfast.io.scratch import clear_abandoned, scratch_folder
from xlfast.synthetic import make_pair

COMMANDS = [
    "convert src.vec out/a.vec",
    "convert src.vec out/a.bin.gz",
    "convert src.vec out/a.pth",
    "convert src.vec out/a.xlf",
    "map src.vec trg.vec -d seed.txt --method procrustes --out out",
    "apply aligned src.vec --out out/a.vec",
    "lexicon aligned/source.vec aligned/target.vec --out out/a.tsv",
    pytest.param("plot aligned --format pdf --count 1 --out out", marks=needs("matplotlib", "fontpkg")),
    pytest.param("translate aligned long.fr --out out/a", marks=needs("sacremoses")),
    pytest.param("prepare long.fr short.en --out out/a.fr --out out/a.en", marks=needs("sacremoses")),
    pytest.param("prepare long.fr --case true --out out/a", marks=needs("sacremoses")),
    pytest.param("restore long.fr --out out/a", marks=needs("sacremoses")),
    "bpe learn long.fr --merges 30 --out out/a",
    "bpe vocab long.fr --out out/a",
    "phrases merge long.fr --out out/a",
    pytest.param(
        "embed long.fr short.en --joint --model svd --dim 8 --out out/a.vec --out out/b.vec", marks=needs("scipy")
    ),
    "search rows.npy rows.npy --both --out out",
    "mine long.fr short.en --src-embeddings rows.npy --trg-embeddings rows.npy --output out/a",
    "nmt export --embeddings aligned --vocab src.words trg.words --out out",
    "vecmap map_embeddings --supervised seed.txt src.vec trg.vec out/a.vec out/b.vec",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, pair = tmp_path_factory.mktemp("inputs"), make_pair(120, 8, noise=0.01)
    source, target, seeds = write_pair(pair, folder)
    xlfast("map", source, target, "-d", seeds, "--method", "procrustes", "--out", folder / "aligned")
    written(folder / "long.fr", topic_text(lines=120, prefix="longer"))
    written(folder / "short.en", topic_text(lines=120))
    written(folder / "src.words", "\n".join(pair.source.words))
    written(folder / "trg.words", "\n".join(pair.target.words))
    np.save(folder / "rows.npy", pair.source.vectors)
    return folder


@pytest.fixture
def out(inputs, tmp_path, monkeypatch):
    """Work beside the inputs, with a temporary folder that is inside `out`, so that litter there shows too."""
    for path in inputs.iterdir():
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / "out/temporary").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "out/temporary"))
    return tmp_path / "out"


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_changes_nothing_and_is_named(out, capsys, command):
    assert xlfast(*command.split()) == 0
    files = [path for path in out.iterdir() if path.is_file()]
    sizes = {path.stat().st_size for path in files}
    for path in files:
        path.write_text("earlier")
    before = contents(out)
    for size in {10, min(sizes) - 1, max(sizes) * 9 // 10}:
        capsys.readouterr()
        with room_for(size):
            assert xlfast(*command.split()) in (1, 2)
        (error,) = (line for line in capsys.readouterr().err.splitlines() if line.startswith("error: "))
        assert "out" in error and "File too large" in error and ".partial" not in error
        assert contents(out) == before


@contextmanager
def stalled_conversion(folder):
    """Yield a process that has begun to write, and waits for more input."""
    command = [sys.executable, "-m", "xlfast", "convert", "-", folder / "table.vec"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"".join(b"w%d%s\n" % (row, b" 1" * 500) for row in range(50)))
        process.stdin.flush()
        while not list(folder.glob(".xlfast-*/output.partial")):
            assert process.poll() is None
            time.sleep(0.01)
        yield process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_only_the_earlier_file(tmp_path, number):
    written(tmp_path / "table.vec", "earlier")
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on "ignore".
    with stalled_conversion(tmp_path) as process:
        signal.signal(signal.SIGINT, handler)
        process.send_signal(number)
        assert process.wait() == 128 + number
        assert process.stderr.read().strip() == b"error: interrupted"
    assert contents(tmp_path) == {"table.vec": b"earlier"}


def test_the_next_output_clears_what_a_kill_left(tmp_path):
    written(tmp_path / "table.vec", "earlier")
    with stalled_conversion(tmp_path) as process:
        clear_abandoned(tmp_path)
        process.kill()
    assert list(tmp_path.glob(".xlfast-*/output.partial")), "a live run's files were cleared"
    with atomic_output(tmp_path / "other") as file:
        file.write(b"new")
    assert contents(tmp_path) == {"table.vec": b"earlier", "other": b"new"}


def test_another_machines_folder_is_left_alone(tmp_path):
    (tmp_path / ".xlfast-1.partial").mkdir()
    (tmp_path / ".xlfast-1.partial/.in-use-on-elsewhere").touch()
    with scratch_folder(tmp_path):
        pass
    assert [path.name for path in tmp_path.iterdir()] == [".xlfast-1.partial"]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("renames", range(6))
def test_a_kill_amid_the_renames_is_mended_by_the_next_run(tmp_path, renames):
    for name in ("a", "b"):
        written(tmp_path / name, "old")
    if (child := os.fork()) == 0:
        rename, calls = Path.rename, iter(range(9))
        Path.rename = lambda *paths: os._exit(0) if next(calls) == renames else rename(*paths)
        try:
            with atomic_folder(tmp_path) as staging:
                for name in ("a", "b"):
                    written(staging / name, "new")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert len({path.read_text() for path in tmp_path.glob("[ab]")}) < 2
    with atomic_folder(tmp_path):
        pass
    assert contents(tmp_path) == dict.fromkeys("ab", b"old" if renames < 3 else b"new")


@needs("loky")
def test_a_killed_worker_gets_one_line():
    with pytest.raises(XlfastError, match="worker process was killed"):
        run_in_process(lambda: os.kill(os.getpid(), signal.SIGKILL))
