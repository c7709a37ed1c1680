import gzip
import lzma
import sys

import pytest

from corpora import written
from xlfast import using
from xlfast.corpus.cleaning import Limits
from xlfast.corpus.lines import BLOCK_BYTES
from xlfast.corpus.preparation import prepare, prepare_parallel
from xlfast.corpus.restoration import restore
from xlfast.corpus.tokeniser import Tokeniser
from xlfast.errors import FormatError, InputError, MissingExtraError, XlfastWarning

RAW = "L’été, c'est « bien ».\n\nM. Dupont dort.\n"
TOKENS = "L' été , c' est \" bien \" .\n\nM. Dupont dort .\n"


def run(function, folder, text, **options):
    function(written(folder / "in.fr", text), folder / "out", **options)
    return (folder / "out").read_bytes().decode()


def run_parallel(folder, french, english, **options):
    outs = [folder / "out.fr", folder / "out.en"]
    result = prepare_parallel([written(folder / "a.fr", french), written(folder / "a.en", english)], outs, **options)
    return result, *(path.read_bytes().decode().split("\n")[:-1] for path in outs)


@pytest.mark.parametrize(
    ("stored", "encoding"),
    [
        (RAW.encode(), "utf-8"),
        (b"\xef\xbb\xbf" + RAW.replace("\n", "\r\n").encode(), "utf-8"),
        (RAW.rstrip().encode(), "utf-8"),
        (gzip.compress(RAW.encode()), "utf-8"),
        (lzma.compress(RAW.encode()), "utf-8"),
        (RAW.encode("utf-16"), "utf-16"),
        (RAW.encode("cp1252"), "cp1252"),
    ],
)
def test_saved_forms_give_the_same_tokens(tmp_path, stored, encoding):
    assert run(prepare, tmp_path, stored, encoding=encoding) == TOKENS


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (b"ok\n\xe9t\xe9\n", "in.fr, line 2: not utf-8"),
        ("ab\n".encode("utf-16-le"), "line 1.*UTF-16"),
        (b"un\rdeux\r", "carriage return"),
    ],
)
def test_unreadable_text_is_refused_and_leaves_no_output(tmp_path, stored, message):
    with pytest.raises(FormatError, match=message):
        run(prepare, tmp_path, stored)
    assert [path.name for path in tmp_path.iterdir()] == ["in.fr"]


def test_processes_keep_the_order_of_lines(tmp_path):
    numbers = range(8 * BLOCK_BYTES // 100)
    padding = "mot " * 22
    text = "".join(f"{padding}Ligne{number}.\n" for number in numbers)
    with using(threads=2):
        assert run(prepare, tmp_path, text, case="lower") == "".join(f"{padding}ligne{n} .\n" for n in numbers)


def test_only_line_feeds_end_lines(tmp_path):
    french = "un\u2028deux\ntrois \rquatre\r\n\ncinq\x85six\x0csept\x1c\nhuit"
    result, left, right = run_parallel(tmp_path, french, "1\n2\n3\n4\n5\n")
    assert (left, right) == (["un deux", "trois quatre", "cinq six sept", "huit"], ["1", "2", "4", "5"])
    assert result.dropped == {"empty": 1}
    _, left, right = run_parallel(tmp_path, french, "1\n2\n3\n4\n5\n", limits=None)
    assert (left[2], len(left), len(right)) == ("", 5, 5)


def test_cleaning_keeps_the_bounds_and_counts_each_reason(tmp_path):
    lengths = [(60, 60), (9, 1), (61, 60), (10, 1), (1, 10), (0, 1)]
    french, english = ("".join("a " * length + "\n" for length in side) for side in zip(*lengths, strict=True))
    result, left, right = run_parallel(tmp_path, french + "x" * 1001, english + "x")
    assert [(len(a.split()), len(b.split())) for a, b in zip(left, right, strict=True)] == lengths[:2]
    assert result.dropped == {"length ratio": 2, "too long": 1, "empty": 1, "overlong token": 1}
    assert (result.read, result.kept) == (7, 2)


def test_one_text_is_cleaned_on_request(tmp_path):
    assert run(prepare, tmp_path, "a\na b\na b c d\n", limits=Limits(2, 3)) == "a b\n"


def test_unequal_line_counts_give_both_and_write_nothing(tmp_path):
    with pytest.raises(InputError, match=r"a\.fr has 2 and .*a\.en has 5"):
        run_parallel(tmp_path, "a\nb\n", "a\nb\nc\n\ne\n", case="true", save_truecase_models=[tmp_path / "m", None])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.en", "a.fr"]


def test_an_input_is_never_replaced(tmp_path):
    with pytest.raises(InputError, match="named twice"):
        prepare(written(tmp_path / "in.fr", RAW), tmp_path / "in.fr")


def test_truecasing_changes_only_first_words_and_its_model_is_reusable(tmp_path):
    text = 'Le chat voit le Chat et le chat à Paris.\nParis dort. "Le chat" aussi.\nZut\n'
    model = tmp_path / "model"
    assert run(prepare, tmp_path, text, case="true", save_truecase_model=model) == (
        'le chat voit le Chat et le chat à Paris .\nParis dort . " le chat " aussi .\nZut\n'
    )
    assert "chat (3/4) Chat (1)" in model.read_text("utf-8").split("\n")
    assert run(prepare, tmp_path, "Chat\nPARIS\n", case="true", truecase_model=model) == "chat\nParis\n"


@pytest.mark.parametrize("case", ["keep", "lower", "true"])
@pytest.mark.parametrize("moses", [False, True])
def test_restoring_undoes_preparing(tmp_path, case, moses):
    text = 'The cat, in Paris, isn\'t "well-fed" & the dog is (too). The end.\n\nParis sleeps.\n'
    model = None if case == "keep" else tmp_path / "model"
    options = {"lang": "en", "case": case}
    tokens = run(prepare, tmp_path, text, escape=moses, split_hyphens=moses, save_truecase_model=model, **options)
    assert run(restore, tmp_path, tokens.replace("cat", "c@@ at"), truecase_model=model, **options) == text


def test_hindi_round_trip(tmp_path):
    text = "यह बिल्\u200dकुल ठीक है।\n"
    assert run(restore, tmp_path, run(prepare, tmp_path, text, lang="hi"), lang="hi") == text


def test_language_comes_from_the_name_or_is_checked(tmp_path):
    assert prepare(written(tmp_path / "de.txt", "a"), tmp_path / "out").languages == ["de"]
    assert prepare(tmp_path / "de.txt", tmp_path / "out", lang="FR-ca").languages == ["fr"]
    with pytest.warns(XlfastWarning, match="no language"):
        prepare(written(tmp_path / "text.txt", "a"), tmp_path / "out")
    with pytest.raises(InputError, match="code such as"):
        prepare(tmp_path / "de.txt", tmp_path / "out", lang="German")


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sacremoses", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[text\]"'):
        Tokeniser("fr")
