import numpy as np
import pytest

from corpora import written
from toy_translation import SOURCE, TARGET, WIDTH, vectors
from xlfast import InputError, nmt
from xlfast.nmt.runtime import opennmt


def test_opennmt_loads_the_exported_tables_through_the_config_lines(tmp_path):
    vocabularies = [
        written(
            tmp_path / f"{side} #1: é", "".join(f"{word}\t{99 - n}\n" for n, word in enumerate(["2020", *words[::-1]]))
        )
        for side, words in (("src", SOURCE), ("tgt", TARGET))
    ]
    counts = nmt.export(vectors(), vocabularies, tmp_path / "out")
    assert counts["source"] == counts["target"] == {"tokens": 41, "matched": 38}

    with opennmt():
        from onmt import opts
        from onmt.inputters import build_vocab
        from onmt.model_builder import build_base_model
        from onmt.modules.embeddings import prepare_pretrained_embeddings
        from onmt.utils.parse import ArgumentParser

        parser = ArgumentParser()
        opts.train_opts(parser)
        options = parser.parse_args(
            ["-config", str(tmp_path / "out/opennmt.yaml"), "-data", "{}", "-save_data", str(tmp_path / "run")]
        )
        ArgumentParser.update_model_opts(options)
        options.src_feats_vocab, options.data_task = None, "seq2seq"
        vocabs = build_vocab(options, {"src": [], "tgt": []})
        prepare_pretrained_embeddings(options, vocabs)
        model = build_base_model(options, vocabs, gpu=False)

    sides = zip(("source", "target"), ("src", "tgt"), (model.encoder, model.decoder), vectors(), strict=True)
    for side, name, part, given in sides:
        tokens, table = (tmp_path / f"out/{side}.tokens").read_text().split(), np.load(tmp_path / f"out/{side}.npy")
        assert tokens == vocabs[name].ids_to_tokens
        np.testing.assert_allclose(part.embeddings.word_lut.weight.detach(), table, atol=1e-5)
        assert table.shape == (45, WIDTH)
        assert table.all()
        for word, row in zip(given.words[:-1], given.vectors, strict=False):
            np.testing.assert_allclose(table[tokens.index(word)], row / np.linalg.norm(row), rtol=0.05)


def test_a_model_of_another_width_is_refused(tmp_path):
    vocabulary = written(tmp_path / "joint", f"{SOURCE[5]}\n{TARGET[5]}\n")
    with pytest.raises(InputError, match=f"{WIDTH} values, but the model is 512 wide"):
        nmt.export(vectors(), [vocabulary] * 2, tmp_path / "out", width=512)
    assert not (tmp_path / "out").exists()


def test_a_vocabulary_with_special_tokens_keeps_its_order_and_a_repeat_is_refused(tmp_path):
    tokens = ["<s>", "<pad>", TARGET[5], SOURCE[5], "<unk>"]
    vocabulary = written(tmp_path / "joint", "\n".join(tokens))
    nmt.export(vectors(), [vocabulary] * 2, tmp_path / "out")
    assert (tmp_path / "out/target.tokens").read_text().split() == tokens
    with pytest.raises(InputError, match="'<pad>' is listed twice"):
        nmt.export(vectors(), [written(vocabulary, "\n".join([*tokens, "<pad>"]))] * 2, tmp_path / "out")
