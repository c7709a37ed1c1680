import pytest

from xlfast import InputError, prepare
from xlfast.corpus.casing import Truecaser
from xlfast.corpus.forms import TextForm

LINES = ["The man (Mr Brown) doesn't live in Paris.", "", "In Paris, the man sleeps. The end!"]


@pytest.mark.parametrize("case", ["keep", "lower", "true"])
def test_a_form_prepares_as_the_file_command_does_and_restores_the_text(tmp_path, case):
    (tmp_path / "raw.en").write_text("\n".join(LINES) + "\n")
    prepare(tmp_path / "raw.en", tmp_path / "tokens", case=case, save_truecase_model=tmp_path / "casing")
    form = TextForm("en", case, Truecaser.load(tmp_path / "casing"))
    tokens = form.set_case(form.tokenise(LINES))
    assert tokens == (tmp_path / "tokens").read_text().splitlines()
    assert form.restore(tokens, [""] * 3) == LINES


def test_only_a_word_unknown_to_the_language_takes_its_case_from_the_source():
    form = TextForm("en", "lower", Truecaser({"we": "we", "hand": "hand"}))
    assert form.restore(["we hand mcdougal"], ["Wir Hand McDougal"]) == ["We hand McDougal"]


def test_lines_may_end_with_a_line_feed_but_not_hold_one():
    assert TextForm("en").tokenise(["a.\r\n"]) == ["a ."]
    for lines in (["a\nb"], "ab"):
        with pytest.raises(InputError):
            TextForm("en").tokenise(lines)
