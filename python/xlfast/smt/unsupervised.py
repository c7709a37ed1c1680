"""The stages from two monolingual texts to translation systems."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from xlfast.corpus.lines import block_of, write_blocks
from xlfast.errors import XlfastError
from xlfast.io import load, read_dictionary, save, write_dictionary
from xlfast.io.inputs import read_json
from xlfast.lexicon import build_lexicon
from xlfast.mapping.alignment import MAPPING_FILE, SIDES, Alignment
from xlfast.mapping.fitting import Language, fit_languages
from xlfast.mapping.options import Options
from xlfast.smt.back_translation import extract_tables, lines_of_round, translate_all
from xlfast.smt.decoder import NARROW
from xlfast.smt.folder import WORK_FOLDER, System
from xlfast.smt.induction import induce_tables, phrase_temperature
from xlfast.smt.language_model import estimate
from xlfast.smt.moses import write_weights
from xlfast.smt.phrase_space import EMBEDDING_SETTINGS, PhraseSpace, embed_text, single_words
from xlfast.smt.plan import Run, Stage
from xlfast.smt.text import prepare_monolingual, tokenised_lines
from xlfast.smt.tuning import Tuner, length_ratio, tune_on_back_translations
from xlfast.smt.weights import Weights
from xlfast.smt.word_alignment import AlignedText, align_words

TRAIN = "train.{}"

_HELD_OUT = "held-out.{}"
_VECTORS = "vectors.{}.xlf"
_LENGTH_FILE = "length.json"
_TEXT = "text"
_WORDS = System(_TEXT, "words")
_INDUCED = System(_TEXT, "induce", "induce")
_TUNED = System(_TEXT, "induce", "tune")
_LEXICON_CANDIDATES = 5


class AlignmentFailed(XlfastError):
    """The two languages' vectors could not be brought into one space."""


def prepare_stage(run: Run, texts: Sequence[Path]) -> Stage:
    outputs = run.work(TRAIN), run.work(_HELD_OUT), run.casing(_TEXT)

    def work() -> None:
        for raw, lang, train, held_out, casing in zip(texts, run.model.languages, *outputs, strict=True):
            lines = run.settings.held_out
            prepare_monolingual(
                raw, train, held_out, casing, lang=lang, held_out_lines=lines, seed=run.seed, encoding=run.encoding
            )

    settings = run.chosen("held_out") | {"encoding": run.encoding}
    return Stage("prepare", work, texts, [path for paths in outputs for path in paths], settings)


def _embed_stage(run: Run) -> Stage:
    texts, vectors = run.work(TRAIN), run.work(_VECTORS)

    def work() -> None:
        for text, out in zip(texts, vectors, strict=True):
            save(embed_text(text, run.settings, run.seed), out)

    return Stage("embed", work, texts, vectors, run.chosen(*EMBEDDING_SETTINGS))


def _map_stage(run: Run) -> Stage:
    vectors, mapping = run.work(_VECTORS), run.model.work(MAPPING_FILE)

    def work() -> None:
        source, target = (single_words(load(path)) for path in vectors)
        (alignment,) = fit_languages([Language(source)], target, Options(seed=run.seed, device=run.device))
        if alignment.report["verdict"] == "failed":
            evidence = "{measure} is {value}, and {threshold} is needed".format_map(alignment.report["evidence"])
            raise AlignmentFailed(
                f"the two languages' vectors could not be aligned: their {evidence}. "
                "Try more text, texts on closer subjects, or another seed"
            )
        alignment.save(mapping)

    return Stage("map", work, vectors, [mapping], run.chosen())


def _space_files(run: Run) -> list[Path]:
    return [*run.work(_VECTORS), run.model.work(MAPPING_FILE)]


def _spaces(run: Run) -> list[PhraseSpace]:
    *vectors, mapping = _space_files(run)
    alignment = Alignment.load(mapping)
    return [PhraseSpace.of(alignment.apply(load(path), side)) for path, side in zip(vectors, SIDES, strict=True)]


def _words_stage(run: Run) -> Stage:
    outputs = run.lexicons(_WORDS.tables)

    def work() -> None:
        source, target = (single_words(space.table) for space in _spaces(run))
        lexicon = build_lexicon(source, target, size=None, retrieval="cosine", device=run.device)
        for table, out in zip((source, target), outputs, strict=True):
            found = lexicon.translate(table.words, top=1, reverse=table is target)
            write_dictionary(((word, *best) for word, (best,) in found.items()), out)

    return Stage("words", work, _space_files(run), outputs, system=_WORDS)


def _held_out(run: Run) -> list[list[str]]:
    return [list(tokenised_lines(path)) for path in run.work(_HELD_OUT)]


