"""`xlfast nmt export`: embedding tables for a vocabulary of the user's own."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xlfast.corpus.lines import block_of, write_blocks
from xlfast.corpus.vocabulary import read_word_list
from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, atomic_folder, check_outputs, save
from xlfast.io.npy import write_array
from xlfast.mapping.alignment import SIDES
from xlfast.nmt.settings import check_width
from xlfast.nmt.tables import SPECIALS, VectorSource, as_folder, check_sides, load_vectors, match_rows

CONFIG_FILE = "opennmt.yaml"
_SUFFIXES = ("embeddings.txt", "npy", "tokens")


def _tokens(path: StrPath, encoding: str) -> list[str]:
    """Return a vocabulary in the order of its ids. OpenNMT-py's files omit the special tokens, which come first."""
    tokens = read_word_list(path, encoding=encoding, may_have_header=False)
    listed = dict.fromkeys(tokens)
    if len(listed) < len(tokens):
        repeated = next(token for token, first in zip(tokens, [*listed, None], strict=False) if token != first)
        raise InputError(f"{path}: {repeated!r} is listed twice, so its row is ambiguous")
    return tokens if any(special in listed for special in SPECIALS) else [*SPECIALS, *tokens]


def _config(vocabularies: Sequence[StrPath], out: Path, sizes: Sequence[int], width: int) -> str:
    def quoted(path: StrPath) -> str:
        return json.dumps(str(Path(path).resolve()), ensure_ascii=False)

    lines = ["embeddings_type: word2vec", f"word_vec_size: {width}", f"hidden_size: {width}", "position_encoding: true"]
    lines.append("vocab_size_multiple: 1")  # Padding would add rows of zeros.
    for name, side, vocabulary, size in zip(("src", "tgt"), SIDES, vocabularies, sizes, strict=True):
        lines += [
            f"{name}_vocab: {quoted(vocabulary)}",
            f"{name}_vocab_size: {size + len(SPECIALS)}",
            f"{name}_embeddings: {quoted(out / f'{side}.embeddings.txt')}",
        ]
    return "\n".join([*lines, ""])


def export(
    embeddings: VectorSource,
    vocabularies: Sequence[StrPath],
    out: StrPath,
    *,
    width: int | None = None,
    reverse: bool = False,
    seed: int = 0,
    encoding: str = "utf-8",
) -> dict[str, dict[str, int]]:
    """Write a table for the source's and for the target's vocabulary into `out`, and return their match counts.

    Rows have about unit length, which a Transformer multiplies by the root of its width. Missing and special rows are
    random, and special tokens are not counted. `width` is the model's, if it is already fixed. With `reverse`, the
    model translates from the target of `embeddings` to its source.
    """
    if isinstance(vocabularies, str | Path) or len(vocabularies) != len(SIDES):
        raise InputError(f"vocabularies must be the source's and the target's file, not {vocabularies!r}")
    out = Path(out)
    files = [] if as_folder(embeddings) else [path for path in embeddings if not isinstance(path, Embeddings)]  # type: ignore[union-attr]
    names = [CONFIG_FILE, *(f"{side}.{suffix}" for side in SIDES for suffix in _SUFFIXES)]
    check_outputs([*vocabularies, *files], [out / name for name in names])
    listed = [_tokens(path, encoding) for path in vocabularies]
    vectors = load_vectors(embeddings, reverse=reverse, encoding=encoding)
    check_width(vectors[0].width, width)
    check_sides(listed, [np.ones(len(tokens)) for tokens in listed], vectors)
    width, random = vectors[0].width, np.random.default_rng(seed)
    counts: dict[str, dict[str, int]] = {}
    with atomic_folder(out) as new:
        for side, tokens, pretrained in zip(SIDES, listed, vectors, strict=True):
            rows = match_rows(tokens, pretrained, side)
            table = random.standard_normal((len(tokens), width), np.float32)
            table *= np.float32(width**-0.5)
            rows.fill(table)
            save(Embeddings(tokens, table), new / f"{side}.embeddings.txt")
            write_array(new / f"{side}.npy", table)
            write_blocks([block_of(tokens)], new / f"{side}.tokens")
            counts[side] = {"tokens": sum(token not in SPECIALS for token in tokens), "matched": len(rows.positions)}
            del rows, table  # Or they would stay while the next side's are made.
        (new / CONFIG_FILE).write_text(_config(vocabularies, out, list(map(len, listed)), width), encoding="utf-8")
    return counts
