import gzip
import math
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corpora import random_text, written
from decoding import KneserNey, model_of
from xlfast.backends import using
from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.smt.language_model import estimate, read_arpa

LINES = [*random_text(0, lines=400).splitlines(), "", "a"]
QUERIES = [*LINES[:20], *(" ".join(line.split()[::-1]) for line in LINES[:20]), "", "never seen", f"new {LINES[0]}"]
ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.7\ta\t-0.25
-0.6\tb\t-0.125
-0.8\tc\t-0.0625

\\2-grams:
-0.3\t<s> a\t-0.1
-0.4\tb </s>

\\3-grams:
-0.2\t<s> a b
-0.15\tb c a

\\end\\
"""


def listed(path):
    rows = (line.split("\t") for line in path.read_text().splitlines() if "\t" in line)
    return {row[1]: (float(row[0]), float(row[2]) if len(row) == 3 else 0) for row in rows}


@pytest.mark.parametrize("order", range(1, 7))
@pytest.mark.parametrize("prune", [(0,), (0, 0, 1), (0, 1, 1, 3)])
def test_scores_match_float64(tmp_path, order, prune):
    model, reference = model_of(tmp_path, LINES, order=order, prune=prune), KneserNey(LINES, order, prune)
    assert_allclose(model.score(QUERIES), [reference.score(line) for line in QUERIES], rtol=1e-6)
    assert model.order == order
    assert sum(model.counts) == sum(map(len, reference.kept.values())) + 2
    assert set(model.words) == reference.vocabulary | {"<s>"}


def test_each_context_sums_to_one(tmp_path):
    model = model_of(tmp_path, LINES, order=3)
    model.write_arpa(tmp_path / "arpa")
    ngrams = {tuple(words.split(" ")): values for words, values in listed(tmp_path / "arpa").items()}

    def log10(ngram):
        return ngrams[ngram][0] if ngram in ngrams else ngrams.get(ngram[:-1], (0, 0))[1] + log10(ngram[1:])

    for context in [(), *[ngram for ngram in ngrams if len(ngram) < 3][::20]]:
        assert sum(10 ** log10((*context, word)) for word in model.words) == pytest.approx(1, abs=1e-5)


@pytest.mark.skipif(np.__version__.startswith("2.0."), reason="NumPy 2.0 draws another text than the recorded one")
def test_agrees_with_recorded_kenlm_scores(tmp_path):
    # From KenLM 0.3.0: lmplz -o 5 --prune 0 0 1 --discount_fallback, then query.
    recorded = [-18.893623, -21.533611, -21.34364, -24.036179, -26.960443, -1.7640005]
    assert_allclose(model_of(tmp_path, LINES).score(QUERIES[::8]) / math.log(10), recorded, rtol=1e-6)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="needs KenLM's lmplz on the PATH")
@pytest.mark.parametrize("prune", [(0,), (0, 0, 1)])
def test_agrees_with_kenlm(tmp_path, real_data, prune):
    with (real_data / "europarl/mono.en").open("rb") as file:
        text = written(tmp_path / "text", b"".join(file.readlines(500_000)))
    files = ["--text", text, "--arpa", tmp_path / "theirs", "-T", tmp_path]
    subprocess.run(["lmplz", "-o", "5", "-S", "100M", "--prune", *map(str, prune), *files], check=True)
    model = estimate(text, tmp_path / "model", prune=prune)
    model.write_arpa(tmp_path / "ours")
    ours, theirs = listed(tmp_path / "ours"), listed(tmp_path / "theirs")
    theirs["<s>"] = (-99, theirs["<s>"][1])
    assert ours.keys() == theirs.keys()
    assert_allclose(list(ours.values()), [theirs[ngram] for ngram in ours], rtol=0, atol=1e-5)

    test = real_data / "europarl/test.en"
    answer = subprocess.check_output(["query", "-v", "sentence", tmp_path / "ours"], input=test.read_bytes())
    expected = [float(line.split()[1]) * math.log(10) for line in answer.splitlines() if line.startswith(b"Total:")]
    lines = test.read_text().split("\n")[:-1]
    assert_allclose(model.score(lines), expected, rtol=1e-5)
    assert_allclose(read_arpa(tmp_path / "theirs", tmp_path / "read").score(lines), expected, rtol=1e-5)


def test_threads_files_and_spacing_change_nothing(tmp_path):
    text = random_text(1, lines=1500) * 20
    first, rest = text.split("\n", 1)
    untidy = [written(tmp_path / "a", "\ufeff " + first.replace(" ", " \t")), tmp_path / "b.gz"]
    untidy[1].write_bytes(gzip.compress(rest.replace("\n", " \r\n").encode(), 1))
    with using(threads=1):
        model_of(tmp_path, text.splitlines())
    with using(threads=3), pytest.warns(XlfastWarning, match="discounts of order .*5"):
        estimate(untidy, tmp_path / "other")
    assert (tmp_path / "model").read_bytes() == (tmp_path / "other").read_bytes()


def test_markers_in_text_are_unknown_words(tmp_path):
    model = model_of(tmp_path, ["a <s> b </s> <unk> a"], order=3, prune=())
    expected = KneserNey(["a <unk> b <unk> <unk> a"], 3).score("a <unk> b")
    assert_allclose(model.score(["a </s> b", "a <s> b", "a z b"]), expected, rtol=1e-6)


def test_arpa_round_trip_is_exact(tmp_path):
    model = model_of(tmp_path, LINES)
    model.write_arpa(tmp_path / "arpa.gz")
    again = read_arpa(tmp_path / "arpa.gz", tmp_path / "again")
    assert again.counts == model.counts
    assert_array_equal(again.score(QUERIES), model.score(QUERIES))


@pytest.mark.parametrize(
    "text", [ARPA, "\ufeff" + ARPA.replace("\n", " \r\n"), "a note\n" + ARPA.replace("\t", "  ").replace("=", " = ")]
)
def test_arpa_with_missing_prefixes_and_suffixes(tmp_path, text):
    model = read_arpa(written(tmp_path / "arpa", text), tmp_path / "model")
    expected = {
        "a b": -0.3 - 0.2 - 0.4,
        "b c a": (-0.5 - 0.6) + (-0.125 - 0.8) - 0.15 + (-0.25 - 1),
        "c a b": (-0.5 - 0.8) + (-0.0625 - 0.7) + (-0.25 - 0.6) - 0.4,
        "a z": -0.3 + (-0.1 - 0.25 - 100) - 1,
    }
    assert_allclose(model.score(list(expected)) / math.log(10), list(expected.values()), rtol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "data", "not an ARPA model"),
        ("\\end\\", "", "line 21: .* may be truncated"),
        ("2=2", "2=9999999999999", "line 17: the header declares 9999999999999 2-grams, but 2 are listed"),
        ("2=2", "2=x", "line 3: expected 'ngram 2=COUNT'"),
        ("3=2", "3=2\nngram 4=0\nngram 5=0\nngram 6=0\nngram 7=0", "line 8: the order is past the limit of 6"),
        ("\\2-grams", "\\3-grams", "line 13: expected"),
        ("-0.7", "-0,7", "line 9: expected a log10 probability, found '-0,7'"),
        ("-0.7", "nan", "line 9: expected a log10 probability"),
        ("-0.7", "0.7", "line 9: .* above 0"),
        ("b c a", "b d a", "line 19: 'd' is not among the 1-grams"),
        ("b c a", "b c", "line 19: too few words"),
        ("b c a", "b c a a", "line 19: expected a back-off weight"),
        ("b c a", "<s> a b", "among the 3-grams: '<s> a b' is listed twice"),
        ("\tc\t", "\tb\t", "line 11: 'b' is listed twice"),
        ("\t</s>", "\td", "line 13: the 1-grams lack"),
    ],
)
def test_bad_arpa_is_refused(tmp_path, old, new, message):
    with pytest.raises(FormatError, match=f"bad.arpa, .*{message}"):
        read_arpa(written(tmp_path / "bad.arpa", ARPA.replace(old, new)), tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_bad_arguments_are_refused(tmp_path):
    text = written(tmp_path / "text", "\n \n")
    for options, message in [({}, "empty"), ({"order": 7}, "order"), ({"prune": (0, 2, 1)}, "never fall")]:
        with pytest.raises(InputError, match=message):
            estimate(text, tmp_path / "model", **options)
    with pytest.raises(InputError, match="would replace the input"):
        estimate(text, text)
    model = model_of(tmp_path, ["a"])
    with pytest.raises(InputError, match="not one string"):
        model.score("a")
    with pytest.raises(InputError, match="line 2 is not"):
        model.score(["a", "\udc80"])
    assert model.score([]).shape == (0,)
    assert np.isfinite(model.score(["b"])).all()
