import gzip
from collections import Counter

import fasttext
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from corpora import share_in_own_topic, topic_text, written
from xlfast import using
from xlfast.embedding.settings import training
from xlfast.embedding.words import embed, embed_joint
from xlfast.errors import InputError

QUICK = {"dim": 16, "epochs": 3, "sample": 0}


@pytest.fixture
def text(tmp_path):
    return written(tmp_path / "text", topic_text())


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "cbow"},
        {"model": "skipgram"},
        {"model": "svd", "dim": 6},
        {"model": "skipgram", "engine": "fasttext"},
        {"model": "cbow", "char_ngrams": (3, 4), "buckets": 1000},
    ],
    ids=str,
)
def test_words_of_one_topic_come_together(text, settings):
    table = embed(text, **QUICK | settings)
    counts = Counter(text.read_text().split())
    assert table.words == sorted(counts, key=lambda word: (-counts[word], word))
    assert share_in_own_topic(table) == 1


def test_thesis_preset_gives_what_fasttext_gives(text, monkeypatch):
    with using(threads=1):
        table = embed(text, preset="thesis", dim=8, buckets=500)
        reseeded = embed(text, preset="thesis", dim=8, buckets=500, seed=7)
    seed = training().seeded_for(table.words).seed % 2**31
    monkeypatch.setitem(fasttext.FastText.unsupervised_default, "seed", seed)
    model = fasttext.train_unsupervised(str(text), "skipgram", dim=8, bucket=500, thread=1, verbose=0)
    means = [np.mean([model.get_input_vector(row) for row in model.get_subwords(word)[1]], 0) for word in table.words]
    assert_allclose(table.vectors, means, atol=1e-6)
    assert not np.array_equal(table.vectors, reseeded.vectors)
    assert training("thesis").dim == 512


@pytest.mark.parametrize("settings", [{"model": "cbow"}, {"model": "svd"}], ids=str)
def test_saved_forms_of_a_text_give_the_same_vectors(text, tmp_path, settings):
    untidy = "\ufeff" + text.read_text().replace(" ", " \t").replace("\n", " \r\n").rstrip()
    with using(threads=1):
        expected = embed(text, **QUICK | settings)
        found = embed(written(tmp_path / "untidy", gzip.compress(untidy.encode())), **QUICK | settings)
    assert found.words == expected.words
    assert_array_equal(found.vectors, expected.vectors)


@pytest.mark.parametrize("engine", ["gensim", "fasttext"])
def test_unusual_tokens_are_trained_as_words(tmp_path, engine):
    odd = {"t0w0": "t0\xa0w", "t1w0": "__label__x"}
    text = topic_text()
    for word, other in odd.items():
        text = text.replace(word, other)
    table = embed(written(tmp_path / "text", text), engine=engine, **QUICK)
    table.words = [{other: word for word, other in odd.items()}.get(word, word) for word in table.words]
    assert len(table) == 60 and share_in_own_topic(table) == 1


def test_svd_matches_a_float64_factorisation(tmp_path):
    lines = [line.split() for line in topic_text(topics=12, lines=1500).splitlines()]
    with_rare_words = "".join(" ".join([line[0], f"rare{n}", *line[1:]]) + "\n" for n, line in enumerate(lines))
    table = embed(written(tmp_path / "text", with_rare_words), model="svd", dim=12, window=2)
    counts = np.zeros((len(table), len(table)))
    for line in lines:
        for distance in (1, 2):
            for a, b in zip(line, line[distance:], strict=False):
                counts[table.index[a], table.index[b]] += 1
    counts += counts.T
    contexts = counts.sum(0) ** 0.75
    information = np.log(np.maximum(counts / np.outer(counts.sum(1), contexts / contexts.sum()), 1))
    left, values, _ = np.linalg.svd(information)
    assert_allclose(table.vectors @ table.vectors.T, left[:, :12] * values[:12] @ left[:, :12].T, atol=1e-3)


def test_joint_model_is_split_by_each_texts_own_words(tmp_path):
    first = written(tmp_path / "a", topic_text(prefix="a").replace("a0w0", "taxi") + "b0w1 stray\n")
    second = written(tmp_path / "b", topic_text(1, prefix="b").replace("b0w0", "taxi") + "stray\n" * 4)
    left, right = embed_joint([first, second], **QUICK)
    assert set(left.words) & set(right.words) == {"taxi"}
    assert (len(left), len(right)) == (60, 60)
    assert_array_equal(left.vectors[left.index["taxi"]], right.vectors[right.index["taxi"]])


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "empty"),
        ("a b c\n", {}, "no word occurs 5 times"),
        ("a\n" * 5, {"model": "svd"}, "no two words"),
        ("a", {"dim": 0}, "dim must be"),
        ("a", {"size": 3}, "unknown training setting 'size'"),
        ("a", {"model": "svd", "char_ngrams": (3, 6)}, "character n-grams"),
    ],
)
def test_bad_requests_are_refused(tmp_path, content, settings, message):
    with pytest.raises(InputError, match=message):
        embed(written(tmp_path / "text", content), **settings)


@pytest.mark.parametrize("engine", ["gensim", "fasttext"])
def test_two_languages_do_not_start_from_the_same_rows(tmp_path, engine):
    texts = [written(tmp_path / prefix, topic_text(prefix=prefix)) for prefix in "ab"]
    left, right = (embed(text, engine=engine, dim=50, epochs=1, rate=1e-6).vectors for text in texts)
    assert abs(np.corrcoef(left.ravel(), right.ravel())[0, 1]) < 0.3
