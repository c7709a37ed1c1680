"""`xlfast map` and `xlfast apply`: vector files in, mapped files out."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from xlfast.errors import InputError
from xlfast.io import Embeddings, StrPath, atomic_folder, check_outputs, input_name, stream, writer
from xlfast.io.outputs import without_compression_suffix
from xlfast.lexicon import DEFAULT_SIZE, LEXICON_FILE, TABLE_FILE, build_lexicon
from xlfast.lexicon.results import REPORT_FILE as REPORT_FILE
from xlfast.mapping.alignment import MAPPING_FILE, SIDES, VECTOR_FILES, Alignment
from xlfast.mapping.fitting import Language, fit_languages
from xlfast.mapping.options import Options
from xlfast.mapping.solvers import Side
from xlfast.mapping.tables import join
from xlfast.progress import stage

CHECKPOINT_FILE = "checkpoint.xlfast.npz"

_RESULT_FILES = (*VECTOR_FILES.values(), MAPPING_FILE, REPORT_FILE, LEXICON_FILE, TABLE_FILE)


def map_files(
    sources: Sequence[StrPath],
    target: StrPath,
    out: StrPath,
    options: Options,
    *,
    dictionaries: Sequence[StrPath] = (),
    lexicon: int | None = DEFAULT_SIZE,
    resume: bool = True,
) -> dict[Path, Alignment]:
    """Align each source with `target`, write the results, and return them by folder.

    One source's result goes in `out`. Several get a subfolder each, and share `target` as a fixed pivot.
    `dictionaries` has one file for each source, or none. `lexicon` counts words of each side, and None is all.
    """
    if dictionaries and len(dictionaries) != len(sources):
        raise InputError(f"give one dictionary for each source, in order: {len(sources)}, not {len(dictionaries)}")
    folders = [Path(out)]
    if len(sources) > 1:
        folders = [Path(out) / name for name in _language_names(sources)]
        options = replace(options, fixed_target=True)
    check_outputs([*sources, target, *dictionaries], [file for folder in folders for file in result_files(folder)])
    checkpoints = [folder / CHECKPOINT_FILE for folder in folders]
    languages = [Language(*parts) for parts in zip_longest(sources, dictionaries, checkpoints)]

    for folder in folders:
        with atomic_folder(folder):  # Fails now if it cannot be written. Staging this early would litter on a kill.
            pass
    if not resume:
        _remove(checkpoints)
    alignments = fit_languages(languages, target, options)
    with ExitStack() as stack:
        for alignment, folder in zip(alignments, folders, strict=True):
            staging = stack.enter_context(atomic_folder(folder, replaces=_RESULT_FILES))
            _write_result(alignment, staging, lexicon, options.device)
    _remove(checkpoints)
    return dict(zip(folders, alignments, strict=True))


def apply_file(
    mapping: StrPath, vectors: StrPath, out: StrPath, *, side: Side = "source", encoding: str = "utf-8"
) -> int:
    """Map a vector file of any size with a saved alignment, and return the number of rows."""
    alignment = Alignment.load(mapping)
    check_outputs([vectors, mapping, *result_files(mapping)], [out])
    width = alignment.transforms[side].width
    with writer(out, numbers=_numbers(alignment, side)) as rows, stage("Mapping", unit="word") as advance:
        for block in stream(vectors, encoding=encoding):
            if block.width != width:
                found = f"{input_name(vectors)} has {block.width} values a word"
                raise InputError(f"{found}, but the {side} map of {mapping} takes {width}")
            rows.write(alignment.apply(block, side))
            advance(len(block))
    return rows.count


def result_files(folder: StrPath) -> list[Path]:
    """Return the files that a result in `folder` may have."""
    return [Path(folder, name) for name in _RESULT_FILES]


def _write_result(alignment: Alignment, folder: Path, size: int | None, device: str) -> None:
    report = alignment.report
    kept = [_write_side(alignment, side, folder / VECTOR_FILES[side], keep=size) for side in SIDES]
    if size != 0:
        source, target = join(kept.pop(0), size), join(kept.pop(0), size)
        retrieval = "hybrid" if report["spelling"] else "csls"
        lexicon = build_lexicon(source, target, size=size, retrieval=retrieval, device=device)
        lexicon.write_tsv(folder / LEXICON_FILE)
        lexicon.write_table(folder / TABLE_FILE)
        report["lexicon"] = lexicon.summary()
    alignment.save(folder / MAPPING_FILE)
    (folder / REPORT_FILE).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def _write_side(alignment: Alignment, side: Side, path: Path, *, keep: int | None) -> list[Embeddings]:
    """Write one side's mapped rows, and return the blocks that hold the first `keep` of them."""
    kept = []
    count = alignment.report[side]["words"]
    with (
        writer(path, count=count, numbers=_numbers(alignment, side)) as rows,
        stage(f"Writing {path.name}", total=count, unit="word") as advance,
    ):
        for block in alignment.blocks(side):
            if keep is None or rows.count < keep:
                kept.append(block)
            rows.write(block)
            advance(len(block))
    return kept


def _numbers(alignment: Alignment, side: Side) -> str:
    """A fixed target must read back bit for bit."""
    return "exact" if side == "target" and alignment.report["fixed_target"] else "%.6g"


def _language_names(sources: Sequence[StrPath]) -> list[str]:
    """Name each source by its file or, where those are alike, by its folder."""
    paths = [Path(source).absolute() for source in sources]
    stems = [without_compression_suffix(path).stem for path in paths]
    for names in (stems, [path.parent.name for path in paths]):
        if len(set(names) - {"", ".", ".."}) == len(names):
            return names
    raise InputError("each source's result goes in a folder named after it, so their file names must differ")


def _remove(files: Sequence[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)
