import json

import pytest

import xlfast
from word_tables import SOURCE, TARGET, spelled_pair
from xlfast.cli.main import program, run
from xlfast.lexicon import TABLE_FILE, results


def write_result(folder, source, target, /, *, size=None, **report):
    folder.mkdir(exist_ok=True)
    xlfast.save(source, folder / "source.vec")
    xlfast.save(target, folder / "target.vec")
    (folder / "report.json").write_text(json.dumps({"spelling": True, **report}))
    if size != 0:
        xlfast.build_lexicon(source, target, size=size).write_table(folder / TABLE_FILE)
    return folder


def best(found):
    return [translations[0].word for translations in found.values()]


def test_command_ranks_translations_and_marks_unknown_words(tmp_path, capsys):
    write_result(tmp_path, SOURCE, TARGET)
    assert run(program, "xlfast", ["lookup", str(tmp_path), "c", "zzz", "--top", "2"]) == 0
    first, second, unknown = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert (first[:3], second[:2], unknown) == (["c", "1", "C"], ["c", "2"], ["zzz", "(unknown)"])
    assert float(first[3]) > float(second[3])


def test_command_prints_json_in_reverse(tmp_path, capsys):
    write_result(tmp_path, SOURCE, TARGET)
    assert run(program, "xlfast", ["lookup", str(tmp_path), "B", "b", "--reverse", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert ([entry["word"] for entry in found["B"]], found["b"]) == (["b", "c", "a"], [])


def test_words_of_the_lexicon_need_no_vectors(tmp_path):
    write_result(tmp_path, SOURCE, TARGET)
    (tmp_path / "source.vec").unlink()
    assert best(xlfast.lookup(tmp_path, ["c", "a"])) == ["C", "A"]


@pytest.mark.parametrize("size", [0, 20])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_short_or_absent_lexicon_hides_no_translation(tmp_path, size, reverse):
    source, target, pairs = spelled_pair(noise=0.1)
    words, translations = zip(*(pair[::-1] if reverse else pair for pair in pairs[::10]), strict=True)
    write_result(tmp_path, source, target, size=size)
    assert best(xlfast.lookup(tmp_path, words, reverse=reverse)) == list(translations)


def test_a_word_past_the_frequent_ones_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "DEFAULT_SIZE", 100)
    source, target, pairs = spelled_pair(noise=0.1)
    word, translation = next(pair for pair in pairs[500:] if target.index[pair[1]] < 100)
    write_result(tmp_path, source, target, size=100)
    assert best(xlfast.lookup(tmp_path, word)) == [translation]


def test_a_result_without_spelling_is_searched_by_plain_csls(tmp_path):
    source, target, _ = spelled_pair()
    write_result(tmp_path, source, target, size=0, spelling=False)
    plain = xlfast.build_lexicon(source, target, retrieval="csls")
    assert best(xlfast.lookup(tmp_path, source.words)) == best(plain.translate(source.words))


def test_translation_between_two_sources_needs_one_pivot(tmp_path):
    third = xlfast.Embeddings(["x", "y", "z"], SOURCE.vectors)
    pivot = {"fixed_target": True, "target": {"digest": "1"}}
    first = write_result(tmp_path / "first", SOURCE, TARGET, **pivot)
    second = write_result(tmp_path / "second", third, TARGET, **pivot)
    assert best(xlfast.lookup(first, "c", to=second)) == ["z"]
    assert best(xlfast.lookup(first, "y", to=second, reverse=True)) == ["b"]
    write_result(second, third, TARGET, fixed_target=True, target={"digest": "2"})
    with pytest.raises(xlfast.InputError, match="not in one space"):
        xlfast.lookup(first, "c", to=second)


def test_bad_requests_name_their_cause(tmp_path):
    with pytest.raises(xlfast.InputError, match="not a result"):
        xlfast.lookup(tmp_path, "a")
    write_result(tmp_path, SOURCE, TARGET)
    with pytest.raises(xlfast.InputError, match="between 1 and 32"):
        xlfast.lookup(tmp_path, "a", top=33)
    (tmp_path / TABLE_FILE).write_bytes(b"PK")
    with pytest.raises(xlfast.FormatError, match=TABLE_FILE):
        xlfast.lookup(tmp_path, "a")


def test_a_lexicon_never_replaces_its_vectors(tmp_path):
    write_result(tmp_path, SOURCE, TARGET, size=0)
    source, target = str(tmp_path / "source.vec"), str(tmp_path / "target.vec")
    assert run(program, "xlfast", ["lexicon", source, target, "--out", source]) == 2
    assert xlfast.load(source).words == SOURCE.words
