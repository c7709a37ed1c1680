import json

import numpy as np
import pytest
from scipy.stats import binomtest

import xlfast
from word_tables import SOURCE, TARGET, reference_scores, spelled_pair
from xlfast.cli.main import program, run


@pytest.mark.parametrize(("retrieval", "neighbourhood"), [("csls", 10), ("csls", 2), ("cosine", 10)])
def test_scores_match_float64(retrieval, neighbourhood):
    source, target, pairs = spelled_pair(noise=1.5)
    test = pairs[::3]
    ranked = np.argsort(-reference_scores(source, target, retrieval, neighbourhood), axis=1)
    ranks = np.array([ranked[source.index[a]].tolist().index(target.index[b]) for a, b in test])
    scores = xlfast.evaluate(source, target, test, retrieval=retrieval, neighbourhood=neighbourhood)
    assert [scores.p1, scores.p5, scores.p10] == pytest.approx([np.mean(ranks < k) for k in (1, 5, 10)])
    assert scores.mrr == pytest.approx(np.mean(1 / (ranks + 1)), abs=1e-6)
    assert scores.p1_interval == pytest.approx(
        binomtest(int(np.sum(ranks == 0)), len(ranks)).proportion_ci(method="wilson")
    )
    assert 0 < scores.p1 < scores.p5 < scores.p10 < 1


def test_several_translations_and_unknown_words():
    source = xlfast.Embeddings(["a", "b"], [[1, 0], [0, 1]])
    target = xlfast.Embeddings(["A", "A2", "B", "C"], [[0.8, -0.6], [1, 0], [-0.6, 0.8], [0, 1]])
    scores = xlfast.evaluate(source, target, [("a", "A"), ("a", "A2"), ("b", "B"), ("z", "Z")], retrieval="cosine")
    assert (scores.p1, scores.p5, scores.coverage, scores.p1_all_words) == (1 / 2, 1, 2 / 3, 1 / 3)


def test_a_word_whose_translations_are_unknown_is_not_covered():
    assert xlfast.evaluate(SOURCE, TARGET, [("a", "A"), ("b", "Z")]).coverage == 1 / 2


def test_a_repeated_target_word_is_judged_by_spelling():
    target = xlfast.Embeddings(["A", "B", "A"], [[1, 0], [-1, 0], [0, 1]])
    assert xlfast.evaluate(SOURCE, target, [("a", "A")], retrieval="cosine").p1 == 1


def test_limit_cuts_both_vocabularies():
    scores = xlfast.evaluate(SOURCE, TARGET, [("a", "A"), ("c", "C")], limit=2)
    assert (scores.coverage, scores.source_words, scores.target_words) == (1 / 2, 2, 2)


def test_tables_of_different_widths_are_refused():
    with pytest.raises(xlfast.InputError, match=r"2 values.*3"):
        xlfast.evaluate(SOURCE, xlfast.Embeddings(["A"], [[1, 2, 3]]), [("a", "A")])


@pytest.fixture
def files(tmp_path):
    xlfast.save(SOURCE, tmp_path / "s.vec")
    xlfast.save(TARGET, tmp_path / "t.vec")
    (tmp_path / "test.txt").write_text("a A\nb C\nz Z\n")
    return [str(tmp_path / "s.vec"), str(tmp_path / "t.vec"), "--dictionary", str(tmp_path / "test.txt")]


def test_command_prints_fractions_as_json(files, capsys):
    assert run(program, "xlfast", ["evaluate", *files, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert [result[key] for key in ("p1", "p5", "p10", "coverage", "retrieval")] == [1 / 2, 1, 1, 2 / 3, "csls"]


def test_command_names_the_rule_and_the_vocabularies(files, capsys):
    assert run(program, "xlfast", ["evaluate", *files, "--retrieval", "hybrid"]) == 0
    printed = capsys.readouterr().out
    assert all(part in printed for part in ("P@1 50.00%", "66.67%", "33.33%", "hybrid among 3 source"))


@pytest.mark.parametrize(("option", "named"), [("--dictionary", "absent.txt"), ("--retrieval", "psychic")])
def test_bad_arguments_are_found_before_the_vectors_are_read(files, capsys, option, named):
    assert run(program, "xlfast", ["evaluate", "no.vec", "no.vec", *files[2:], option, named]) == 2
    assert named in capsys.readouterr().err
