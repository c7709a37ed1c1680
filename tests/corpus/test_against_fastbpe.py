"""Comparisons with the real fastBPE. Its Python class only applies codes, but its library exports each command."""

import importlib.util
import subprocess
import sys

import pytest

from corpora import random_text, written
from xlfast.corpus.subwords import apply_subwords, learn_subwords
from xlfast.corpus.vocabulary import count_words, write_vocabulary

FASTBPE = importlib.util.find_spec("fastBPE")
pytestmark = pytest.mark.skipif(
    FASTBPE is None, reason="needs fastBPE: pip install Cython setuptools; pip install --no-build-isolation fastBPE"
)

SYMBOLS = {
    "learnbpe": "_ZN7fastBPE8learnbpeEjPKcS1_",
    "getvocab": "_ZN7fastBPE8getvocabEPKcS1_",
    "applybpe": "_ZN7fastBPE8applybpeEPKcS1_S1_S1_",
}


def fastbpe(command, *arguments):
    values = [value if isinstance(value, int) else str(value).encode() for value in arguments]
    call = f"import ctypes; ctypes.CDLL({FASTBPE.origin!r})[{SYMBOLS[command]!r}](*{values!r})"
    return subprocess.run([sys.executable, "-c", call], check=True, capture_output=True).stdout


@pytest.fixture(params=["generated", "europarl", "ntrex"])
def texts(request, tmp_path):
    if request.param == "generated":
        odd = "  two  spaces \n\n\ta\tb a\rb a</w>b @@ \n"
        return [written(tmp_path / f"text{seed}", random_text(seed, lines=3000) + odd) for seed in (0, 1)]
    names = ["dev.fr", "dev.en"] if request.param == "europarl" else ["test.hi", "test.ru"]
    return [request.getfixturevalue("real_data") / request.param / name for name in names]


def test_same_codes_up_to_the_first_tie(texts, tmp_path):
    learn_subwords(texts, tmp_path / "codes", size=300)
    pairs = zip(
        (tmp_path / "codes").read_bytes().split(b"\n"), fastbpe("learnbpe", 300, *texts).split(b"\n"), strict=True
    )
    differing = [(rank, ours, theirs) for rank, (ours, theirs) in enumerate(pairs) if ours != theirs]
    for _, ours, theirs in differing[:1]:
        assert ours.split(b" ")[2] == theirs.split(b" ")[2]
    assert not differing or differing[0][0] > 0


@pytest.mark.parametrize("restricted", [False, True])
def test_same_segmentation_byte_for_byte(texts, tmp_path, restricted):
    codes, vocabulary = tmp_path / "codes", tmp_path / "vocabulary"
    learn_subwords(texts, codes, size=600)
    apply_subwords(texts[0], tmp_path / "first", codes=codes)
    write_vocabulary(count_words(tmp_path / "first", min_count=10), vocabulary)
    for text in texts:
        apply_subwords(text, tmp_path / "ours", codes=codes, vocabulary=vocabulary if restricted else None)
        fastbpe("applybpe", tmp_path / "theirs", text, codes, vocabulary if restricted else "")
        assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_same_vocabulary(texts, tmp_path):
    write_vocabulary(count_words(texts), tmp_path / "vocabulary")
    assert sorted((tmp_path / "vocabulary").read_bytes().split(b"\n")) == sorted(
        fastbpe("getvocab", *texts).split(b"\n")
    )
