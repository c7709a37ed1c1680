"""MUSE's .pth tables, read and written without PyTorch.

The file is a pickle, which could name any function to call. Here each allowed name stands for a record of its
arguments, and any other name is refused, so nothing is imported and none of the file's code runs.
"""

import io
import mmap
import pickle
import struct
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlfast.errors import FormatError
from xlfast.io.formats.table import Table, quoted, table_of

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_ZIP = b"PK\x03\x04"
MAGICS = (_ZIP, pickle.dumps(_MAGIC_NUMBER, 2))

_STORAGE_TYPES = {"FloatStorage": "<f4", "DoubleStorage": "<f8", "HalfStorage": "<f2"}
_RECORDED = {
    ("src.dictionary", "Dictionary"),
    ("torch._utils", "_rebuild_tensor"),
    ("torch._utils", "_rebuild_tensor_v2"),
    ("collections", "OrderedDict"),
}
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip member: the lengths of its name and extra field


class _Record:
    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments


@dataclass(frozen=True, slots=True)
class _Storage:
    key: str
    dtype: np.dtype[Any]


# The unpickler written in C would allocate whatever memo size a file asks for.
class _Unpickler(pickle._Unpickler):
    # So would this instruction, which no table holds.
    dispatch = {code: load for code, load in pickle._Unpickler.dispatch.items() if code != pickle.BYTEARRAY8[0]}  # noqa: RUF012

    def __init__(self, file: Any) -> None:
        super().__init__(file, encoding="utf-8", errors="surrogateescape")
        self.storages: dict[str, _Storage] = {}

    def find_class(self, module: str, name: str) -> Any:
        if module in ("torch", "torch.cuda") and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        if (module, name) in _RECORDED:
            return type(name, (_Record,), {})  # A class of its own, since a pickle may set attributes on it.
        raise pickle.UnpicklingError(f"it names {quoted(f'{module}.{name}')}, which is never loaded")

    def get_extension(self, code: int) -> None:
        raise pickle.UnpicklingError("it names an extension, which is never loaded")

    def persistent_load(self, pid: Any) -> _Storage:
        return self.storages.setdefault(pid[2], _Storage(pid[2], np.dtype(pid[1])))


Contents = tuple[Any, Callable[[_Storage], memoryview]]


def _open_zip(data: mmap.mmap) -> Contents:
    members = {info.filename.partition("/")[2]: info for info in zipfile.ZipFile(data).infolist()}  # type: ignore[call-overload]
    if "data.pkl" not in members:
        raise ValueError("it is some other zip archive, so unpack it first")

    def stored(name: str) -> memoryview:
        member = members[name]
        if member.compress_type != zipfile.ZIP_STORED:
            raise ValueError("its members are compressed")
        lengths = _LOCAL_HEADER.unpack_from(data, member.header_offset)
        start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
        return memoryview(data)[start : start + member.file_size]

    return _Unpickler(io.BytesIO(stored("data.pkl"))).load(), lambda storage: stored(f"data/{storage.key}")


def _open_sequence(data: mmap.mmap) -> Contents:
    """The container before PyTorch 1.6: three small pickles, the object, its storages' keys, and their bytes."""
    for _ in range(3):
        _Unpickler(data).load()
    unpickler = _Unpickler(data)
    saved, stored = unpickler.load(), {}
    keys = _Unpickler(data).load()
    rest = memoryview(data)[data.tell() :]
    for key in keys:
        end = 8 + int.from_bytes(rest[:8], "little") * unpickler.storages[key].dtype.itemsize
        stored[key], rest = rest[8:end], rest[end:]
    return saved, lambda storage: stored[storage.key]


def _words_and_vectors(data: mmap.mmap) -> tuple[list[str], NDArray[Any]]:
    saved, bytes_of = _open_zip(data) if data[: len(_ZIP)] == _ZIP else _open_sequence(data)
    if not isinstance(saved, dict) or not {"dico", "vectors"} <= saved.keys():
        raise ValueError("it holds no 'dico' and 'vectors'")
    storage, offset, shape, strides = saved["vectors"].arguments[:4]
    stored = bytes_of(storage)
    values = np.frombuffer(stored, storage.dtype, len(stored) // storage.dtype.itemsize)
    if storage.dtype.kind != "f" or len(shape) != 2 or not 0 < shape[0] * shape[1] <= len(values):
        raise ValueError("its vectors are truncated, or no matrix of floats")
    size = values.itemsize
    vectors = np.ndarray(shape, values.dtype, values, offset * size, [stride * size for stride in strides])
    by_row = saved["dico"].id2word
    if len(by_row) != len(vectors) or not all(isinstance(word, str) for word in by_row.values()):
        raise ValueError(f"its {len(vectors)} vectors do not have a word each")
    return [by_row[row] for row in range(len(vectors))], vectors


def read(data: mmap.mmap, name: str) -> Table:
    try:
        words, vectors = _words_and_vectors(data)
    except Exception as error:  # A damaged pickle can raise nearly anything.
        cause = str(error) if type(error) in (ValueError, pickle.UnpicklingError) else "it is truncated or damaged"
        raise FormatError(f"{name}: not a MUSE .pth table: {cause}") from None
    return table_of(words, lambda part: vectors[part], vectors.shape[1], name)


def _pushed(*values: object) -> bytes:
    """Return the pickle instructions that push plain values."""
    return b"".join(pickle.dumps(value, 2)[2:-1] for value in values)


def _named(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def _tuple(*items: bytes) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.TUPLE


def _container(instructions: bytes, keys: list[str]) -> bytes:
    """Return the older container up to its storages' bytes. Every PyTorch reads it."""
    system = {"protocol_version": 1001, "little_endian": True, "type_sizes": {"short": 2, "int": 4, "long": 4}}
    preamble = b"".join(pickle.dumps(value, 2) for value in (_MAGIC_NUMBER, 1001, system))
    return preamble + pickle.PROTO + b"\x02" + instructions + pickle.STOP + pickle.dumps(keys, 2)


def header(words: list[str], width: int, language: str) -> bytes:
    """Return all that comes before the float32 rows."""
    size = len(words) * width
    state = {"id2word": dict(enumerate(words)), "word2id": {word: row for row, word in enumerate(words)}}
    dictionary = _named("src.dictionary", "Dictionary") + _tuple() + pickle.NEWOBJ
    dictionary += _pushed(state | {"lang": language}) + pickle.BUILD
    storage = _tuple(_pushed("storage"), _named("torch", "FloatStorage"), _pushed("0", "cpu", size, None))
    hooks = _named("collections", "OrderedDict") + _tuple() + pickle.REDUCE
    arguments = _tuple(storage + pickle.BINPERSID, _pushed(0, (len(words), width), (width, 1), False), hooks)
    tensor = _named("torch._utils", "_rebuild_tensor_v2") + arguments + pickle.REDUCE
    items = _pushed("dico") + dictionary + _pushed("vectors") + tensor
    return _container(pickle.EMPTY_DICT + pickle.MARK + items + pickle.SETITEMS, ["0"]) + struct.pack("<q", size)


def encode_array(array: NDArray[Any]) -> bytes:
    """Return a file that `torch.load` reads as this NumPy array, as MUSE's best_mapping.pth is."""
    return _container(_pushed(array), [])