def _language_model_stage(run: Run) -> Stage:
    texts, outputs, length = run.work(TRAIN), run.language_models(_TEXT), run.model.work(_LENGTH_FILE)

    def work() -> None:
        ratio = length_ratio(texts, list(map(estimate, texts, outputs)), _held_out(run))
        write_blocks([block_of([json.dumps([ratio, 1 / ratio])])], length)

    return Stage("language-models", work, [*texts, *run.work(_HELD_OUT)], [*outputs, length])


def _length_ratios(run: Run) -> list[float]:
    return list(read_json(run.model.work(_LENGTH_FILE)))


def _tuning_files(run: Run) -> list[Path]:
    return [*run.language_models(_TEXT), *run.work(_HELD_OUT), run.model.work(_LENGTH_FILE)]


def _induce_stage(run: Run) -> Stage:
    tables, lexicons, weights = run.tables("induce"), run.lexicons(WORK_FOLDER), run.weights("induce")

    def work() -> None:
        source, target = _spaces(run)
        temperature = phrase_temperature(source, target, device=run.device)
        induced = induce_tables(source, target, temperature, candidates=run.settings.candidates, device=run.device)
        for table_out, lexicon_out, weights_out in zip(tables, lexicons, weights, strict=True):
            table = next(induced)
            write_weights(Weights.default(table.write(table_out)), weights_out)
            write_dictionary(table.word_pairs(_LEXICON_CANDIDATES), lexicon_out)
            del table  # Before the reverse one is built.

    return Stage("induce", work, _space_files(run), [*tables, *lexicons, *weights], run.chosen("candidates"), _INDUCED)


def _tune_stage(run: Run) -> Stage:
    outputs = run.weights("tune")

    def work() -> None:
        tuners = [Tuner.untuned(*run.model.models(_INDUCED, direction)) for direction in run.model.directions]
        effort = {"alternations": run.settings.alternations, "rounds": run.settings.mert_rounds}
        tune_on_back_translations(tuners, _held_out(run), _length_ratios(run), seed=run.seed, **effort)
        for tuner, out in zip(tuners, outputs, strict=True):
            write_weights(tuner.weights, out)

    inputs = [*run.tables("induce"), *_tuning_files(run)]
    return Stage("tune", work, inputs, outputs, run.chosen("alternations", "mert_rounds"), _TUNED)


def _synthetic_files(run: Run, number: int) -> list[Path]:
    return run.work(f"synthetic-{number}.{{}}.npz")


def _synthetic_stage(run: Run, number: int, system: System) -> Stage:
    texts, outputs = run.work(TRAIN), _synthetic_files(run, number)

    def work() -> None:
        real = [lines_of_round(text, number - 1, run.settings.sentences) for text in texts]
        decoders = (run.model.decoder(system, direction, NARROW) for direction in run.model.directions)
        made = list(map(translate_all, decoders, real))
        # One aligner learns from both corpora.
        aligned = align_words(real[0] + made[1], made[0] + real[1], passes=run.settings.alignment_passes)
        for part, out in zip(aligned.split(len(real[0])), outputs, strict=True):
            part.save(out)

    inputs, settings = [*texts, *run.model.files(system)], run.chosen("sentences", "alignment_passes")
    return Stage(f"back-translate-{number}", work, inputs, outputs, settings, aligns_words=True)


def _round_stage(run: Run, number: int, system: System) -> Stage:
    rounds = [_synthetic_files(run, earlier) for earlier in range(1, number + 1)]
    lexicons, tables, weights = run.lexicons(WORK_FOLDER), run.tables(system.tables), run.weights(system.tables)

    def work() -> None:
        corpora = [list(map(AlignedText.load, paths)) for paths in rounds]
        extract_tables(corpora, list(map(read_dictionary, lexicons)), tables)
        # MERT would now reward undoing the other direction's own mistakes, so only the length is fitted.
        for direction, sources, ratio, out in zip(
            run.model.directions, _held_out(run), _length_ratios(run), weights, strict=True
        ):
            tuner = Tuner.untuned(*run.model.models(system, direction))
            tuner.fit_length(sources, ratio)
            write_weights(tuner.weights, out)

    inputs = [*(path for paths in rounds for path in paths), *lexicons, *_tuning_files(run)]
    return Stage(system.tables, work, inputs, [*tables, *weights], system=system)


def unsupervised_stages(run: Run, texts: Sequence[Path]) -> Iterator[Stage]:
    yield prepare_stage(run, texts)
    for make in (_embed_stage, _map_stage, _words_stage, _language_model_stage, _induce_stage, _tune_stage):
        yield make(run)
    system = _TUNED
    for number in range(1, run.settings.rounds + 1):
        yield _synthetic_stage(run, number, system)
        system = System(_TEXT, f"round-{number}", f"round-{number}")
        yield _round_stage(run, number, system)
