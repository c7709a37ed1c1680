"""`xlfast pipeline`: from two raw texts to aligned vectors."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from xlfast.corpus.casing import check_case
from xlfast.corpus.languages import language_of
from xlfast.corpus.lines import write_blocks
from xlfast.corpus.preparation import prepare
from xlfast.corpus.subwords import DEFAULT_SIZE, apply_subwords, check_method, learn_subwords
from xlfast.corpus.vocabulary import count_words, write_vocabulary
from xlfast.embedding.settings import Training, training
from xlfast.embedding.words import embed
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, check_outputs, read_dictionary, save
from xlfast.io.inputs import read_json
from xlfast.lexicon.results import REPORT_FILE
from xlfast.mapping.alignment import SIDES
from xlfast.mapping.methods import DEFAULT_METHOD
from xlfast.mapping.options import Options
from xlfast.workflow.mapping import map_files, result_files
from xlfast.workflow.stages import Stages

RECORD_FILE = "pipeline.json"
STAGE_FOLDER = "stages"


@dataclass(frozen=True)
class PipelineResult:
    """The stages that `ran` and those that were `skipped`, and the mapping's `report`."""

    ran: list[str]
    skipped: list[str]
    report: dict[str, Any]


def prepare_stage(stages: Stages, text: Path, side: str, *, lang: str, case: str, encoding: str) -> Path:
    """Tokenise one side's text, and return the file of tokens. Its truecasing model lies beside it."""
    tokens, casing = (stages.folder / STAGE_FOLDER / f"{side}.{kind}" for kind in ("tok", "truecase"))
    settings = {"lang": lang, "case": case, "encoding": encoding}
    work = partial(prepare, text, tokens, save_truecase_model=casing, lang=lang, case=case, encoding=encoding)
    stages.run(f"prepare {side}", work, inputs=[text], settings=settings, outputs=[tokens, casing])
    return tokens


def subwords_stage(stages: Stages, texts: list[Path], method: str, size: int, min_count: int) -> list[Path]:
    """Learn joint codes on both sides' tokens, and return the segmented files."""
    folder = stages.folder / STAGE_FOLDER
    codes, vocabulary = folder / "codes", folder / "vocabulary"
    segmented = [folder / f"{side}.pieces" for side in SIDES]
    word_lists = [folder / f"{side}.words" for side in SIDES]

    def learn_and_apply() -> None:
        learn_subwords(texts, codes, method=method, size=size)
        for text, pieces, words in zip(texts, segmented, word_lists, strict=True):
            apply_subwords(text, pieces, codes=codes)
            write_vocabulary(count_words(text, min_count=min_count), words)
        write_vocabulary(count_words(segmented), vocabulary)

    settings = {"method": method, "size": size, "min_count": min_count}
    outputs = [codes, vocabulary, *segmented, *word_lists]
    stages.run("subwords", learn_and_apply, inputs=texts, settings=settings, outputs=outputs)
    return segmented


def embed_stage(stages: Stages, text: Path, chosen: Training) -> Path:
    """Train the vectors of one side's tokens or pieces, and return their file."""
    vectors, settings = stages.folder / STAGE_FOLDER / f"{text.stem}.vec", asdict(chosen)
    stages.run(
        f"embed {text.stem}",
        lambda: save(embed(text, **settings), vectors),
        inputs=[text],
        settings=settings,
        outputs=[vectors],
    )
    return vectors


def map_stage(stages: Stages, vectors: list[Path], pairs: Iterable[tuple[str, str]] | None, options: Options) -> None:
    """Align the vectors, from known `pairs` if there are any, into the stages' own folder."""
    out, dictionaries = stages.folder, []
    if pairs is not None:
        dictionaries.append(out / STAGE_FOLDER / "dictionary.tsv")  # In UTF-8, as the vectors are.
        dictionaries[0].parent.mkdir(parents=True, exist_ok=True)
        lines = (f"{source}\t{target}\n".encode(errors="surrogateescape") for source, target in pairs)
        write_blocks(lines, dictionaries[0])
    inputs, settings = [*vectors, *dictionaries], options.describe()
    resume = stages.was_started("map", inputs, settings)
    work = partial(map_files, vectors[:1], vectors[1], out, options, dictionaries=dictionaries, resume=resume)
    stages.run("map", work, inputs=inputs, settings=settings, outputs=result_files(out))


