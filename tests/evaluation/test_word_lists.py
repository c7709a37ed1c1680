import numpy as np
import pytest

from corpora import written
from xlfast import Embeddings, common_p1, evaluate, evaluate_on_lists, save
from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.evaluation.word_lists import evaluate_any_model

A, B, C = np.eye(3)
PAIRS = [("a", "x"), ("b", "y"), ("ab", "xy"), ("ac", "xz"), ("unlisted", "x")]
LISTS = (["a", "b", "ab", "ac"], ["x", "y", "xy", "xz"])


@pytest.fixture
def pieces(tmp_path):
    """No code applies, so words split into letters. The source has no `c`, and `ab` is right only as a mean."""
    source = Embeddings(["a", "b", "a@@"], [A, B, C])
    target = Embeddings(["x", "y", "x@@", "z", "decoy@@"], [A, B, C, -A, B + C])
    return source, target, written(tmp_path / "codes", "q q 1\n")


def test_split_words_are_queries_and_candidates(pieces):
    source, target, codes = pieces
    scores = evaluate_on_lists(source, target, PAIRS, words=LISTS, codes=codes, retrieval="cosine")
    assert scores.correct == {"a": True, "b": True, "ab": True}
    assert (scores.test_words, scores.target_words, scores.coverage, scores.p1_all_words) == (4, 4, 0.75, 0.75)


def test_word_and_subword_models_share_the_test(pieces):
    source, target, codes = pieces
    by_pieces = evaluate_on_lists(source, target, PAIRS, words=LISTS, codes=codes, retrieval="cosine")
    whole = Embeddings(["a", "ab", "ac"], [A, A, C]), Embeddings(["x", "xy", "xz", "other"], [A + B / 9, B, C, A])
    by_words = evaluate_on_lists(*whole, PAIRS, words=LISTS, retrieval="cosine")
    assert by_words.test_words == by_pieces.test_words
    assert common_p1([by_pieces, by_words]) == (2, [1, 0.5])


def test_codes_need_lists(pieces):
    with pytest.raises(InputError, match="--words"):
        evaluate_any_model(*pieces[:2], PAIRS, codes=pieces[2])
    with pytest.warns(XlfastWarning, match="--codes"):
        evaluate_any_model(*pieces[:2], PAIRS)


def test_lists_are_read_from_word_vocabulary_and_vector_files(pieces, tmp_path):
    source, target, codes = pieces
    save(Embeddings(LISTS[1], np.ones((4, 2))), tmp_path / "vectors")
    expected = evaluate_on_lists(source, target, PAIRS, words=LISTS, codes=codes)
    for text in ("\ufeffa\r\nb\r\n\r\nab \r\nac", "a 9\nb 8\nab 7\nac 7\n"):
        files = (written(tmp_path / "words", text), tmp_path / "vectors")
        assert evaluate_on_lists(source, target, PAIRS, words=files, codes=codes) == expected
    with pytest.raises(FormatError, match="line 1"):
        evaluate_on_lists(source, target, PAIRS, words=(written(tmp_path / "words", "a corpus\n"), LISTS[1]))


def test_a_mapped_word_model_scores_as_in_evaluate():
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 10))
    source = Embeddings([f"w{n}" for n in range(300)], x)
    target = Embeddings([f"w{n}" if n % 3 else f"t{n}" for n in range(300)], x + random.normal(size=x.shape))
    pairs = [*zip(source.words, target.words, strict=True), ("unknown", "t0")]
    plain = evaluate(source, target, pairs).as_dict()
    assert evaluate_any_model(source, target, pairs).as_dict() == plain
    listed = evaluate_on_lists(source, target, pairs).as_dict()
    # The lists follow an answer only to rank 10.
    assert 0 <= plain["mrr"] - listed["mrr"] <= (1 - plain["p10"]) / 11
    assert all(listed[name] == value for name, value in plain.items() if not name.startswith("mrr"))


def test_a_joint_model_gets_nothing_for_finding_the_query_itself():
    shared, own = [f"s{n}" for n in range(200)], [f"t{n}" for n in range(200)]
    joint = Embeddings(shared + own, np.random.default_rng(0).normal(size=(400, 20)))
    pairs = [*zip(shared[:150], shared, strict=False), *zip(shared, own, strict=True)]
    scores = evaluate_any_model(joint.head(200), joint, pairs)
    assert scores.joint and scores.copy_baseline == 0.75 and scores.p1 < 0.03
    assert evaluate_any_model(joint, joint, pairs, words=(shared, shared + own)) == scores
    with pytest.raises(InputError, match="--words"):
        evaluate_any_model(joint, joint, pairs)


def test_a_joint_model_is_not_blocked_by_the_query_itself():
    joint = Embeddings(["chat", "cat", "dog"], [A, A + B / 9, B])
    assert evaluate_any_model(joint.head(1), joint, [("chat", "cat")]).p1 == 1
