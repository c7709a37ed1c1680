import shutil
import warnings

import pytest

from samples import write_samples


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        write_samples(folder)
    return folder


@pytest.fixture
def samples(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "samples")
