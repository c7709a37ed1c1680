import shutil
import warnings

import pytest


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    from samples import write_samples  # Imported late, because it needs the study extra.

    folder = tmp_path_factory.mktemp("samples")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        write_samples(folder)
    return folder


@pytest.fixture
def samples(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "samples")
