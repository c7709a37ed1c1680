import warnings

import pytest

from xlfast import XlfastWarning


@pytest.fixture(autouse=True)
def unexpected_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error", XlfastWarning)
        yield


@pytest.fixture
def file_of(tmp_path):
    def write(data, name="input"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write
