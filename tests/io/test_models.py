import json
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from xlfast import FormatError, XlfastError
from xlfast.io import load


def write_model(folder, tokens, *, tensor="wte.weight", dtype=torch.float32, file="model.safetensors"):
    """Each row holds its own number."""
    table = torch.arange(len(tokens) + 2)[:, None].repeat(1, 3).to(dtype)
    save_file({tensor: table, "wpe.weight": torch.ones(99, 3)}, folder / file)
    vocabulary = [[token, 0] for token in tokens] if "shared" in tensor else {t: i for i, t in enumerate(tokens)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))


def rows_of(path):
    table = load(path)
    return list(zip(table.words, table.vectors[:, 0].tolist(), strict=True))


@pytest.mark.parametrize(
    ("tensor", "tokens", "expected"),
    [
        (
            "bert.embeddings.word_embeddings.weight",
            ["[PAD]", "[unused0]", "я", ",", "the", "##s", "cat"],
            {",": 3, "the": 4, "cat": 6, "я": 2, "##s": 5, "[PAD]": 0, "[unused0]": 1},
        ),
        (
            "transformer.wte.weight",
            [",", "Ã", "Ċ", "Ġthe", "the", "ĠÃ©tÃ©", "<|endoftext|>"],
            {",": 0, "the": 3, "été": 5, "##<0xC3>": 1, "##<0x0A>": 2, "##the": 4, "<|endoftext|>": 6},
        ),
        (
            "shared.weight",
            ["<pad>", "▁", "s", "▁the", "(", "▁(", "▁слово"],
            {"the": 3, "(": 5, "слово": 6, "##<0x20>": 1, "##s": 2, "##(": 4, "<pad>": 0},
        ),
    ],
)
def test_whole_words_come_first_without_markers(tmp_path, tensor, tokens, expected):
    write_model(tmp_path, tokens, tensor=tensor)
    assert rows_of(tmp_path) == rows_of(tmp_path / "model.safetensors") == list(expected.items())


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_shards_other_precisions_and_a_plain_vocabulary(tmp_path, dtype):
    write_model(tmp_path, "abc", dtype=dtype, file="part2")
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"wte.weight": "part2"}}))
    (tmp_path / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_bytes(b"x\r\ny\r\nz\r\n")
    assert rows_of(tmp_path) == [("x", 0), ("y", 1), ("z", 2)]


def test_refusals(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(FormatError, match=r"model\.safetensors; no other weights are read"):
        load(tmp_path)
    write_model(tmp_path, "ab", tensor="other")
    with pytest.raises(FormatError, match="no input-embedding table"):
        load(tmp_path)
    write_model(tmp_path, "ab")
    (tmp_path / "tokenizer.json").write_text('{"model": {"vocab": {"a": 50}}}')
    with pytest.raises(FormatError, match="do not fit"):
        load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes((tmp_path / "model.safetensors").read_bytes()[:200])
    with pytest.raises(FormatError, match="truncated"):
        load(tmp_path)


def test_the_hub_is_asked_only_for_safetensors_and_tokens(tmp_path, monkeypatch):
    write_model(tmp_path, "ab")
    asked = []

    def download(name, file):
        asked.append((name, file))
        return tmp_path / file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    np.testing.assert_array_equal(load("hf:some/model").vectors[:, 0], [0, 1])
    assert asked == [("some/model", "model.safetensors"), ("some/model", "tokenizer.json")]
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(XlfastError, match=r"pip install \S\.\[hub\]"):
        load("hf:some/model")
