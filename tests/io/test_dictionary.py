import gzip

import pytest

from xlfast import FormatError, InputError, XlfastWarning
from xlfast.io import read_dictionary, write_dictionary

ENGLISH, FRENCH = {"cat": 0, "dog": 1}, {"chien": 0, "chat": 1}


@pytest.mark.parametrize(
    "data",
    [
        b"cat chat\n\ndog\tchien\n",
        b"\xef\xbb\xbfcat chat\r\ndog chien\r\n",
        b" cat   chat \ndog \t\t chien\t",
        b"cat\tchat\t0.5\ndog\tchien\t-1e-3\n",
        b'"cat"\t"chat"\r"dog"\t"chien"\r',
        b'"cat"\t"chat"\t0.5\n"dog"\t"chien"\t"1"\n',
        gzip.compress(b"cat chat\ndog chien"),
    ],
)
def test_ordinary_files(file_of, data):
    assert read_dictionary(file_of(data)).pairs == [("cat", "chat"), ("dog", "chien")]


def test_phrases_scores_and_odd_bytes(file_of):
    with pytest.warns(XlfastWarning, match="not valid utf-8"):
        dictionary = read_dictionary(file_of(b"ice cream\tglace\t0.5\na\xc2\xa0b ab\xc3\n"))
    assert dictionary.pairs == [("ice cream", "glace"), ("a\xa0b", "ab\udcc3")]
    assert dictionary.scores == [0.5, None]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ice cream glace\n", "line 1: .*3 fields; separate .* with a tab"),
        (b"cat chat\ndog\n", "line 2: expected 2 fields, found 1"),
        (b"cat\tchat\tminou\n", "line 1: the third field must be a score, not 'minou'"),
        (b"cat;chat\n", "line 1: .*with tabs or spaces"),
        (b"\n", "is empty"),
        ("cat chat\n".encode("utf-16"), "line 1: .*UTF-16"),
    ],
)
def test_bad_files(file_of, data, message):
    with pytest.raises(FormatError, match=f"input.*{message}"):
        read_dictionary(file_of(data))


def test_unknown_words_are_counted_and_shown(file_of):
    match = read_dictionary(file_of(b"cat chat\nzzz chien\n")).match(ENGLISH, FRENCH)
    assert match.pairs.tolist() == [[0, 1]]
    assert match.summary() == "1 of 2 pairs used, 1 unknown source word ('zzz')"


def test_swapped_columns_are_noticed():
    with pytest.raises(InputError, match=r"0 of 1 pairs used.*swapped, 1 would match"):
        read_dictionary({"chat": "cat"}).match(ENGLISH, FRENCH)


@pytest.mark.parametrize("entries", [["ab"], [(0, 1)], [("a", "b", "c")]])
def test_entries_must_be_pairs_of_words(entries):
    with pytest.raises(InputError, match="entry 0"):
        read_dictionary(entries)


def test_written_words_read_back_and_are_no_formulas(tmp_path):
    words = ["\ufeffa", "=1+1", "'=1", "'s", "-", '"', "@x", "new york", " ", "", "ab\udcc3"]
    with pytest.warns(XlfastWarning, match="1 pairs with a tab"):
        write_dictionary([(word, word, 0.25) for word in [*words, "a\tb"]], tmp_path / "out")
    with pytest.warns(XlfastWarning, match="not valid utf-8"):
        assert read_dictionary(tmp_path / "out").pairs == list(zip(words, words, strict=True))
    assert not any(cell[:1] in b'=+-@"' for cell in (tmp_path / "out").read_bytes().split())


def test_a_dictionary_in_another_encoding_gets_one_warning(tmp_path):
    (tmp_path / "pairs").write_bytes("chat cat\ncafé coffee\nthé tea\n".encode("latin-1"))
    with pytest.warns(XlfastWarning, match="line 2: a word is not valid utf-8.*2 in all") as caught:
        assert len(read_dictionary(tmp_path / "pairs")) == 3
    assert len(caught) == 1
