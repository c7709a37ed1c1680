"""Reads enormous files under a memory cap, and prints what became of each. usage: capped.py SAMPLES"""

import gzip
import json
import os
import resource
import struct
import sys
import warnings
from pathlib import Path

from samples import READERS
from xlfast import using

GIB = 1 << 30
ROOM = 400 << 20
MAPPED = {"vectors.pth", "vectors.xlf", "fasttext.bin", "model.safetensors", "rows.npy"}
PACKED = gzip.compress(b"x" * (GIB // 256), 6) * 256


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header


def forms(name, sound):
    """Yield a label, a file's start, and the size to which zeros fill it."""
    if name.startswith("vectors.vec."):
        return
    yield "zeros", b"", GIB
    yield "zeros after the start", sound[: len(sound) // 2], GIB
    yield "compressed", PACKED, len(PACKED)
    headers = {
        "vectors.vec": [b"9000000000 300\n", b"2 9000000000\na 1\n"],
        "vectors.bin": [b"9000000000 60000\na \0\1\2\3", b"2 9000000000\na \0\1\2\3"],
        "vectors.xlf": [sound[:12] + struct.pack("<IQ", *sizes) + sound[24:] for sizes in [(2, 2**40), (2**31, 3)]],
        "vectors.pth": [sound[:15] + b"\x96" + struct.pack("<Q", 4 * GIB)],
        "fasttext.bin": [sound[:at] + struct.pack("<i", 2**31 - 1) + sound[at + 4 :] for at in (8, 40, 64)],
        "model.safetensors": [struct.pack("<Q", 4 * GIB - 1) + sound[8:]],
        "model.arpa": [sound.replace(b"2=3", b"2=9000000000")],
        "rows.npy": [npy((3 * 10**9, 2)), npy((2, 10**10)), b"\x93NUMPY\2\0\xff\xff\xff\xff{"],
    }
    for number, header in enumerate(headers.get(name, [])):
        yield f"header {number}", header, len(header)
    if name == "rows.npy":
        yield "wide", npy((2, 10**6)), GIB


def outcome(path):
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    cap = in_use + ROOM + (path.stat().st_size if path.name in MAPPED else 0)
    resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
    try:
        READERS[path.name](path)
    except Exception as error:
        return type(error).__name__, str(error)
    return "read", ""


def main():
    warnings.simplefilter("ignore")
    outcomes = {}
    for name in READERS:
        path = Path(sys.argv[1], name)
        sound = path.read_bytes()
        for label, start, size in forms(name, sound):
            path.write_bytes(start)
            os.truncate(path, size)
            outcomes[f"{name}, {label}"] = outcome(path)
        path.write_bytes(sound)
    print(json.dumps(outcomes))


with using(threads=1):
    main()
