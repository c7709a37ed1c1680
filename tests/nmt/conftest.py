from importlib.util import find_spec

import pytest

import xlfast
from toy_translation import QUICK, parallel_files, vectors
from xlfast import nmt


@pytest.fixture(autouse=True, scope="package")
def needs_opennmt():
    if not find_spec("onmt"):
        pytest.skip("OpenNMT-py is not installed; it needs Python 3.12 or earlier")


@pytest.fixture(scope="package")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    return parallel_files(folder, "train", 1, 1500), parallel_files(folder, "dev", 2, 40)


@pytest.fixture
def train(corpus, tmp_path):
    """Train a few updates into tmp_path / out. Takes settings and the arguments of `nmt.train` alike."""

    def run(out="model", *, preset="default", **choices):
        changes = {name: choices.pop(name) for name in list(choices) if hasattr(nmt.Settings, name)}
        arguments = {"train": corpus[0], "dev": corpus[1], "embeddings": vectors(), "device": "cpu"} | choices
        with xlfast.using(threads=1):
            return nmt.train(out=tmp_path / out, settings=nmt.preset(preset, **QUICK | changes), **arguments)

    return run
