"""Seeded mutation fuzzing of every reader. XLFAST_FUZZ_ROUNDS makes it longer."""

import io
import os
import random
import re
import struct
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest

from samples import READERS
from xlfast import FormatError, XlfastError, using
from xlfast.smt.mapped import MappedFormat

pytestmark = pytest.mark.filterwarnings("ignore")

ROUNDS = int(os.environ.get("XLFAST_FUZZ_ROUNDS", 20))
CHECKSUMMED = [name for name in READERS if name.endswith((".npz", ".lm", ".table"))]
NUMBERS = [0, 1, -1, 7, 255, 65_537, 10**9, 2**31 - 1, 2**31, 2**32, 10**12, 2**63 - 1, -(2**63)]
VALUES = [b"nan", b"inf", b"1e39", b"1e-50", b"null", b"[]", b"{}", b"true", b'""', b"9" * 5000, b"[" * 5000]


def mutated(data, draws):
    data = bytearray(data)
    for _ in range(draws.choice([1, 1, 1, 2, 4])):
        at, other, kind = draws.randrange(len(data) + 1), draws.randrange(len(data) + 1), draws.randrange(8)
        if kind == 0:
            del data[at : draws.choice([None, at + 1, at + 9])]
        elif kind == 1:
            data[at:at] = data[other : other + draws.randrange(40)]
        elif kind == 2:
            data[at:at] = draws.choice([b"\n", b" ", b"\t", b"\r", b"\0", b"-", b"|||", "é".encode()])
        elif kind == 3:
            size = draws.choice([2, 4, 8])
            at -= at % draws.choice([1, size])
            data[at : at + size] = struct.pack("<q", draws.choice(NUMBERS))[:size]
        elif kind < 6 and (fields := list(re.finditer(rb'[\d.]+|"[^"]*"|\[[^][]*]|{[^{}]*}', bytes(data)))):
            value = b"%d" % draws.choice(NUMBERS) if kind == 4 else draws.choice(VALUES)
            data[slice(*draws.choice(fields).span())] = value
        else:
            data[at : at + 1] = [draws.randrange(256)]
    return bytes(data)


def outcomes(path, damage):
    """Yield what is read from each damaged form of a file, unless that is refused."""
    data, draws = path.read_bytes(), random.Random(path.name)
    READERS[path.name](path)
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            path.unlink()  # It may still be mapped.
            path.write_bytes(damage(data, draws))
            try:
                with using(threads=1):
                    yield READERS[path.name](path)
            except XlfastError as error:
                assert not re.search("[\0-\x1f]", str(error))
            assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_result_or_a_refusal(samples, name):
    sound = READERS[name](samples / name)
    found = list(outcomes(samples / name, mutated))
    assert name not in CHECKSUMMED or all(result == sound for result in found)


@pytest.mark.parametrize("name", ["stored.lm", "stored.table"])
def test_native_code_stays_inside_a_file_whose_checksum_is_right(samples, monkeypatch, name):
    def resealed(data, draws):
        body = mutated(data[:-12], draws)
        body += struct.pack("<Q", max(body.rfind(b'{"header"'), 0))
        return body + struct.pack("<I", zlib.crc32(body))

    view = MappedFormat._view  # AddressSanitizer sees the ends of a copy, but not those of a part of a map.
    monkeypatch.setattr(MappedFormat, "_view", lambda *given, **place: view(*given, **place).copy())
    assert list(outcomes(samples / name, resealed))


def repacked(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as before, zipfile.ZipFile(packed := io.BytesIO(), "w") as after:
        for name in before.namelist():
            after.writestr(name, change(name, before.read(name)))
    return packed.getvalue()


@pytest.mark.parametrize("name", ["mapping.npz", "lookup.npz", "model.npz"])
def test_an_archive_whose_checksums_are_right(samples, name):
    members = zipfile.ZipFile(samples / name).namelist()

    def damage(data, draws):
        chosen = draws.choice(members)
        return repacked(data, lambda name, member: mutated(member, draws) if name == chosen else member)

    assert len(list(outcomes(samples / name, damage))) < ROUNDS


def test_an_archive_that_numpy_compressed_still_opens(samples):
    path = samples / "mapping.npz"
    sound = READERS[path.name](path)
    np.savez_compressed(path, **dict(np.load(path)))
    assert READERS[path.name](path) == sound


def test_a_member_hidden_by_a_damaged_directory_is_missed(samples):
    path = samples / "model.npz"
    data = bytearray(path.read_bytes())
    last_but_one = data.rfind(b"PK\1\2", 0, data.rfind(b"PK\1\2"))
    data[last_but_one + 32] = 200  # The length of its comment.
    path.write_bytes(data)
    with pytest.raises(FormatError, match="damaged"):
        READERS[path.name](path)


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.pth", "vectors.xlf", "fasttext.bin", "model.safetensors"])
def test_a_cut_table_is_called_truncated(samples, name):
    os.truncate(samples / name, (samples / name).stat().st_size - 5)
    with pytest.raises(FormatError, match="truncated"):
        READERS[name](samples / name)
