"""Tells a vector file's format by its content."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from xlfast.io.formats import fasttext, mapped, muse, safetensors, text, word2vec
from xlfast.io.formats.table import Table
from xlfast.io.inputs import StrPath, codec_name, input_name, map_file, open_input, peek

_SAMPLE_BYTES = 1 << 14
_SAFETENSORS = re.compile(rb'.{4}\0{4}\{"', re.DOTALL)


def _read(file: BinaryIO, name: str, encoding: str) -> Table:
    head, file = peek(file, _SAMPLE_BYTES)
    if head.startswith(mapped.MAGIC):
        return mapped.read(map_file(file), name)
    if head.startswith(fasttext.MAGIC):
        return fasttext.read(map_file(file), name)
    if head.startswith(muse.MAGICS):
        return muse.read(map_file(file), name)
    if _SAFETENSORS.match(head):
        return safetensors.read_file(Path(name))
    if word2vec.is_binary(head):
        return word2vec.read(file, name, encoding)
    return text.read(file, name, encoding)


@contextmanager
def open_table(path: StrPath, encoding: str) -> Iterator[Table]:
    name, encoding = input_name(path), codec_name(encoding)
    with ExitStack() as stack:
        if name.startswith(safetensors.HUB_PREFIX):
            table = safetensors.read_hub(name)
        elif path != "-" and Path(path).is_dir():
            table = safetensors.read_folder(Path(path))
        else:
            table = _read(stack.enter_context(open_input(path)), name, encoding)
        with closing(table.blocks):
            yield table
