"""VecMap's normalize_embeddings.py."""

import argparse

from xlfast.io import load, writer
from xlfast.normalisation import fit_normaliser

_ACTIONS = ("unit", "center", "unitdim", "centeremb")


def _action(name: str) -> str:
    # With `choices`, argparse would refuse an empty list.
    if name not in _ACTIONS:
        raise argparse.ArgumentTypeError(f"invalid choice: {name!r} (choose from {', '.join(_ACTIONS)})")
    return name


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("xlfast vecmap normalize_embeddings", description="Normalise a vector file.")
    add = parser.add_argument
    add("actions", nargs="*", type=_action, help=f"any of {', '.join(_ACTIONS)}, applied from left to right")
    add("-i", "--input", default="-", help="standard input by default")
    add("-o", "--output", default="-", help="standard output by default")
    add("--encoding", default="utf-8", help="of both files")
    flags = parser.parse_args(arguments)

    table = load(flags.input, encoding=flags.encoding)
    with writer(flags.output, count=len(table), format="text", encoding=flags.encoding) as output:
        fit_normaliser(lambda: [table.vectors], flags.actions).apply(table.vectors, table.vectors)
        output.write(table)
