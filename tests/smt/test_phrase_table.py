import math
from contextlib import suppress

import numpy as np
import pytest

from corpora import written
from decoding import model_of, random_entries, random_lines, table_of
from xlfast.errors import FormatError, InputError
from xlfast.smt import language_model, moses, phrase_table
from xlfast.smt.decoder import NARROW, Decoder
from xlfast.smt.language_model import LanguageModel
from xlfast.smt.phrase_table import Phrases, PhraseTable, write_table

ENTRIES = random_entries(np.random.default_rng(0), 200, columns=3, reordering=True)
ONE = Phrases(["a"], np.array([[0]]))


@pytest.mark.parametrize("limit", [None, 1, 4])
def test_lookup_returns_the_best_entries_in_order(tmp_path, limit):
    table = table_of(tmp_path / "table", ENTRIES, limit=limit)
    assert (table.columns, table.has_reordering) == (3, True)
    total = 0
    for source in {entry[0] for entry in ENTRIES}:
        given = [entry[1:] for entry in ENTRIES if entry[0] == source]
        best = sorted(given, key=lambda entry: -math.prod(entry[1]))[:limit]
        assert table.lookup(source) == [entry for entry in given if entry in best]
        total += len(best)
    assert len(table) == total
    assert table.lookup("") == table.lookup("a q") == table.lookup("a a a a") == []


def test_unused_rows_and_repeated_words(tmp_path):
    phrases = Phrases(["not used", "a", "b", "a"], np.array([[0, 0], [-1, -1], [1, 2], [3, 2]]))
    table = write_table(tmp_path / "table", phrases, ONE, [3, 2], [0, 0], [[0.5], [0.25]])
    assert table.lookup("a b") == [("a", (0.5,), None), ("a", (0.25,), None)]
    assert table.lookup("a") == []


def test_empty_table_copies_everything(tmp_path):
    none = np.empty(0, int)
    table = write_table(tmp_path / "table", ONE, ONE, none, none, np.empty((0, 4)))
    assert Decoder(table, model_of(tmp_path, ["a b"])).translate(["a b"]) == ["a b"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source_ids": [1]}, "source ids must be integers from 0 to 0"),
        ({"target_ids": [-1]}, "target ids"),
        ({"target_ids": [0, 0]}, "one length"),
        ({"scores": [0.5]}, "shape"),
        ({"scores": [[-0.5]]}, "must be probabilities"),
        ({"scores": [[math.nan]]}, "must be probabilities"),
        ({"reordering": [[0.5] * 3]}, r"shape \(1, 6\)"),
        ({"limit": 0}, "at least 1"),
        ({"source": Phrases(["a b"], ONE.tokens)}, "white space"),
        ({"source": Phrases(["a"], np.array([[-1, 0]]))}, "padding"),
        ({"target": Phrases(["a"], np.zeros((1, 21), int))}, "1 to 20 words"),
        ({"target": Phrases(["a"], np.array([[1]]))}, "indices"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, change, message):
    arguments = {"source": ONE, "target": ONE, "source_ids": [0], "target_ids": [0], "scores": [[1]]}
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / "table", **arguments | change)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def system(tmp_path):
    return table_of(tmp_path / "table", ENTRIES), model_of(tmp_path, random_lines(np.random.default_rng(0), "tuv", 50))


@pytest.mark.parametrize(
    ("name", "opened", "other"), [("table", PhraseTable, "model"), ("model", LanguageModel, "table")]
)
def test_damaged_files_are_refused(tmp_path, system, name, opened, other):
    whole = (tmp_path / name).read_bytes()
    for place in [*range(0, len(whole), 97), len(whole) - 1]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]):
            with pytest.raises(FormatError, match=r"bad: (not an xlfast|.* damaged or truncated)"):
                opened(written(tmp_path / "bad", damaged))
    with pytest.raises(FormatError, match="not an xlfast"):
        opened(tmp_path / other)
    with pytest.raises(FormatError, match="format version 2, but this xlfast reads version 1"):
        opened(written(tmp_path / "new", whole.replace(b" 1\n", b" 2\n", 1)))


@pytest.mark.parametrize("module", [phrase_table, language_model])
def test_wrong_arrays_under_a_right_checksum_never_crash(tmp_path, system, module):
    random, refused = np.random.default_rng(0), 0
    table, model = system
    with module.FORMAT.open(table.path if module is phrase_table else model.path) as (header, arrays):
        pass
    for _ in range(300):
        name = random.choice(list(arrays))
        changed = arrays[name][: len(arrays[name]) - (random.random() < 0.1)].copy()
        raw = changed.reshape(-1).view(np.uint8)
        raw[random.integers(len(raw), size=2)] = random.choice([0, 1, 10, 127, 255], 2)
        module.FORMAT.write(tmp_path / "bad", header, arrays | {name: changed})
        try:
            table, model = (
                (PhraseTable(tmp_path / "bad"), model)
                if module is phrase_table
                else (table, LanguageModel(tmp_path / "bad"))
            )
        except FormatError:
            refused += 1
            continue
        with suppress(FormatError):
            assert Decoder(table, model, search=NARROW).nbest(["a b c a q b"], 3).texts
        moses.write_table(table, tmp_path / "phrases")
        with suppress(FormatError):
            model.write_arpa(tmp_path / "arpa")
    assert 0 < refused < 300


def test_scores_that_are_not_numbers_give_a_message(tmp_path, system):
    table, model = system
    with phrase_table.FORMAT.open(table.path) as (header, arrays):
        phrase_table.FORMAT.write(tmp_path / "bad", header, arrays | {"scores": arrays["scores"] * np.nan})
    with pytest.raises(FormatError, match=r"bad or .* not finite"):
        Decoder(PhraseTable(tmp_path / "bad"), model).translate(["a b"])
