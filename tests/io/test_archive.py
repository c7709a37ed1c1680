import numpy as np
import pytest

from xlfast.io.archive import read_archive, write_archive


def test_numpy_finds_only_the_labels_and_the_arrays(tmp_path):
    write_archive(tmp_path / "a.npz", "kind", 1, {}, {"rows": np.eye(2)})
    with np.load(tmp_path / "a.npz") as stored:
        assert stored.files == ["format", "version", "header", "rows"]
        assert stored["rows"].tolist() == [[1, 0], [0, 1]]


def test_objects_are_not_pickled(tmp_path):
    with pytest.raises(ValueError, match="allow_pickle"):
        write_archive(tmp_path / "a.npz", "kind", 1, {}, {"rows": np.array([{}])})
    assert list(tmp_path.iterdir()) == []


def test_the_stray_member_of_the_first_release_is_left_out(tmp_path):
    write_archive(tmp_path / "a.npz", "kind", 1, {"a": 1}, {"rows": np.eye(2), "allow_pickle": np.array(False)})
    header, arrays = read_archive(tmp_path / "a.npz", "kind", 1)
    assert (header, list(arrays)) == ({"a": 1}, ["rows"])
