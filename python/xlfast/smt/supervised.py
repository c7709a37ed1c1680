"""The stages from parallel text to a translation system."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from xlfast.corpus.lines import block_of, write_blocks
from xlfast.io.scratch import scratch_folder
from xlfast.smt.extraction import extract_table
from xlfast.smt.folder import System
from xlfast.smt.language_model import estimate
from xlfast.smt.moses import write_weights
from xlfast.smt.plan import Run, Stage
from xlfast.smt.text import prepare_pairs, tokenised_lines
from xlfast.smt.tuning import Tuner
from xlfast.smt.unsupervised import TRAIN, prepare_stage
from xlfast.smt.word_alignment import AlignedText, align_words

_NAME = "supervised"
_SYSTEM = System(_NAME, _NAME, _NAME)
_HELD_OUT = "parallel-held-out.{}"
_ALIGNED_FILE = "parallel.npz"
_ALIGNMENT_PASSES = 5


def _estimate(lines: Sequence[str], held_out: Sequence[str], more: Sequence[Path], out: Path) -> None:
    """A line that `more` repeats is left out: tuning must not meet lines that the model has learned."""
    taken = {*lines, *held_out}
    others = (line for path in more for line in tokenised_lines(path) if line not in taken)
    with scratch_folder(out.parent) as scratch:
        write_blocks((f"{line}\n".encode() for line in chain(lines, others)), scratch / "text")
        estimate(scratch / "text", out)


def _align_stage(run: Run, parallel: Sequence[Path], monolingual: Sequence[Path]) -> Stage:
    casing, models, held_out_files = run.casing(_NAME), run.language_models(_NAME), run.work(_HELD_OUT)
    aligned = run.model.work(_ALIGNED_FILE)

    def work() -> None:
        langs, lines = run.model.languages, run.settings.held_out
        parts = prepare_pairs(parallel, casing, langs=langs, held_out_lines=lines, seed=run.seed, encoding=run.encoding)
        train, held_out = (list(zip(*pairs, strict=True)) for pairs in parts)
        for side in range(len(langs)):
            write_blocks([block_of(held_out[side])], held_out_files[side])
            _estimate(train[side], held_out[side], monolingual[side : side + 1], models[side])
        align_words(train[0], train[1], passes=_ALIGNMENT_PASSES).save(aligned)

    settings = run.chosen("held_out") | {"encoding": run.encoding}
    outputs = [*casing, *models, *held_out_files, aligned]
    return Stage("align", work, [*parallel, *monolingual], outputs, settings, aligns_words=True)


def _supervised_stage(run: Run) -> Stage:
    tables, weights, held_out_files = run.tables(_NAME), run.weights(_NAME), run.work(_HELD_OUT)
    aligned = run.model.work(_ALIGNED_FILE)
    # As many rounds as a direction of the unsupervised system gets.
    rounds = max(run.settings.alternations, 1) * run.settings.mert_rounds

    def work() -> None:
        text = AlignedText.load(aligned)
        sources, references = (list(tokenised_lines(path)) for path in held_out_files)
        for direction, table, out in zip(run.model.directions, tables, weights, strict=True):
            extract_table(text, table)
            tuner = Tuner.untuned(*run.model.models(_SYSTEM, direction))
            tuner.mert(sources, references, rounds=rounds, seed=run.seed)
            write_weights(tuner.weights, out)
            text, sources, references = text.swapped(), references, sources

    inputs = [aligned, *held_out_files, *run.language_models(_NAME)]
    return Stage(_NAME, work, inputs, [*tables, *weights], run.chosen() | {"rounds": rounds}, _SYSTEM)


def supervised_stages(run: Run, parallel: Sequence[Path], texts: Sequence[Path]) -> Iterator[Stage]:
    """`texts` are monolingual, and may be none. They join the parallel text in the language models."""
    if texts:
        yield prepare_stage(run, texts)
    yield _align_stage(run, parallel, run.work(TRAIN) if texts else [])
    yield _supervised_stage(run)
