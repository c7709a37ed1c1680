"""Text on its way into a system and out of it."""

import hashlib
import mmap
import random
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from xlfast.corpus.casing import Truecaser
from xlfast.corpus.cleaning import Limits
from xlfast.corpus.forms import TextForm
from xlfast.corpus.lines import lines_of, read_blocks, write_blocks
from xlfast.corpus.preparation import prepare, prepare_parallel
from xlfast.errors import InputError
from xlfast.io.scratch import scratch_folder

_MONOLINGUAL_LIMITS = Limits(min_tokens=3, max_tokens=80)
_PARALLEL_LIMITS = Limits(max_tokens=80)
_LINES_FOR_ONE_HELD_OUT = 10


def text_form(lang: str, casing: Path) -> TextForm:
    return TextForm(lang, "true", Truecaser.load(casing), split_hyphens=True)


def tokenised_lines(path: Path) -> Iterator[str]:
    return chain.from_iterable(map(lines_of, read_blocks(path, "reading")))


def count_text(path: Path) -> tuple[int, int]:
    """Return the tokens and the lines of a prepared text."""
    spaces = lines = 0
    for block in read_blocks(path, "counting"):
        spaces += block.count(b" ")
        lines += block.count(b"\n")
    return spaces + lines, lines


def _held_out_count(lines: int, wanted: int, name: object) -> int:
    if lines < _LINES_FOR_ONE_HELD_OUT:
        raise InputError(f"{name}: only {lines} different lines of a usable length, which is too few to learn from")
    return min(wanted, lines // _LINES_FOR_ONE_HELD_OUT)


def _distinct_line_starts(path: Path, seed: int) -> NDArray[np.int64]:
    """Return where each distinct line starts. Sorting by hash both finds the repeats and shuffles."""
    salt = seed.to_bytes(8, "little")
    with path.open("rb") as file:
        marks = ((hashlib.blake2b(line, digest_size=8, salt=salt).digest(), len(line)) for line in file)
        lines = np.fromiter(marks, [("hash", "S8"), ("size", np.int64)])
    starts: NDArray[np.int64] = np.cumsum(lines["size"]) - lines["size"]
    return starts[np.unique(lines["hash"], return_index=True)[1]]


def prepare_monolingual(
    raw: Path, train: Path, held_out: Path, casing: Path, *, lang: str, held_out_lines: int, seed: int, encoding: str
) -> None:
    """Tokenise, truecase, clean, deduplicate and shuffle a text, and set some lines aside for tuning."""
    with scratch_folder(train.parent) as scratch:
        tokens = scratch / "tokens"
        prepare(
            raw,
            tokens,
            lang=lang,
            case="true",
            limits=_MONOLINGUAL_LIMITS,
            split_hyphens=True,
            save_truecase_model=casing,
            encoding=encoding,
        )
        starts = _distinct_line_starts(tokens, seed)
        aside = _held_out_count(len(starts), held_out_lines, raw)
        with tokens.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            for path, chosen in ((held_out, starts[:aside]), (train, starts[aside:])):
                write_blocks((text[start : text.find(b"\n", start) + 1] for start in chosen), path)


Pairs = list[tuple[str, ...]]


def prepare_pairs(
    raw: Sequence[Path], casing: Sequence[Path], *, langs: Sequence[str], held_out_lines: int, seed: int, encoding: str
) -> tuple[Pairs, Pairs]:
    """Do the same for parallel files, and return the training pairs and those set aside."""
    with scratch_folder(casing[0].parent) as scratch:
        tokens = [scratch / lang for lang in langs]
        prepare_parallel(
            raw,
            tokens,
            langs=langs,
            case="true",
            limits=_PARALLEL_LIMITS,
            split_hyphens=True,
            save_truecase_models=casing,
            encoding=encoding,
        )
        pairs = list(dict.fromkeys(zip(*map(tokenised_lines, tokens), strict=True)))
    random.Random(seed).shuffle(pairs)
    aside = _held_out_count(len(pairs), held_out_lines, " and ".join(map(str, raw)))
    return pairs[aside:], pairs[:aside]
