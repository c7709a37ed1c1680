"""`xlfast plot`: from a result folder to its pictures."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xlfast.dense import Indices
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import DictionarySource, Embeddings, StrPath, atomic_folder, load, read_dictionary, select
from xlfast.io.formats.table import quoted
from xlfast.mapping.alignment import SIDES, VECTOR_FILES, Alignment
from xlfast.normalisation import normalise
from xlfast.report.canvas import drawing
from xlfast.report.figures import hubness_figure, pairs_figure, training_figure
from xlfast.report.projection import shared_projection
from xlfast.search import Neighbours, csls, csls_queries, topk
from xlfast.search.neighbours import mutual_pairs

FORMATS = ("png", "svg", "pdf")
MAX_PAIRS = 200

_FREQUENT_WORDS = 20_000
_FUNCTION_WORDS = 100
_POOL = 3000
_NEIGHBOURS = 10
_HUBS = 12


def _induced_pairs(
    source: Embeddings, target: Embeddings, forward: Neighbours, backward: Neighbours, count: int
) -> Indices:
    """Return frequent words' mutual neighbours, evenly spread by frequency and not picked by score."""
    best = forward.indices[:_POOL, 0]
    rows = mutual_pairs(best, backward.indices[:, 0])[:, 0]
    telling = [
        row
        for row in rows.tolist()
        if row >= _FUNCTION_WORDS and source.words[row][:1].isalpha() and source.words[row] != target.words[best[row]]
    ]
    rows = np.array(telling) if len(telling) >= count else rows if len(rows) else np.arange(len(best))
    rows = rows[np.linspace(0, len(rows) - 1, min(count, len(rows)), dtype=int)]
    return np.column_stack([rows, best[rows]])


def _with_words(table: Embeddings, path: Path, words: Sequence[str]) -> Embeddings:
    """Add the rows of any `words` that lie past the frequent ones."""
    if len(table) < _FREQUENT_WORDS or all(word in table for word in words):
        return table
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", XlfastWarning)  # The caller reports unknown words.
        rare = select(path, [table.words[0], *words])
    return Embeddings(table.words + rare.words, np.vstack([table.vectors, rare.vectors]))


def _translated_pairs(source: Embeddings, target: Embeddings, words: Sequence[str], device: str) -> Indices:
    if unknown := [word for word in words if word not in source]:
        raise InputError(f"{quoted(unknown[0])} is not among the source words")
    rows = np.array([source.index[word] for word in words])
    return np.column_stack([rows, csls_queries(source.vectors, target.vectors, rows, device=device).indices[:, 0]])


def plot(
    result: StrPath,
    out: StrPath | None = None,
    *,
    pairs: DictionarySource | None = None,
    words: Sequence[str] = (),
    count: int = 25,
    format: str = "png",
    encoding: str = "utf-8",
    device: str = "auto",
) -> list[Path]:
    """Draw the pictures of a folder written by `xlfast map` into `out` (by default that folder); return their paths.

    The pairs drawn are the first `count` known `pairs`, or source `words` with their best translations, or else
    `count` induced pairs.
    """
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if pairs is not None and words:
        raise InputError("give either pairs or words to draw, not both")
    if not 1 <= count <= MAX_PAIRS or len(words) > MAX_PAIRS:
        raise InputError(f"a picture holds 1 to {MAX_PAIRS} pairs")
    if not Path(result).is_dir():
        raise InputError(f"{result} is not a folder written by xlfast map")
    dictionary = None if pairs is None else read_dictionary(pairs, encoding=encoding)
    alignment, files = Alignment.load(result), [Path(result) / VECTOR_FILES[side] for side in SIDES]
    source, target = (load(file, limit=_FREQUENT_WORDS, quiet=True) for file in files)

    forward, backward = csls(source.vectors, target.vectors, _NEIGHBOURS, device=device)
    by_cosine = topk(source.vectors, normalise(target.vectors, ["unit"]), _NEIGHBOURS, device=device)
    lists = {"cosine": by_cosine.indices, "CSLS": forward.indices}
    counts = {rule: np.bincount(found.ravel(), minlength=len(target)) for rule, found in lists.items()}
    hubs = {target.words[row]: row for row in np.argsort(-counts["cosine"], kind="stable")[:_HUBS].tolist()}

    if dictionary:
        source = _with_words(source, files[0], [word for word, _ in dictionary])
        target = _with_words(target, files[1], [word for _, word in dictionary])
        match = dictionary.match(source, target)
        if len(match.pairs) < match.total:
            warnings.warn(f"{dictionary.name}: {match.summary()}", XlfastWarning, stacklevel=2)
        rows: Indices = match.pairs[:count]
    elif words:
        source = _with_words(source, files[0], words)
        rows = _translated_pairs(source, target, words, device)
    else:
        rows = _induced_pairs(source, target, forward, backward, count)
    names = [(source.words[left], target.words[right]) for left, right in rows.tolist()]
    mapped = source.vectors[rows[:, 0]], target.vectors[rows[:, 1]]
    before, after = shared_projection(mapped, [alignment.transforms[side] for side in SIDES])

    folder = Path(result if out is None else out)
    with drawing([*hubs, *(word for pair in names for word in pair)]), atomic_folder(folder) as staging:
        figures = {
            f"pairs.{format}": pairs_figure(names, before, after),
            f"training.{format}": training_figure(alignment.report.get("history", []), alignment.report["method"]),
            f"hubness.{format}": hubness_figure(counts, forward.indices.shape[1], hubs),
        }
        for name, figure in figures.items():
            # Matplotlib's PDF writer turns a full disk into an AttributeError.
            figure.savefig(picture := io.BytesIO(), format=format)
            (staging / name).write_bytes(picture.getvalue())
    return [folder / name for name in figures]
