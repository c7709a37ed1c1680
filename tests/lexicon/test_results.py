"""Lexicons and look-ups on what `xlfast map` really writes."""

import xlfast
from word_tables import spelled_pair
from xlfast.cli.main import program, run


def test_lookups_agree_with_the_lexicon_and_cross_the_pivot(tmp_path):
    source, target, pairs = spelled_pair(noise=0.2)
    third = xlfast.Embeddings([word.upper() for word in source.words], source.vectors[:, ::-1])
    files = []
    for name, table in (("one", source), ("two", third)):
        xlfast.save(table, tmp_path / f"{name}.vec")
        lines = [f"{word} {translation}\n" for word, (_, translation) in zip(table.words, pairs[:200], strict=False)]
        (tmp_path / f"{name}.txt").write_text("".join(lines))
        files += [tmp_path / f"{name}.vec", "--dictionary", tmp_path / f"{name}.txt"]
    xlfast.save(target, tmp_path / "pivot.vec")
    out = tmp_path / "out"
    arguments = ["map", *files, tmp_path / "pivot.vec", "--method", "procrustes", "--out", out]
    assert run(program, "xlfast", list(map(str, arguments))) == 0

    assert xlfast.read_dictionary(out / "one" / "lexicon.tsv").pairs == pairs
    word, translation = pairs[-1]
    assert xlfast.lookup(out / "one", word)[word][0].word == translation
    assert xlfast.lookup(out / "one", word, to=out / "two")[word][0].word == word.upper()


def test_europarl_lexicon_is_accurate_and_calibrated(real_data):
    dictionaries = real_data / "dictionaries"
    vectors = [real_data / "europarl" / f"{language}.vec" for language in ("fr", "en")]
    alignment = xlfast.align(*vectors, method="vecmap", dictionary=dictionaries / "fr-en.train.txt")
    test = {(a, b) for a, b in xlfast.read_dictionary(dictionaries / "fr-en.test.txt") if b in alignment.target}
    found = xlfast.build_lexicon(alignment.source, alignment.target).translate({a for a, _ in test}, top=1)
    best = {word: translations[0] for word, translations in found.items() if translations}
    accuracy = sum((word, entry.word) in test for word, entry in best.items()) / len(best)
    assert accuracy > 0.63
    assert abs(sum(entry.score for entry in best.values()) / len(best) - accuracy) < 0.1
