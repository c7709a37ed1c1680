"""What a trained model gives besides translations: each stage's BLEU, and its parts in the formats of Moses."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from xlfast.corpus.languages import check_order
from xlfast.errors import InputError
from xlfast.evaluation.bleu import TextScores, score
from xlfast.evaluation.segments import Segments, check_parallel
from xlfast.io import StrPath, atomic_folder
from xlfast.smt import moses
from xlfast.smt.costs import Cost
from xlfast.smt.decoder import DEFAULT, Search
from xlfast.smt.folder import ModelFolder
from xlfast.smt.translation import Translator


@dataclass(frozen=True)
class StageResult:
    """`scores` is by direction, such as "fr-en". It is empty for a stage that makes no system."""

    cost: Cost | None
    scores: dict[str, TextScores] = field(default_factory=dict)

    def as_dict(self) -> dict[str, object]:
        scores = {direction: found.as_dict() for direction, found in self.scores.items()}
        return {"cost": asdict(self.cost) if self.cost else None, "scores": scores}


def score_stages(
    folder: StrPath,
    parallel: Sequence[StrPath],
    *,
    stages: Sequence[str] = (),
    search: Search = DEFAULT,
    encoding: str = "utf-8",
) -> dict[str, StageResult]:
    """Score `stages`, or all, on two raw parallel files in the order of the model's languages."""
    model = ModelFolder.open(folder)
    model.system(None)
    for stage in stages:
        model.system(stage)
    if len(parallel) != len(model.languages):
        raise InputError("give two parallel files, one for each language")
    check_order(parallel, model.languages)
    texts = [Segments.read(path, "the text", encoding) for path in parallel]
    check_parallel(texts)
    results = {stage: StageResult(model.costs.get(stage)) for stage in stages or [*model.costs, *model.systems]}
    for stage in filter(model.systems.__contains__, results):
        for direction, source, reference in zip(model.directions, texts, reversed(texts), strict=True):
            translations = Translator(folder, direction[0], stage=stage, search=search).translate(source.lines)
            results[stage].scores["-".join(direction)] = score(translations, reference.lines, lang=direction[1])
    return results


def export(folder: StrPath, out: StrPath, *, source: str | None = None, stage: str | None = None) -> list[Path]:
    """Write one direction's phrase table, reordering table, ARPA model and weights into `out`, and return the files."""
    model = ModelFolder.open(folder)
    system, direction = model.system(stage), model.direction_from(source)
    if system.weights is None:
        raise InputError(f"word-by-word translation is only a dictionary: {model.lexicon(system.tables, direction)}")
    table, language_model = model.models(system, direction)
    with atomic_folder(out, replaces=["reordering-table.gz"]) as staging:
        reordering = staging / "reordering-table.gz" if table.has_reordering else None
        moses.write_table(table, staging / "phrase-table.gz", reordering=reordering)
        language_model.write_arpa(staging / "lm.arpa.gz")
        moses.write_weights(moses.read_weights(model.weights(system.weights, direction)), staging / "weights.ini")
        return sorted(Path(out, path.name) for path in staging.iterdir())
