"""A study's results: a row for each cell, and the means over seeds with their tests against the baseline."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from xlfast import __version__
from xlfast.evaluation.bootstrap import Estimate
from xlfast.io import atomic_output
from xlfast.io.dictionary import guarded
from xlfast.study.cells import TRANSLATION_KEYS, Cell
from xlfast.study.schema import RANDOM
from xlfast.study.tasks import Outcome, Record, write_json

RESULTS_VERSION = 1
RESULTS_FILE = "results.json"
TABLE_FILES = {name: f"{name}.csv" for name in ("lexicon", "translation", "bleu")}
SPLITS = ("dev", "test")

SETTING_KEYS = ("grid", "pair", "segmentation", "dimension")  # A model and its baseline agree in these.


@dataclass(frozen=True)
class StudyResult:
    """`lexicon` and `translation` have a row for each cell, and `bleu` one for each system and split, over seeds."""

    title: str
    description: str
    lexicon: list[Record]
    translation: list[Record]
    bleu: list[Record]

    def cells(self, status: str) -> list[Record]:
        """Return the rows that are "done", "pending" or ended in an "error"."""
        return [row for row in (*self.lexicon, *self.translation) if row["status"] == status]


def grouped(rows: Iterable[Record], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Record]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[key] for key in keys)].append(row)
    return dict(groups)


def _split_columns(split: str, scores: Record) -> Record:
    low, high = scores["intervals"]["bleu"]
    columns = {name: scores[name] for name in ("bleu", "chrf", "multi_bleu", "resampled_bleu")}
    return {f"{split}_{name}": value for name, value in (columns | {"bleu_low": low, "bleu_high": high}).items()}


def _row(cell: Cell, outcomes: Mapping[str, Outcome]) -> Record:
    ended = {role: outcomes.get(task.name, Outcome("pending")) for role, task in cell.tasks.items()}
    statuses = {outcome.status for outcome in ended.values()}
    row = {"cell": cell.name, **cell.place}
    row["status"] = next(status for status in ("error", "pending", "done") if status in statuses)
    row["error"] = next((outcome.error for outcome in ended.values() if outcome.error), None)
    for role, outcome in ended.items():
        if outcome.status == "done" and role in SPLITS:
            row |= _split_columns(role, outcome.record) | {"signatures": outcome.record["signatures"]}
        elif outcome.status == "done":
            row |= outcome.record
    return row


def _add_common_scores(rows: Sequence[Record]) -> None:
    """Score each space again on just the test words that all segmentations and embedding kinds cover."""
    for group in grouped(rows, ("pair", "dimension", "method")).values():
        answers = [row.pop("correct") for row in group]
        common = set(answers[0]).intersection(*answers)
        for row, correct in zip(group, answers, strict=True):
            row["p1_common"] = fmean(correct[word] for word in common) if common else None
            row["common_words"] = len(common)


def _estimate(runs: Sequence[Record], split: str) -> Estimate:
    return Estimate.mean([Estimate(run[f"{split}_bleu"], np.array(run[f"{split}_resampled_bleu"])) for run in runs])


def _system_rows(rows: Sequence[Record], split: str) -> list[Record]:
    scored = [row for row in rows if f"{split}_bleu" in row]
    baselines = grouped((row for row in scored if row["initialisation"] == RANDOM), SETTING_KEYS)
    keys = [key for key in TRANSLATION_KEYS if key != "seed"]
    systems = []
    for place, runs in grouped(scored, keys).items():
        estimate, values = _estimate(runs, split), [run[f"{split}_bleu"] for run in runs]
        system = dict(zip(keys, place, strict=True)) | {"split": split, "runs": len(runs), "bleu": estimate.value}
        system |= {"bleu_low": estimate.interval[0], "bleu_high": estimate.interval[1]}
        system |= {"worst_run": min(values), "best_run": max(values)}
        system |= {name: fmean(run[f"{split}_{name}"] for run in runs) for name in ("chrf", "multi_bleu")}
        system |= {"failed_alignments": sum(run.get("verdict") == "failed" for run in runs)}
        system |= dict.fromkeys(("gain", "gain_low", "gain_high", "p"))
        baseline = baselines.get(tuple(system[key] for key in SETTING_KEYS))
        if baseline and system["initialisation"] != RANDOM:
            change = estimate.against(_estimate(baseline, split))
            system |= {"gain": change.gain, "gain_low": change.interval[0], "gain_high": change.interval[1]}
            system["p"] = change.p
        systems.append(system)
    return systems


def collect(title: str, description: str, cells: Sequence[Cell], outcomes: Mapping[str, Outcome]) -> StudyResult:
    """Return the results so far. A cell whose tasks have no outcome yet is pending."""
    lexicon, translation = (
        [_row(cell, outcomes) for cell in cells if cell.kind == kind] for kind in ("lexicon", "translation")
    )
    _add_common_scores([row for row in lexicon if row["status"] == "done"])
    systems = [system for split in SPLITS for system in _system_rows(translation, split)]
    for row in translation:
        for split in SPLITS:
            row.pop(f"{split}_resampled_bleu", None)
    return StudyResult(title, description, lexicon, translation, systems)


def _write_csv(rows: Sequence[Record], path: Path) -> None:
    """Write the columns that hold one value each."""
    nested = {name for row in rows for name, value in row.items() if isinstance(value, dict | list)} | {"projection"}
    text = io.StringIO()
    columns = list({name: None for row in rows for name in row if name not in nested})
    table = csv.DictWriter(text, columns, extrasaction="ignore")
    table.writeheader()
    for row in rows:
        table.writerow(
            {name: guarded(" ".join(value.split())) if isinstance(value, str) else value for name, value in row.items()}
        )
    with atomic_output(path) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def write_results(result: StudyResult, folder: Path) -> None:
    write_json({"version": RESULTS_VERSION, "xlfast": __version__, **asdict(result)}, folder / RESULTS_FILE)
    for name, file in TABLE_FILES.items():
        if rows := getattr(result, name):
            _write_csv(rows, folder / file)
        else:
            (folder / file).unlink(missing_ok=True)