def record_preparation(
    stages: Stages, languages: Sequence[str], case: str, casings: Sequence[Path], codes: Path | None
) -> None:
    """Finish the record with how to prepare more text alike."""

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, stages.folder)).as_posix()

    stages.finish(
        {
            "languages": list(languages),
            "case": case,
            "truecase_models": list(map(relative, casings)),
            "codes": relative(codes) if codes else None,
            "vocabulary": relative(codes.with_name("vocabulary")) if codes else None,
        }
    )


def _checked_text(path: StrPath, folder: Path) -> Path:
    if path == "-" or Path(path).is_fifo():
        raise InputError("the pipeline reads each text more than once, so it needs files, not pipes")
    Path(path).open("rb").close()  # A missing target should not wait for the source's stages.
    if Path(path).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path} is in the folder of the pipeline's own files; choose another --out")
    return Path(path)


def pipeline(
    source: StrPath,
    target: StrPath,
    out: StrPath,
    *,
    langs: Sequence[str | None] = (None, None),
    case: str = "lower",
    subwords: str | None = None,
    subword_size: int = DEFAULT_SIZE,
    method: str = DEFAULT_METHOD,
    dictionary: StrPath | None = None,
    preset: str = "default",
    seed: int = 0,
    device: str = "auto",
    encoding: str = "utf-8",
    on_stage: Callable[[str, bool], object] = lambda name, ran: None,
    **settings: Any,
) -> PipelineResult:
    """Prepare two raw texts, segment them if `subwords` is bpe or unigram, train their vectors and align these.

    `out` becomes a folder such as `xlfast map` writes. A second call redoes only the stages whose inputs, settings
    or outputs have changed. `preset` and `settings` are `embed`'s. `on_stage(name, ran)` is called after each stage.
    """
    out, folder = Path(out), Path(out, STAGE_FOLDER)
    texts = [_checked_text(path, folder) for path in (source, target)]
    check_outputs([*texts, dictionary], [*result_files(out), out / RECORD_FILE])
    if len(langs) != len(texts):
        raise InputError(f"langs must name two languages, not {langs!r}")
    codes = list(map(language_of, texts, langs))
    check_case(case)
    if subwords:
        check_method(subwords, subword_size)
    chosen = training(preset, seed=seed, **settings)
    options = Options(method=method, seed=seed, device=device)
    options.check(has_dictionary=dictionary is not None)
    pairs = None if dictionary is None else read_dictionary(dictionary, encoding=encoding)

    ran: dict[str, bool] = {}

    def report(name: str, has_run: bool) -> None:
        ran[name] = has_run
        on_stage(name, has_run)

    stages = Stages(out / RECORD_FILE, report)
    tokens = [
        prepare_stage(stages, text, side, lang=lang, case=case, encoding=encoding)
        for text, side, lang in zip(texts, SIDES, codes, strict=True)
    ]
    casings = [path.with_suffix(".truecase") for path in tokens]
    if subwords:
        tokens = subwords_stage(stages, tokens, subwords, subword_size, chosen.min_count)
    map_stage(stages, [embed_stage(stages, text, chosen) for text in tokens], pairs, options)
    record_preparation(stages, codes, case, casings, folder / "codes" if subwords else None)
    mapped = read_json(out / REPORT_FILE)
    if mapped["verdict"] == "failed":
        warnings.warn(f"{out}: {mapped['explanation']}", XlfastWarning, stacklevel=2)
    return PipelineResult(
        ran=[name for name in ran if ran[name]],
        skipped=[name for name in ran if not ran[name]],
        report=mapped,
    )
