"""Shared by the scripts in this folder."""

import argparse
import itertools
from pathlib import Path


def pair_parser(description: str | None, *, peer: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)

    def path(text: str) -> Path:
        return Path(text).absolute()

    if peer:
        parser.add_argument("peer", type=path, help=f"{peer}'s folder")
    for name in ("source", "target"):
        parser.add_argument(name, type=path, help="a word2vec text file")
    for name in ("train", "test"):
        parser.add_argument(name, type=path, help="a dictionary")
    return parser


def first_words(path: Path, count: int, copy: Path) -> Path:
    """Return a file with the first `count` words of `path`; 0 is all."""
    if not count:
        return path
    with path.open("rb") as file:
        _, width = file.readline().split()
        rows = list(itertools.islice(file, count))
    copy.write_bytes(b"%d %s\n" % (len(rows), width) + b"".join(rows))
    return copy


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")
