"""From tables and options to alignments: reads the inputs, runs the method and writes up the report."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from xlfast import __version__
from xlfast.dense import Indices
from xlfast.io import DictionarySource, Embeddings, Match, read_dictionary
from xlfast.io.formats.safetensors import HUB_PREFIX
from xlfast.mapping.alignment import SIDES, Alignment
from xlfast.mapping.checkpoints import Checkpoints
from xlfast.mapping.judging import judge_maps
from xlfast.mapping.methods import find_method
from xlfast.mapping.options import Options
from xlfast.mapping.problem import Problem, Solution
from xlfast.mapping.tables import Table, TableSource, digest, join
from xlfast.mapping.transform import Transform
from xlfast.normalisation import Normaliser

REPORT_VERSION = 1

_PIVOT_SAMPLE = 10_000


class Language(NamedTuple):
    """A table to bring to the target, with its own dictionary and checkpoint file."""

    source: TableSource
    dictionary: DictionarySource | None = None
    checkpoint: Path | None = None


def fit_languages(languages: Sequence[Language], target: TableSource, options: Options) -> list[Alignment]:
    """Align each language with `target`. Every input is read and checked before any training starts."""
    for language in languages:
        options.check(has_dictionary=language.dictionary is not None)
    dictionaries = [
        None if language.dictionary is None else read_dictionary(language.dictionary, encoding=options.encoding)
        for language in languages
    ]
    for table in (*(language.source for language in languages), target):
        if isinstance(table, str | Path) and table != "-" and not str(table).startswith(HUB_PREFIX):
            Path(table).stat()  # A mistyped target should not wait for a large source.

    read = partial(Table, steps=options.steps, cutoff=options.cutoff, encoding=options.encoding)
    sources = [
        read(language.source, "source", wanted={word for word, _ in dictionary or ()})
        for language, dictionary in zip(languages, dictionaries, strict=True)
    ]
    target_words = {word for dictionary in dictionaries for _, word in dictionary or ()}
    pivot = read(target, "target", wanted=target_words, keep_given=options.fixed_target)
    matches = [
        dictionary.match(source.training, pivot.training) if dictionary else None
        for source, dictionary in zip(sources, dictionaries, strict=True)
    ]
    return [
        _fit_pair(source, pivot, match, options, language.checkpoint)
        for source, match, language in zip(sources, matches, languages, strict=True)
    ]


def _fit_pair(
    source: Table, target: Table, match: Match | None, options: Options, checkpoint: Path | None
) -> Alignment:
    started = time.perf_counter()
    pairs = match.pairs if match else None
    problem = Problem(
        source.training.vectors,
        target.training.vectors,
        source.training.words,
        target.training.words,
        pairs,
        normalisation=options.steps,
        seed=options.seed,
        spelling=options.spelling and source.has_words and target.has_words,
        fixed_target=options.fixed_target,
        device=options.device,
        checkpoints=Checkpoints(checkpoint, partial(_describe_run, source, target, pairs, options)),
    )
    solution: Solution = find_method(options.method).module.fit(problem, options.method_settings)
    transforms = _transforms(source, target, solution, options)
    maps = solution.source_map, solution.target_map
    given_pairs = len(match.pairs) if match else 0
    report = {
        "version": REPORT_VERSION,
        "xlfast": __version__,
        **judge_maps(
            problem.x, problem.z, maps, given_pairs=given_pairs, device=options.device, frequent=solution.judge
        ),
        **options.describe(),
        "spelling": problem.spelling,
        "source": _describe_table(source),
        "target": _describe_table(target),
        "width": transforms[0].output_width,
        "dictionary": _describe_match(match) if match else None,
        "resumed": problem.checkpoints.resumed,
        "training_seconds": round(time.perf_counter() - started, 3),
        "details": solution.details,
        "history": solution.history,
    }
    blocks = [partial(_mapped_blocks, *side) for side in zip((source, target), transforms, strict=True)]
    return Alignment(dict(zip(SIDES, transforms, strict=True)), report, dict(zip(SIDES, blocks, strict=True)))


def _transforms(source: Table, target: Table, solution: Solution, options: Options) -> tuple[Transform, Transform]:
    if not options.fixed_target:
        return (
            Transform.of(source.width, source.normaliser, solution.source_map),
            Transform.of(target.width, target.normaliser, solution.target_map),
        )
    # The map leads to the normalised target. The target must stay as given, so the source goes on to meet it there.
    assert solution.target_map is None
    scale, offset = target.normaliser.approximate_inverse(join(target.given_blocks(), _PIVOT_SAMPLE).vectors)
    return (
        Transform.of(source.width, source.normaliser, solution.source_map * scale, offset),
        Transform(target.width, Normaliser()),
    )


def _mapped_blocks(table: Table, transform: Transform) -> Iterator[Embeddings]:
    if transform.normaliser is table.normaliser:
        return (Embeddings(block.words, transform.project(block.vectors)) for block in table.normalised_blocks())
    return (Embeddings(block.words, transform.apply(block.vectors)) for block in table.given_blocks())


def _describe_table(table: Table) -> dict[str, Any]:
    return {
        "path": str(table.path) if table.path else None,
        "words": table.count,
        "training_words": len(table.training),
        "width": table.width,
        "digest": table.sample_digest,
    }


def _describe_match(match: Match) -> dict[str, Any]:
    return {
        "pairs": match.total,
        "used": len(match.pairs),
        "unknown_source": len(match.unknown_source),
        "unknown_target": len(match.unknown_target),
        "summary": match.summary(),
    }


def _describe_run(source: Table, target: Table, pairs: Indices | None, options: Options) -> dict[str, str]:
    choices = options.describe()
    settings = {f"setting {name}": value for name, value in choices.pop("settings").items()}
    inputs = {
        "the source vectors": digest(source.training),
        "the target vectors": digest(target.training),
        "the dictionary": "none" if pairs is None else hashlib.sha256(pairs.tobytes()).hexdigest()[:12],
    }
    return {name: str(value) for name, value in (choices | settings | inputs).items()}
