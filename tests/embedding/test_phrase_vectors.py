import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corpora import share_in_own_topic, topic_text, written
from xlfast import Embeddings, using
from xlfast._subwords import train_phrase_skipgram
from xlfast.embedding.phrase2vec import PhraseMatcher
from xlfast.embedding.phrases import average_phrases, embed_phrases
from xlfast.errors import XlfastWarning

PHRASES = [f"t{topic}w1 t{topic}w2" for topic in range(6)] + ["t0w3 t0w4 t0w5"]


def test_phrases_land_in_their_topic_and_leave_the_words_as_they_were(tmp_path):
    text = written(tmp_path / "text", topic_text())
    with using(threads=1):
        with pytest.warns(XlfastWarning, match="2 of 9 phrases"):
            table = embed_phrases(text, ["t0w1 t1w1", *PHRASES, "t0w1 unknown", PHRASES[0]], dim=20)
        words = embed_phrases(text, [], dim=20)
    assert table.words == words.words + [phrase.replace(" ", "&#32;") for phrase in PHRASES]
    assert share_in_own_topic(table) == 1
    assert_array_equal(table.vectors[: len(words)], words.vectors)


def test_matching_finds_overlapping_phrases_within_lines():
    rows = PhraseMatcher(["a", "b", "c"], [["a", "b", "c"], ["b", "c"], ["c", "a"]]).rows(b"a b c\na ? b c a\n")
    assert np.maximum(rows, -1).tolist() == [
        [0, 1, 2, -1, 0, -1, 1, 2, 0, -1],
        [-1, 4, -1, -1, -1, -1, 4, 5, -1, -1],
        [3, -1, -1, -1, -1, -1, -1, -1, -1, -1],
    ]


@pytest.mark.parametrize("dim", [3, 61])
def test_updates_match_a_float64_reference(dim):
    random = np.random.default_rng(0)
    inputs, outputs = (random.normal(0, 0.3, (rows, dim)).astype(np.float32) for rows in (7, 5))
    x, y = inputs.astype(np.float64), outputs.astype(np.float64)
    # Rows 0 to 3 are a b c d, row 4 is the only negative, and rows 5 and 6 are `a b` and `b c d`.
    for word, predictor in [(0, 6), (0, 1), (1, 0), (1, 2), (2, 5), (2, 1), (2, 3), (3, 2)]:
        targets, before = [word, *[4] * 6], x[predictor].copy()
        gradients = 0.1 * (np.eye(7)[0] - 1 / (1 + np.exp(-y[targets] @ before)))
        for target, gradient in zip(targets, gradients, strict=True):
            x[predictor] += gradient * y[target]
            y[target] += gradient * before * (predictor < 5)
    rows = PhraseMatcher(list("abcde"), [list("ab"), list("bcd")]).rows(b"a b c d\nb\n")
    sampling = {"keep": np.ones(5, np.float32), "noise": np.array([4], np.int32), "window": 1, "negatives": 6}
    train_phrase_skipgram(inputs, outputs, rows, first_rate=0.1, last_rate=0.1, seed=0, **sampling)
    assert_allclose(inputs, x, atol=1e-5)
    assert_allclose(outputs, y, atol=1e-5)


def test_averaging_sums_unit_vectors(tmp_path):
    inventory = written(tmp_path / "phrases", "\ufeffa  b\r\n\r\nb z\r\na\r\n")
    with pytest.warns(XlfastWarning, match="'b z'"):
        table = average_phrases(Embeddings(["a", "b"], [[5, 0], [0, 1]]), inventory)
    assert table.words == ["a", "b", "a&#32;b"]
    assert_allclose(table.vectors, [[1, 0], [0, 1], [0.5**0.5, 0.5**0.5]], atol=1e-6)


def test_real_text_with_no_subsampling_stays_stable(real_data):
    table = embed_phrases(real_data / "europarl" / "dev.en", ["of the"], epochs=3)
    assert np.linalg.norm(table.vectors, axis=1).max() < 10
