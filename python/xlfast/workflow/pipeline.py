"""`xlfast pipeline`: from two raw texts to aligned vectors."""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from xlfast.corpus.casing import check_case
from xlfast.corpus.languages import language_of
from xlfast.corpus.lines import block_of, write_blocks
from xlfast.corpus.preparation import prepare
from xlfast.corpus.subwords import DEFAULT_SIZE, apply_subwords, check_method, learn_subwords
from xlfast.corpus.vocabulary import count_words, write_vocabulary
from xlfast.embedding.settings import Training, training
from xlfast.embedding.words import embed
from xlfast.errors import InputError, XlfastWarning
from xlfast.io import StrPath, check_outputs, read_dictionary, save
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


def _prepare(stages: Stages, text: Path, stem: Path, **settings: Any) -> Path:
    tokens, casing = stem.with_suffix(".tok"), stem.with_suffix(".truecase")
    work = partial(prepare, text, tokens, save_truecase_model=casing, **settings)
    stages.run(f"prepare {stem.name}", work, inputs=[text], settings=settings, outputs=[tokens, casing])
    return tokens


def _segment(stages: Stages, texts: list[Path], method: str, size: int, min_count: int) -> list[Path]:
    codes, vocabulary = texts[0].with_name("codes"), texts[0].with_name("vocabulary")
    segmented = [text.with_suffix(".pieces") for text in texts]
    word_lists = [text.with_suffix(".words") for text in texts]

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


def _embed(stages: Stages, text: Path, chosen: Training) -> Path:
    vectors, settings = text.with_suffix(".vec"), asdict(chosen)
    stages.run(
        f"embed {text.stem}",
        lambda: save(embed(text, **settings), vectors),
        inputs=[text],
        settings=settings,
        outputs=[vectors],
    )
    return vectors


def _map(stages: Stages, vectors: list[Path], dictionaries: list[Path], out: Path, options: Options) -> None:
    inputs, settings = [*vectors, *dictionaries], options.describe()
    resume = stages.was_started("map", inputs, settings)
    work = partial(map_files, vectors[:1], vectors[1], out, options, dictionaries=dictionaries, resume=resume)
    stages.run("map", work, inputs=inputs, settings=settings, outputs=result_files(out))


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
    folder.mkdir(parents=True, exist_ok=True)
    tokens = [
        _prepare(stages, text, folder / side, lang=lang, case=case, encoding=encoding)
        for text, side, lang in zip(texts, SIDES, codes, strict=True)
    ]
    if subwords:
        tokens = _segment(stages, tokens, subwords, subword_size, chosen.min_count)
    vectors = [_embed(stages, text, chosen) for text in tokens]
    dictionaries = []
    if pairs:
        dictionaries.append(folder / "dictionary.tsv")  # In UTF-8, as the vectors are.
        write_blocks([block_of(map("\t".join, pairs))], dictionaries[0])
    _map(stages, vectors, dictionaries, out, options)
    stages.finish(
        {
            "languages": codes,
            "case": case,
            "truecase_models": [f"{STAGE_FOLDER}/{side}.truecase" for side in SIDES],
            "codes": f"{STAGE_FOLDER}/codes" if subwords else None,
            "vocabulary": f"{STAGE_FOLDER}/vocabulary" if subwords else None,
        }
    )
    mapped = json.loads((out / REPORT_FILE).read_bytes())
    if mapped["verdict"] == "failed":
        warnings.warn(f"{out}: {mapped['explanation']}", XlfastWarning, stacklevel=2)
    return PipelineResult(
        ran=[name for name in ran if ran[name]],
        skipped=[name for name in ran if not ran[name]],
        report=mapped,
    )
