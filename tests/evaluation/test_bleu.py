import json

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

import xlfast
from corpora import random_text, written
from xlfast.cli.main import program, run
from xlfast.errors import InputError, XlfastWarning
from xlfast.evaluation import bleu as module
from xlfast.evaluation import bootstrap

REFERENCE = [f"{line}, too." for line in random_text(0, lines=61).splitlines()]


def damaged(seed, share):
    random = np.random.default_rng(seed)
    return [" ".join(word for word in line.split() if random.random() > share) for line in REFERENCE]


def saved(path, lines):
    return str(written(path, "\n".join(lines) + "\n"))


@pytest.mark.parametrize("references", [[REFERENCE], [REFERENCE, damaged(9, 0.1)]])
def test_scores_intervals_and_p_values_are_sacrebleus(references, monkeypatch):
    monkeypatch.setattr(module, "_LINES_AT_ONCE", 100)
    monkeypatch.setattr(bootstrap, "_DRAWS_AT_ONCE", 61 * 7)
    systems = [damaged(1, 0.2), damaged(2, 0.19), damaged(3, 0.5)]
    metrics = {"BLEU": sacrebleu.BLEU(), "chrF2": sacrebleu.CHRF()}
    signatures, expected = PairedTest(list(zip("abc", systems, strict=True)), metrics, references, "bs", 300)()
    with xlfast.using(threads=1):
        found = xlfast.compare_systems(systems, *references, resamples=300)

    for ours, theirs in {"bleu": "BLEU", "chrf": "chrF2"}.items():
        for system, result in zip(found, expected[theirs], strict=True):
            low, high = system.estimates[ours].interval
            assert getattr(system, ours) == pytest.approx(result.score)
            assert (high - low) / 2 == pytest.approx(result.ci, abs=1e-3)
            assert (system.differences[ours].p if system.differences else None) == result.p_value
            assert system.signatures[ours] == str(signatures[theirs])
    assert found[2].differences["bleu"].p < 0.01 < found[1].differences["bleu"].p
    assert module.bleu(systems[0], *references) == pytest.approx(found[0].bleu)


@pytest.mark.parametrize(("references", "lowercase", "tokenize"), [(1, False, None), (3, True, None), (2, False, "zh")])
def test_each_lines_counts_are_sacrebleus(references, lowercase, tokenize):
    random = np.random.default_rng(references)
    parts = [*"aAb1é中😀İ.,-'\t\n\xa0\ud800", *" " * 8, "&amp;", "&quot;", "<skipped>", "ab ab "]
    texts = [["".join(random.choice(parts, length)) for length in random.geometric(0.05, 300) - 1] for _ in range(5)]
    counts = module._Metrics("en", lowercase, tokenize, tokenised=True).count(references, texts)
    theirs = {
        "bleu": sacrebleu.BLEU(lowercase, force=True, tokenize=tokenize),
        "chrf": sacrebleu.CHRF(lowercase=lowercase),
        "multi_bleu": sacrebleu.BLEU(lowercase, force=True, tokenize="none"),
    }
    for name, metric in theirs.items():
        expected = [metric._extract_corpus_statistics(lines, texts[:references]) for lines in texts[references:]]
        assert counts[name].swapaxes(0, 1).tolist() == expected


def test_a_system_does_not_differ_from_itself():
    same = xlfast.compare_systems([damaged(1, 0.2)] * 2, REFERENCE, resamples=50)[1].differences["bleu"]
    assert (same.gain, same.interval, same.p) == (0, (0, 0), 1)


def test_multi_bleu_counts_moses_tokens_and_is_not_smoothed():
    given, wanted = ["It isn't the old red house."], ["It isn't the old red barn."]
    assert xlfast.score(given, wanted, lang="en").multi_bleu == pytest.approx(
        100 * (7 / 8 * 5 / 7 * 4 / 6 * 3 / 5) ** 0.25
    )
    assert xlfast.score(given, wanted, tokenised=True).multi_bleu == pytest.approx(
        100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25
    )
    no_4_gram = xlfast.score(["a b c x e"], ["a b c d e"])
    assert no_4_gram.multi_bleu == 0 < no_4_gram.bleu


def test_case_counts_unless_lowercased():
    given, wanted = ["a b c d E"], ["a b c d e"]
    folded = xlfast.score(given, wanted, lowercase=True)
    assert [folded.bleu, folded.chrf, folded.multi_bleu] == pytest.approx([100] * 3)
    assert xlfast.score(given, wanted).bleu < 70


@pytest.mark.parametrize("line", ["the lo@@ w old house", "the old house is lo@@", "▁the ▁lo w ▁house"])
def test_subwords_are_refused_unless_allowed(line):
    with pytest.raises(InputError, match="system 1, line 2: holds the subword marker"):
        xlfast.score(["@@ is a@@b", line], ["a", "b"])
    with pytest.raises(InputError, match="reference 1, line 1"):
        xlfast.score(["a"], [line])
    assert xlfast.score([line], [line], allow_subwords=True).multi_bleu == pytest.approx(100)


def test_tokenised_text_gets_a_warning():
    with pytest.warns(XlfastWarning, match="system 1: 30 lines end in"):
        xlfast.score(["a b ."] * 30, ["a b."] * 30)


def test_decomposed_accents_get_a_warning():
    with pytest.warns(XlfastWarning, match="system 1 has decomposed accents"):
        xlfast.score(["e\u0301te\u0301"], ["été"])


def test_empty_translations_score_zero():
    scores = xlfast.score(["", ""], ["a b", "c"])
    assert scores.bleu == scores.chrf == scores.multi_bleu == 0


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["a"], ["a", "b"]), {}, "system 1 has 1 lines, but reference 1 has 2"),
        (([], []), {}, "is empty"),
        ((["a"], [["a"]]), {}, "an argument of its own"),
        ((["a"],), {}, "at least one reference"),
        ((["a"], ["a"]), {"tokenize": "flores200"}, "unknown tokeniser"),
        ((["a"], ["a"]), {"resamples": 0}, "resamples must be"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(InputError, match=message):
        xlfast.score(*arguments, **options)


def test_the_command_reads_files_as_users_save_them(tmp_path, capsys):
    reference, first = saved(tmp_path / "test.en", REFERENCE), saved(tmp_path / "a.en", damaged(1, 0.3))
    windows = str(written(tmp_path / "b.en", "\ufeff" + "\r\n".join(damaged(1, 0.3))))
    assert run(program, "xlfast", ["score", first, windows, "--reference", reference, "--json"]) == 0
    systems = json.loads(capsys.readouterr().out)["systems"]
    assert systems[0]["bleu"] == systems[1]["bleu"] == pytest.approx(module.bleu(first, reference))
    assert "tok:moses-en" in systems[0]["signatures"]["multi_bleu"]

    assert run(program, "xlfast", ["score", first, reference, "-r", reference]) == 0
    assert "BLEU 100.00 (95% interval 100.00 to 100.00), gain +" in capsys.readouterr().out
