import numpy as np
from gensim.models import KeyedVectors
from numpy.testing import assert_allclose, assert_array_equal

import xlfast
from xlfast.synthetic import make_pair


def keyed(table):
    vectors = KeyedVectors(table.width)
    vectors.add_vectors(table.words, table.vectors)
    return vectors


def test_keyed_vectors_go_in_and_come_out(tmp_path):
    pair = make_pair(300, 12, noise=0.02)
    source, target = keyed(pair.source), keyed(pair.target)
    options = {"method": "procrustes", "dictionary": pair.dictionary(0, 100)}
    alignment = xlfast.align(source, target, **options)
    assert_array_equal(source.vectors, pair.source.vectors)
    assert_array_equal(alignment.source.vectors, xlfast.align(pair.source, pair.target, **options).source.vectors)

    mapped, mapped_target = alignment.apply(source), alignment.target.to_gensim()
    word, translation = pair.dictionary()[200]
    assert mapped_target.similar_by_vector(mapped[word], topn=1)[0][0] == translation
    test = pair.dictionary(100)
    assert xlfast.evaluate(mapped, mapped_target, test) == xlfast.evaluate(alignment.source, alignment.target, test)
    xlfast.save(mapped, tmp_path / "mapped.vec")
    assert_allclose(xlfast.load(tmp_path / "mapped.vec").vectors, mapped.vectors, atol=1e-5)


def test_conversions_share_the_vectors_and_gensim_can_carry_on(tmp_path):
    table = xlfast.Embeddings(["a", "b"], np.eye(2))
    vectors = table.to_gensim()
    assert np.shares_memory(xlfast.Embeddings.from_gensim(vectors).vectors, table.vectors)
    vectors.add_vectors(["c"], np.ones((1, 2), np.float32))
    vectors.save_word2vec_format(tmp_path / "out.vec")
    assert (xlfast.load(tmp_path / "out.vec").words, table.words) == (["a", "b", "c"], ["a", "b"])


def test_repeated_words_number_keys_and_unfilled_rows():
    vectors = xlfast.Embeddings(["a", "a", "b"], np.eye(3)).to_gensim()
    assert (vectors.index_to_key, vectors.vectors.argmax(axis=1).tolist()) == (["a", "b"], [0, 2])
    roomy = KeyedVectors(2, count=5)
    roomy.add_vector(7, np.ones(2))
    assert xlfast.Embeddings.from_gensim(roomy).words == ["7"]
    roomy["late"] = np.full(2, 3, np.float32)  # gensim puts it after the unfilled rows.
    table = xlfast.Embeddings.from_gensim(roomy)
    assert (table.words, table.vectors.tolist()) == (["7", "late"], [[1, 1], [3, 3]])
