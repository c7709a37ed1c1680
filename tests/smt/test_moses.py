import gzip

import numpy as np
import pytest

from corpora import written
from decoding import random_entries, table_of
from xlfast.errors import FormatError, InputError
from xlfast.smt.moses import read_table, read_weights, write_table, write_weights
from xlfast.smt.weights import Weights

TABLE = """das haus ||| the house ||| 0.75 0.5 ||| 0-0 1-1 ||| 5 10 4 ||| |||
a&#124;b ||| &#124; ||| 1 2.5e-1
das haus ||| home ||| 0 0.125 ||| ||| |||
"""
REORDERING = "das haus ||| home ||| 0.5 0.25 0.25 0.125 0.125 0.75\nnot ||| listed ||| 1 1 1 1 1 1\n"
INI = """# a comment
[feature]
KENLM name=LM0 order=5
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -0.25
PhrasePenalty0= 0.5
TranslationModel0= 0.1 0.2  # two columns
Distortion0 = 3e-1
LM0= 0.75

[distortion-limit]
6
"""


@pytest.mark.parametrize("text", [TABLE, "\ufeff" + TABLE.replace("\n", "\r\n\r\n").replace(" ", " \t").strip()])
def test_reads_moses_tables(tmp_path, text):
    reordering = written(tmp_path / "reordering.gz", gzip.compress(REORDERING.encode()))
    table = read_table(written(tmp_path / "phrases", text), tmp_path / "table", reordering=reordering)
    assert len(table) == 3
    assert table.lookup("das haus") == [
        ("the house", (0.75, 0.5), (1,) * 6),
        ("home", (0, 0.125), (0.5, 0.25, 0.25, 0.125, 0.125, 0.75)),
    ]
    assert table.lookup("a|b") == [("|", (1, 0.25), (1,) * 6)]


def test_tables_are_written_sorted_and_read_back_exactly(tmp_path):
    entries = random_entries(np.random.default_rng(0), 300, reordering=True)
    entries += [(word, word, (1e-30, 0), (0.5,) * 6) for word in ("|||", "é", "a }", "a!")]
    entries = list({entry[:2]: entry for entry in entries}.values())
    table = table_of(tmp_path / "table", entries)
    write_table(table, tmp_path / "phrases.gz", reordering=tmp_path / "reordering")
    lines = gzip.decompress((tmp_path / "phrases.gz").read_bytes()).splitlines()
    assert lines == sorted(lines)
    assert "é ||| é ||| 1e-30 0".encode() in lines
    again = read_table(tmp_path / "phrases.gz", tmp_path / "again", reordering=tmp_path / "reordering")
    assert all(sorted(again.lookup(source)) == sorted(table.lookup(source)) for source, *_ in entries)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a ||| b", "expected 'source"),
        ("a ||| ||| 1 1", "expected 'source"),
        ("a\tb\t1 1", "expected 'source"),
        ("a ||| b ||| ||| 0-0", "the third field has no scores"),
        ("a ||| b ||| 1", "expected 2 scores, found 1"),
        ("a ||| b ||| 1 0,5", "expected a probability .* '0,5'"),
        ("a ||| b ||| 1 -2.3", "expected a probability"),
        ("a " * 21 + "||| b ||| 1 1", ".* limit of 20 words"),
        ("a ||| b ||| 1 x" + "é" * 99, "expected a probability"),
    ],
)
def test_bad_tables_are_refused(tmp_path, line, message):
    with pytest.raises(FormatError, match=f"phrases, line 4: {message}"):
        read_table(written(tmp_path / "phrases", TABLE + line), tmp_path / "table")


def test_wrong_files_are_refused(tmp_path):
    phrases, out = written(tmp_path / "phrases", TABLE), tmp_path / "table"
    for text, message in [("\n", "empty"), (TABLE, "line 1: expected 6 scores"), (REORDERING[4:], "none of its")]:
        with pytest.raises(FormatError, match=f"reordering.*{message}"):
            read_table(phrases, out, reordering=written(tmp_path / "reordering", text))
    with pytest.raises(InputError, match="no reordering scores"):
        write_table(read_table(phrases, out), tmp_path / "a", reordering=tmp_path / "b")


def test_weights_round_trip(tmp_path):
    weights = read_weights(written(tmp_path / "moses.ini", INI))
    assert weights == Weights((0.1, 0.2), 0.75, -0.25, 0.5, 0.3)
    for given in (weights, Weights((0,), reordering=(0,) * 6).with_vector(np.random.default_rng(0).normal(size=12))):
        write_weights(given, tmp_path / "weights")
        assert read_weights(tmp_path / "weights") == given


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("LM0= 0,75", "line 10: expected weights"),
        ("LM0= nan", "line 10: expected weights"),
        ("LM0= 1 2", "line 10: LM0 has 2 weights, but takes 1"),
        ("LM1= 1", "line 10: expected one of"),
        ("Distortion0= 1", "line 10: Distortion0 is given twice"),
        ("", "section with LM0"),
    ],
)
def test_bad_weights_are_refused(tmp_path, new, message):
    with pytest.raises(FormatError, match=message):
        read_weights(written(tmp_path / "moses.ini", INI.replace("LM0= 0.75", new)))
