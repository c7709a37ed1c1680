"""The Python entry points for aligning tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from xlfast.errors import InputError
from xlfast.io import DictionarySource, StrPath
from xlfast.mapping.alignment import Alignment
from xlfast.mapping.fitting import Language, fit_languages
from xlfast.mapping.judging import warn_if_failed
from xlfast.mapping.methods import DEFAULT_CUTOFF, DEFAULT_METHOD
from xlfast.mapping.options import Options
from xlfast.mapping.tables import TableSource


def align(
    source: TableSource,
    target: TableSource,
    *,
    method: str = DEFAULT_METHOD,
    dictionary: DictionarySource | None = None,
    seed: int = 0,
    spelling: bool = True,
    normalise: Sequence[str] | None = None,
    fixed_target: bool = False,
    cutoff: int = DEFAULT_CUTOFF,
    settings: Mapping[str, object] | None = None,
    checkpoint: StrPath | None = None,
    device: str = "auto",
    encoding: str = "utf-8",
) -> Alignment:
    """Bring two tables into one space. Each is a path, `Embeddings` or an (n, d) array, most frequent word first.

    If the alignment seems to have failed, there is an `XlfastWarning`, and `report["verdict"]` is "failed".

    Args:
        dictionary: Known translations, as a path or pairs of words. An array's words are "0", "1", and so on.
        spelling: False forbids every use of the words' forms.
        normalise: Steps to use in place of the method's own, which are usually unit, center, unit.
        fixed_target: Leave the target's vectors exactly as given.
        cutoff: Train on this many words of each side (0 is all), and on all the dictionary's. Every word is mapped.
        settings: The method's own settings, by name.
        checkpoint: A file that holds the state of a long run until it ends. If it exists, the run continues from it.
    """
    options = Options(method, seed, spelling, normalise, fixed_target, cutoff, settings or {}, device, encoding)
    file = None if checkpoint is None else Path(checkpoint)
    (alignment,) = fit_languages([Language(source, dictionary, file)], target, options)
    if file:
        file.unlink(missing_ok=True)
    warn_if_failed(alignment.report)
    return alignment


def align_many(
    sources: Mapping[str, TableSource],
    pivot: TableSource,
    *,
    dictionaries: Mapping[str, DictionarySource] | None = None,
    **options: Any,
) -> dict[str, Alignment]:
    """Bring several named tables into the space of `pivot`, whose vectors stay exactly as given.

    Any two results' `.source` can then be compared. `dictionaries` lead from a source to the pivot, and `options`
    are those of `align`, but for `fixed_target` and `checkpoint`.
    """
    dictionaries = dictionaries or {}
    if unknown := [name for name in dictionaries if name not in sources]:
        raise InputError(f"there is a dictionary for {unknown[0]!r}, but no such source")
    languages = [Language(source, dictionaries.get(name)) for name, source in sources.items()]
    alignments = dict(zip(sources, fit_languages(languages, pivot, Options(fixed_target=True, **options)), strict=True))
    for name, alignment in alignments.items():
        warn_if_failed(alignment.report, prefix=f"{name}: ")
    return alignments
