"""A public model's input-embedding table, from safetensors only: other weight files are pickles."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError, InputError, MissingExtraError, XlfastError
from xlfast.io.formats.table import Table, table_of
from xlfast.io.formats.tokens import plain_words
from xlfast.io.inputs import map_file, read_json, read_lines

HUB_PREFIX = "hf:"

_WEIGHTS = "model.safetensors"
_MAX_HEADER = 100_000_000  # the format's own limit
_TABLE_NAME = re.compile(
    r"(.*\.)?(word_embeddings|wte|shared|embed_tokens|embed_in|tok_embeddings|token_embedding|tokens_embed)\.weight"
)
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}

Finder = Callable[[str], Path | None]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        yield
    except XlfastError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise FormatError(f"{path}: the file is truncated or damaged") from None


def _table_name(tensors: Iterable[str], path: Path) -> str:
    if not (names := sorted(filter(_TABLE_NAME.fullmatch, tensors), key=lambda name: ("decoder" in name, len(name)))):
        raise FormatError(
            f"{path}: no input-embedding table, such as word_embeddings.weight, wte.weight or shared.weight"
        )
    return names[0]


def _matrix(path: Path) -> NDArray[Any]:
    with path.open("rb") as file, _parsing(path):
        data = map_file(file)
        size = int.from_bytes(data[:8], "little")
        tensors = json.loads(data[8 : 8 + size] if size <= _MAX_HEADER else b"")
        tensor = tensors[_table_name(tensors, path)]
        if tensor["dtype"] not in _DTYPES:
            raise FormatError(f"{path}: the table holds {tensor['dtype']!r}, not one of {', '.join(_DTYPES)}")
        (start, end), (rows, width) = tensor["data_offsets"], tensor["shape"]
        return np.frombuffer(memoryview(data)[8 + size :][start:end], _DTYPES[tensor["dtype"]]).reshape(rows, width)


def _weights(find: Finder, name: str) -> Path:
    if path := find(_WEIGHTS):
        return path
    if index := find(f"{_WEIGHTS}.index.json"):
        with _parsing(index):
            shards = read_json(index)["weight_map"]
            if path := find(Path(shards[_table_name(shards, index)]).name):
                return path
    raise FormatError(f"{name}: not a vector file, nor a model with {_WEIGHTS}; no other weights are read")


def _words(find: Finder, name: str) -> dict[str, int]:
    if path := find("tokenizer.json"):
        with _parsing(path):
            tokeniser = read_json(path)
            model, added = tokeniser["model"], tokeniser.get("added_tokens") or []
            rows = model["vocab"]
            if isinstance(rows, list):
                rows = {token: row for row, (token, _) in enumerate(rows)}
            rows |= {token["content"]: token["id"] for token in added}
            return plain_words(rows, {token["content"] for token in added}, model)
    if path := find("vocab.txt"):
        return plain_words({token: number - 1 for number, token in read_lines(path)}, set(), {})
    if path := find("vocab.json"):
        with _parsing(path):
            return plain_words(read_json(path), set(), {})
    raise FormatError(f"{name}: the model has no tokenizer.json, vocab.txt or vocab.json to name its rows")


def _read(find: Finder, weights: Path, name: str) -> Table:
    matrix, words = _matrix(weights), _words(find, name)
    rows = np.array(list(words.values()))
    if rows.dtype.kind != "i" or rows.ndim != 1 or rows.min() < 0 or rows.max() >= len(matrix):
        raise FormatError(f"{name}: the {len(words)} tokens do not fit the table's {len(matrix)} rows")

    def vectors(part: slice) -> NDArray[Any]:
        values: NDArray[Any] = matrix[rows[part]]
        # bfloat16 is the upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32) if values.dtype == np.uint16 else values

    return table_of(list(words), vectors, matrix.shape[1], name)


def _in_folder(folder: Path) -> Finder:
    return lambda file: folder / file if (folder / file).is_file() else None


def read_file(path: Path) -> Table:
    return _read(_in_folder(path.parent), path, str(path))


def read_folder(folder: Path) -> Table:
    return _read(_in_folder(folder), _weights(_in_folder(folder), str(folder)), str(folder))


def read_hub(name: str) -> Table:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise MissingExtraError(f'{name}: downloading a model needs: pip install ".[hub]"') from None

    def download(file: str) -> Path | None:
        try:
            return Path(hf_hub_download(name.removeprefix(HUB_PREFIX), file))
        except errors.RemoteEntryNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: cannot download {file}: {str(error).strip().splitlines()[0]}") from None

    return _read(download, _weights(download, name), name)
