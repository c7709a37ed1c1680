import pickle
import sys
import types

import numpy as np
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from vector_files import assert_same, random_table
from xlfast import FormatError
from xlfast.cli.main import program, run
from xlfast.io import Embeddings, FastTextModel, load, save, stream
from xlfast.io.formats.muse import encode_array


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("rows", "width"), [(3000, 100), (9, 2)])
def test_word2vec_agrees_with_gensim_both_ways(tmp_path, binary, rows, width):
    table = random_table(rows, width)
    save(table, tmp_path / "ours", format="binary" if binary else "text", numbers="exact")
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "ours", binary=binary)
    assert_same(Embeddings(theirs.index_to_key, theirs.vectors), table)
    theirs.save_word2vec_format(tmp_path / "theirs", binary=binary)
    assert_same(load(tmp_path / "theirs"), table)


def test_binary_nan_is_refused(file_of):
    with pytest.raises(FormatError, match="row 1: the vector of 'cat' holds NaN"):
        load(file_of(b"1 2\ncat " + np.float32([1, np.nan]).tobytes()))


@pytest.fixture(scope="module")
def fasttext_model(tmp_path_factory):
    model = FastText([["été", "слово", "cat", "a"]] * 5, vector_size=6, min_count=1, min_n=1, bucket=97, workers=1)
    path = tmp_path_factory.mktemp("fasttext") / "model"
    save_facebook_model(model, str(path))
    return path, model.wv


def test_fasttext_agrees_with_gensim_on_seen_and_unseen_words(fasttext_model):
    path, theirs = fasttext_model
    table, words = load(path), ["cats", "cat", "словарь", "शब्द"]
    assert table.words == theirs.index_to_key
    np.testing.assert_allclose(table.vectors, theirs.vectors, atol=1e-7)
    np.testing.assert_allclose(FastTextModel.load(path).embed(words).vectors, theirs[words], atol=1e-7)


@pytest.fixture
def muse_dictionary(monkeypatch):
    module = types.ModuleType("src.dictionary")
    module.Dictionary = type("Dictionary", (), {"__module__": "src.dictionary"})
    monkeypatch.setitem(sys.modules, "src", types.ModuleType("src"))
    monkeypatch.setitem(sys.modules, "src.dictionary", module)
    return module.Dictionary()


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16])
def test_pth_saved_by_torch(tmp_path, muse_dictionary, zipped, dtype):
    words, vectors = random_table().words, torch.arange(400).reshape(8, 50).to(dtype)[1:].T
    muse_dictionary.id2word = dict(enumerate(words))
    torch.save({"dico": muse_dictionary, "vectors": vectors}, tmp_path / "t", _use_new_zipfile_serialization=zipped)
    assert_same(load(tmp_path / "t"), Embeddings(words, vectors.numpy()))


def test_torch_loads_our_pth(tmp_path, muse_dictionary, file_of):
    table = random_table()
    save(table, tmp_path / "t.pth", language="fr")
    saved = torch.load(tmp_path / "t.pth", weights_only=False)
    assert vars(saved["dico"]) == {"id2word": dict(enumerate(table.words)), "word2id": table.index, "lang": "fr"}
    np.testing.assert_array_equal(saved["vectors"], table.vectors)
    np.testing.assert_array_equal(torch.load(file_of(encode_array(table.vectors)), weights_only=False), table.vectors)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_pth_calls_nothing(tmp_path, zipped):
    class Call:
        def __reduce__(self):
            return open, (str(tmp_path / "called"), "w")

    torch.save({"dico": Call()}, tmp_path / "t", pickle_module=pickle, _use_new_zipfile_serialization=zipped)
    with pytest.raises(FormatError, match="open', which is never loaded"):
        load(tmp_path / "t")
    assert not (tmp_path / "called").exists()


def test_changing_a_mapped_table_leaves_its_file_alone(tmp_path):
    table, path = random_table(3000, 100), tmp_path / "t.xlf"
    save(table, path)
    opened = load(path)
    opened.vectors[:] = 0
    assert not opened.vectors.flags.owndata
    assert_same(load(path), table)
    assert_same(next(stream(path)), table)
    assert_same(pickle.loads(pickle.dumps(load(path))), table)


def test_a_newer_mapped_table_is_refused(tmp_path, file_of):
    save(random_table(), tmp_path / "t.xlf")
    data = bytearray((tmp_path / "t.xlf").read_bytes())
    data[8] = 2
    with pytest.raises(FormatError, match="version 2"):
        load(file_of(data))


def convert(*arguments):
    return run(program, "xlfast", ["convert", *map(str, arguments)])


def test_convert(tmp_path):
    table = random_table()
    save(table, tmp_path / "a.bin")
    assert convert(tmp_path / "a.bin", tmp_path / "b.xlf") == 0
    assert convert(tmp_path / "b.xlf", tmp_path / "c.gz", "--exact", "--limit", 9) == 0
    assert_same(load(tmp_path / "c.gz"), table.head(9))
    assert convert(tmp_path / "absent", tmp_path / "d") == 2
    assert not (tmp_path / "d").exists()


def test_convert_picks_listed_words(tmp_path, file_of, fasttext_model, capsys):
    words = file_of(b"\xef\xbb\xbfcats\r\ncat\r\n\r\na")
    assert convert(fasttext_model[0], tmp_path / "all", "--words", words) == 0
    assert load(tmp_path / "all").words == ["cats", "cat", "a"]
    assert convert(file_of(b"a 1\nb 2\ncat 3\n", "plain"), tmp_path / "some", "--words", words) == 0
    assert (tmp_path / "some").read_bytes() == b"2 1\ncat 3\na 1\n"
    assert "1 of the 3 listed words are unknown, first 'cats'" in capsys.readouterr().err


def test_convert_keeps_its_input(tmp_path):
    path = tmp_path / "a.vec"
    path.write_text("a 1 0\nb 0 1\n")
    assert convert(path, path, "--limit", 1) == 2
    assert len(load(path)) == 2
