"""Similarity, analogies, sentence retrieval and classifier transfer."""

import json

import numpy as np
import pytest
from scipy import stats

import xlfast
from word_tables import SOURCE, TARGET, reference_scores, spelled_pair
from xlfast.cli.main import program, run
from xlfast.evaluation import analogies, classifier_transfer, sentence_retrieval, word_similarity
from xlfast.evaluation.bags import bags_of, sentence_vectors
from xlfast.evaluation.similarity import read_rated_pairs


def test_similarity_matches_scipy_across_languages():
    source, target, pairs = spelled_pair(100)
    ratings = np.random.default_rng(0).integers(5, size=100)
    rated = [(a.upper(), b, rating) for (a, b), rating in zip(pairs, ratings, strict=True)] + [("?", "?", 9)]
    table = reference_scores(source, target, "cosine")
    cosines = [table[source.index[a], target.index[b]] for a, b in pairs]
    scores = word_similarity(source, rated, target)
    assert scores.spearman == pytest.approx(stats.spearmanr(cosines, ratings)[0])
    assert scores.pearson == pytest.approx(stats.pearsonr(cosines, ratings)[0], abs=1e-6)
    assert scores.coverage == 100 / 101
    backed = word_similarity(source, rated, target, backoff=0.5)
    assert backed.spearman == pytest.approx(stats.spearmanr([*cosines, 0.5], [*ratings, 9])[0])
    assert word_similarity(source, rated, target, case="exact").as_dict()["spearman"] is None


def test_rated_pairs_as_people_save_them(tmp_path):
    path = tmp_path / "pairs"
    path.write_bytes(b"\xef\xbb\xbf# A set\r\nWord 1\tWord 2\tMean\r\n\r\nice cream\tcone\t7.5\r\n# a  1\r\n")
    assert read_rated_pairs(path) == [("ice cream", "cone", 7.5), ("#", "a", 1)]
    for data, message in [
        ("a b 7,5", "line 1: the rating '7,5'"),
        ("a b 1\na b", "line 2: .*2 fields"),
        ("a b n/a\na c 1", "line 1: the rating"),
        ("", "no rated"),
    ]:
        path.write_text(data)
        with pytest.raises(xlfast.FormatError, match=message):
            read_rated_pairs(path)


def test_analogies_match_float64():
    table = spelled_pair(200, width=6)[0]
    unit = table.vectors / np.linalg.norm(table.vectors.astype(np.float64), axis=1, keepdims=True)
    questions = {"capitals": [], "gram1": [], "unknown": [["?"] * 4]}
    for number, (a, b, c) in enumerate(np.random.default_rng(0).integers(200, size=(90, 3))):
        scores = unit @ (unit[b] - unit[a] + unit[c])
        scores[[a, b, c]] = -np.inf
        wrong = number % 3 == 0
        answer = np.argsort(-scores)[int(wrong)]
        questions["gram1" if wrong or number < 15 else "capitals"].append(
            [table.words[row] for row in (a, b, c, answer)]
        )
    scores = analogies(table, questions)
    assert (scores.semantic.accuracy, scores.syntactic.accuracy, scores.total.coverage) == (1, 10 / 40, 90 / 91)
    assert scores.as_dict()["categories"]["unknown"]["accuracy"] is None
    assert analogies(table, {"unknown": [["?"] * 4]}).total.covered == 0


def test_raw_text_finds_its_words():
    table = xlfast.Embeddings(["l'", "été", "u.s.", "किताब", ",", "Paris"], np.eye(6))
    bags = bags_of(["L’e\u0301té, e\u0301té", "(किताब।)", "U.S. Paris", "unknown"], table)
    assert [set(rows) for rows in np.split(bags.rows, bags.sizes.cumsum()[:-1])] == [{0, 1, 4}, {3}, {2, 5}, set()]


def test_sentence_vectors_weigh_distinct_words_by_idf():
    expected = np.log(4 / 3.5) * SOURCE.vectors[0] + np.log(4 / 1.5) * SOURCE.vectors[1]
    np.testing.assert_allclose(
        sentence_vectors(["a b b", "a", "a c"], SOURCE)[0], expected / np.linalg.norm(expected), atol=1e-6
    )


def test_repeated_blank_and_unknown_sentences():
    left, right = ["a", "a", "b", "", "c", "zzz"], ["A", "A", "B", "C", "C", "A ."]
    scores = sentence_retrieval(SOURCE, TARGET, left, right, retrieval="cosine")
    assert (scores.source_to_target.p1, scores.source_to_target.p10, scores.sentences) == (3 / 4, 3 / 4, 5)
    with pytest.raises(xlfast.InputError, match=r"6 lines .* has 5"):
        sentence_retrieval(SOURCE, TARGET, left, right[1:])


def topical_text(table, words, seed):
    """Each of four topics draws its words from one region of the space."""
    rng = np.random.default_rng(seed)
    regions = np.argsort(-table.vectors[:, :4], axis=0)[:80].T
    labels = rng.integers(4, size=150)
    return [" ".join(words[row] for row in rng.choice(regions[label], 8)) for label in labels], [
        f"t{n}" for n in labels
    ]


def test_a_classifier_transfers_only_through_the_alignment():
    source, target, pairs = spelled_pair(noise=0.3)
    train, test = topical_text(source, source.words, 0), topical_text(source, [b for _, b in pairs], 1)
    unmapped = xlfast.Embeddings(target.words, np.pad(target.vectors[:, ::-1], [(0, 0), (0, 3)]))
    for control in (None, (source, unmapped)):
        scores = classifier_transfer(source, target, train, test, unmapped=control)
        assert min(scores.accuracy, scores.training_language) > 0.9
        assert max(scores.control, scores.majority) < 0.5
    with pytest.raises(xlfast.InputError, match="among the training labels"):
        classifier_transfer(source, target, train, (test[0], ["other"] * 150))


@pytest.mark.parametrize(
    ("arguments", "key", "value"),
    [
        ("similarity s t --pairs rated", "spearman", 1),
        ("analogy t --questions questions", "interval", [None, None]),
        ("sentences s t --text left right", "sentences", 3),
        ("transfer s t --train left labels --test right labels --unmapped s t", "control_kind", "unmapped"),
        ("s t -d pairs --retrieval inverted-softmax --temperature 0.1", "temperature", 0.1),
    ],
)
def test_commands(tmp_path, monkeypatch, capsys, arguments, key, value):
    monkeypatch.chdir(tmp_path)
    xlfast.save(SOURCE, "s")
    xlfast.save(TARGET, "t")
    files = {"rated": "a A 3\na C 2\na B 1", "questions": ": x\nA B C D", "left": "a\nb\nc", "right": "A\nB\nC"}
    for name, text in (files | {"labels": "x\ny\ny", "pairs": "a A"}).items():
        (tmp_path / name).write_text(text)
    assert run(program, "xlfast", ["evaluate", *arguments.split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[key] == value
    assert run(program, "xlfast", ["evaluate", *arguments.split()]) == 0
    assert "%" in capsys.readouterr().out
