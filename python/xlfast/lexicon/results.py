"""Looking words up in a folder that `xlfast map` wrote."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from xlfast.errors import FormatError, InputError, XlfastWarning
from xlfast.io import Embeddings, StrPath, load, stream
from xlfast.io.inputs import read_json
from xlfast.lexicon.induced import DEFAULT_SIZE, Lexicon, Translation, as_words, build_lexicon, check_top

LEXICON_FILE = "lexicon.tsv"
TABLE_FILE = "lookup.npz"
SOURCE_FILE = "source.vec"
TARGET_FILE = "target.vec"
REPORT_FILE = "report.json"


def lookup(
    folder: StrPath,
    words: Iterable[str],
    *,
    top: int = 5,
    reverse: bool = False,
    to: StrPath | None = None,
    device: str = "auto",
) -> dict[str, list[Translation]]:
    """Return the `top` translations of each word, best first; an empty list for a word that has no vector.

    With `reverse`, the words are the target's. `to` names another result with the same fixed target, whose source
    language takes the target's place. Words of the stored lexicon need no search; for others the vectors are read.
    """
    check_top(top)
    folder = Path(folder)
    reports = [read_report(Path(path)) for path in (folder, to) if path is not None]
    if to is not None:
        _check_same_pivot(reports, folder, to)
    result: dict[str, list[Translation]] = {word: [] for word in as_words(words)}
    stored = _stored_lexicon(folder) if to is None else None
    if stored:
        result = stored.translate(result, top=top, reverse=reverse)
    missing = {word for word, translations in result.items() if not translations}
    if not missing:
        return result

    own, other = folder / SOURCE_FILE, folder / TARGET_FILE if to is None else Path(to) / SOURCE_FILE
    if reverse:
        own, other = other, own
    source = _frequent_and_wanted(own, missing)
    known = [word for word in missing if word in source]
    if known:
        target = load(other, limit=DEFAULT_SIZE, quiet=True)
        retrieval = "hybrid" if all(report.get("spelling", True) for report in reports) else "csls"
        lexicon = build_lexicon(source, target, size=None, retrieval=retrieval, device=device)
        result.update(lexicon.translate(known, top=top))
    return result


def read_report(folder: Path) -> dict[str, Any]:
    path = folder / REPORT_FILE
    if not path.is_file():
        raise InputError(f"{folder}: not a result of `xlfast map`, as it has no {REPORT_FILE}")
    try:
        report = dict(read_json(path))
    except (TypeError, ValueError):
        raise FormatError(f"{path}: not a report of `xlfast map`, or a damaged one") from None
    if report.get("verdict") == "failed":
        warnings.warn(f"{folder}: this alignment probably failed; see its {REPORT_FILE}", XlfastWarning, stacklevel=2)
    return report


def _check_same_pivot(reports: list[dict[str, Any]], folder: Path, to: StrPath) -> None:
    first, second = (report.get("fixed_target") and report["target"]["digest"] for report in reports)
    if not first or first != second:
        raise InputError(f"{folder} and {to} are not in one space; map both to the same target with --fixed-target")


def _stored_lexicon(folder: Path) -> Lexicon | None:
    """Return the folder's lexicon, unless it was cut so short that it would hide good translations."""
    if not (folder / TABLE_FILE).exists():
        return None
    lexicon = Lexicon.load(folder / TABLE_FILE)
    size, targets, sources = lexicon.table.size, len(lexicon.table.target_words), len(lexicon.table.source_words)
    return None if size == max(sources, targets) < DEFAULT_SIZE else lexicon


def _frequent_and_wanted(path: Path, wanted: Collection[str]) -> Embeddings:
    """Return the file's first words, which CSLS needs as neighbours, and any `wanted` words that come later."""
    words: list[str] = []
    vectors = []
    unseen = set(wanted)
    for block in stream(path, quiet=True):
        room = DEFAULT_SIZE - len(words)
        rows = [row for row, word in enumerate(block.words) if row < room or word in unseen]
        words += [block.words[row] for row in rows]
        vectors.append(block.vectors[rows])
        unseen.difference_update(block.words)
        if not unseen and len(words) >= DEFAULT_SIZE:
            break
    return Embeddings(words, np.concatenate(vectors))
