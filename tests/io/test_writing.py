import bz2
import gzip
import os
from pathlib import Path

import numpy as np
import pytest

from vector_files import assert_same, random_table
from xlfast import InputError
from xlfast.io import Embeddings, atomic_folder, atomic_output, load, save, writer


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", ["", ".gz", ".xz", ".bz2"])
@pytest.mark.parametrize("count", [None, 50])
@pytest.mark.parametrize("format", ["text", "glove", "binary", "pth", "xlf"])
def test_blocks_read_back(tmp_path, format, count, suffix):
    table, path = random_table(), tmp_path / f"table{suffix}"
    with writer(path, count=count, format=format) as rows:
        for part in (slice(0, 20), slice(20, 20), slice(20, 50)):
            rows.write(Embeddings(table.words[part], np.asfortranarray(table.vectors[part])))
    assert_same(load(path), table, rtol=5.1e-6 if format in ("text", "glove") else 0)
    assert_same(load(path, limit=3), load(path).head(3))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("format", ["text", "glove"])
@pytest.mark.parametrize("word", ["route 66", "new york", "end ", " start", " ", "", "a\tb", "a\r", "1 2 3", "\ufeffa"])
def test_odd_words_read_back(tmp_path, word, format):
    table = Embeddings(["first", word] if word[:1] == "\ufeff" else [word, "last"], np.eye(2, 3))
    save(table, tmp_path / "out", format=format)
    assert_same(load(tmp_path / "out"), table)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (Embeddings(["a", "b"], [[1], [np.nan]]), {}, r"row 1 \('b'\) holds NaN"),
        (Embeddings(["a\nb"], [[1]]), {}, "line break"),
        (Embeddings(["a\t1"], [[1]]), {}, "because of its tab"),
        (Embeddings(["5"], [[1]]), {"format": "glove"}, "with no header"),
        (Embeddings(["a b"], [[1]]), {"format": "binary"}, "holds a space"),
        (Embeddings(["a", "a"], [[1], [2]]), {"format": "xlf"}, "'a' is repeated"),
        (Embeddings(["я"], [[1]]), {"encoding": "latin-1"}, "has no 'я'"),
        (Embeddings([], np.zeros((0, 2))), {}, "no vectors"),
        (Embeddings(["a"], [[1]]), {"format": "csv"}, "unknown format"),
    ],
)
def test_a_refused_table_leaves_the_old_file(tmp_path, table, options, message):
    (tmp_path / "out").write_text("old")
    with pytest.raises(InputError, match=message):
        save(table, tmp_path / "out", **options)
    assert contents(tmp_path) == {"out": "old"}


def test_a_header_never_holds_a_wrong_count(tmp_path):
    with pytest.raises(InputError, match="51 rows were announced"), writer(tmp_path / "out", count=51) as rows:
        rows.write(random_table())
    assert contents(tmp_path) == {}


def test_output_keeps_a_link_and_a_private_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link.gz").symlink_to("real")
    with atomic_output(tmp_path / "link.gz") as file:
        file.write(b"new")
    assert gzip.decompress((tmp_path / "real").read_bytes()) == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_output_errors_name_the_given_path(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/out"):
        save(random_table(), tmp_path / "absent" / "out")


def test_a_pipe_is_written_in_place():
    reading, writing = os.pipe()
    with writer(f"/dev/fd/{writing}") as rows:
        rows.write(Embeddings(["a"], [[0.5]]))
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert pipe.read() == b"1 1\na 0.5\n"


@pytest.fixture
def earlier(tmp_path):
    for name in ("a", "b", "stale", "notes"):
        (tmp_path / name).write_text("old")
    return contents(tmp_path)


def write_result(folder, failure=None):
    with atomic_folder(folder, replaces=["a", "stale"]) as staging:
        for name in ("a", "b"):
            (staging / name).write_text("new")
        if failure:
            raise failure


def test_a_folder_replaces_only_its_own_files(tmp_path, earlier):
    write_result(tmp_path)
    assert contents(tmp_path) == {"a": "new", "b": "new", "notes": "old"}


@pytest.mark.parametrize("inside", [".", "new/deeper"])
def test_a_failed_folder_changes_nothing(tmp_path, earlier, inside):
    with pytest.raises(KeyboardInterrupt):
        write_result(tmp_path / inside, KeyboardInterrupt)
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("failing", range(5))
def test_an_interrupted_swap_is_undone(tmp_path, earlier, monkeypatch, failing):
    rename, calls = Path.rename, iter(range(100))

    def interrupted(origin, destination):
        rename(origin, destination)
        if next(calls) == failing:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_result(tmp_path)
    assert contents(tmp_path) == earlier


def test_a_users_folder_is_never_replaced(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(IsADirectoryError):
        write_result(tmp_path)
    assert list(tmp_path.iterdir()) == [tmp_path / "b"]


def test_a_bz2_name_is_compressed(tmp_path):
    save(random_table(), tmp_path / "table.bz2", format="glove")
    with atomic_output(tmp_path / "text.bz2") as file:
        file.write(b"text")
    assert len(bz2.decompress((tmp_path / "table.bz2").read_bytes()).splitlines()) == 50
    assert bz2.decompress((tmp_path / "text.bz2").read_bytes()) == b"text"
