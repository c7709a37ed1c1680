"""The HTML report: one file that needs no network, with its figures inside it."""

import base64
import io
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import numpy as np

from xlfast import __version__
from xlfast.corpus.extra import require
from xlfast.io import atomic_output
from xlfast.report.canvas import Figure, drawing
from xlfast.report.figures import pairs_figure
from xlfast.study import figures
from xlfast.study.cells import SPACE_KEYS, tuning_of
from xlfast.study.config import Study
from xlfast.study.results import SETTING_KEYS, StudyResult, grouped
from xlfast.study.tasks import Record

REPORT_FILE = "report.html"

_AVERAGED = ("p1", "p1_low", "p1_high", "p5", "p1_different", "p1_all_words", "p1_common")

jinja2 = require("jinja2", "study")


def _embedded(figure: Figure) -> str:
    """Return the figure as a data address. Its letters are outlines, so every script shows without a font."""
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _over_seeds(rows: Sequence[Record]) -> list[Record]:
    means = []
    for runs in grouped(rows, [*SPACE_KEYS, "method"]).values():
        mean = runs[0] | {"runs": len(runs), "failed": sum(run.get("verdict") == "failed" for run in runs)}
        means.append(mean | {name: fmean(run[name] for run in runs) for name in _AVERAGED if mean[name] is not None})
    return means


def _varying(rows: Sequence[Record], within: Sequence[str], keys: Sequence[str]) -> list[Record]:
    """Return the rows that have a fellow: one that agrees in `within`, and differs in `keys`."""
    return [row for group in grouped(rows, within).values() if len(grouped(group, keys)) > 1 for row in group]


def _dimension_sections(means: Sequence[Record], styles: figures.Styles) -> list[Record]:
    sections = []
    swept = _varying(means, ["pair", "segmentation", "embedding"], ["dimension"])
    for (segmentation, embedding), rows in grouped(swept, ["segmentation", "embedding"]).items():
        lines = grouped(rows, ["pair", "method"])
        sections.append(
            {
                "heading": f"Segmentation: {segmentation}. Embedding: {embedding}",
                "figure": _embedded(figures.dimension_figure(rows, styles)),
                "columns": sorted({row["dimension"] for row in rows}),
                "lines": [{row["dimension"]: row for row in line} for line in lines.values()],
            }
        )
    return sections


def _variant_sections(means: Sequence[Record]) -> list[Record]:
    sections = []
    varied = _varying(means, ["pair", "dimension", "method"], ["segmentation", "embedding"])
    for (dimension,), found in grouped((row for row in varied if row["common_words"]), ["dimension"]).items():
        axes = [key for key in ("segmentation", "embedding") if _varying(found, ["pair"], [key])]
        rows = [row | {"variant": ", ".join(row[key] for key in axes)} for row in found]
        sections.append(
            {
                "heading": f"Dimension {dimension}",
                "figure": _embedded(figures.variant_figure(rows)),
                "columns": list(dict.fromkeys(row["variant"] for row in rows)),
                "lines": [{row["variant"]: row for row in line} for line in grouped(rows, ["pair", "method"]).values()],
            }
        )
    return sections


def _with_starts(rows: Sequence[Record]) -> list[Record]:
    """Name each row's start by its initialisation and, if the study has several, its embedding kind."""
    several = len({row["embedding"] for row in rows} - {None}) > 1
    return [
        row | {"start": row["initialisation"] + (f", {row['embedding']}" if several and row["embedding"] else "")}
        for row in rows
    ]


def _translation_sections(result: StudyResult, means: Sequence[Record], styles: figures.Styles) -> list[Record]:
    lexicons = {key: found[0] for key, found in grouped(means, [*SPACE_KEYS, "method"]).items()}
    runs = grouped((row for row in _with_starts(result.translation) if "validations" in row), SETTING_KEYS)
    sections = []
    for setting, systems in grouped(_with_starts(result.bleu), SETTING_KEYS).items():
        splits = grouped(systems, ["split"])
        shown = splits.get(("test",)) or splits["dev",]
        lines = []
        for found in grouped(systems, ["start", "freeze", "joint"]).values():
            space = tuple(found[0][key] for key in (*SPACE_KEYS, "initialisation"))
            by_split = {system["split"]: system for system in found}
            lines.append(found[-1] | by_split | {"tuning": tuning_of(found[0]), "lexicon": lexicons.get(space)})
        sections.append(
            dict(zip(SETTING_KEYS, setting, strict=True))
            | {
                "split": shown[0]["split"],
                "has_both": len(splits) > 1,
                "steps": sorted({run["steps"] for run in runs[setting]}),
                "signatures": next(run["signatures"] for run in runs[setting] if "signatures" in run),
                "lines": lines,
                "figure": _embedded(figures.bleu_figure(shown)),
                "progress": _embedded(figures.progress_figure(runs[setting], styles)),
            }
        )
    return sections


def _projection_sections(rows: Sequence[Record]) -> list[Record]:
    sections = []
    for maps in grouped((row for row in rows if row.get("projection")), ["pair"]).values():
        best = max(maps, key=lambda row: row["p1"])
        pairs, before, after = (best["projection"][key] for key in ("pairs", "before", "after"))
        with drawing(word for pair in pairs for word in pair):
            figure = pairs_figure(pairs, np.array(before), np.array(after), width=11)
            sections.append(best | {"figure": _embedded(figure), "pairs": pairs})
    return sections


def write_page(result: StudyResult, study: Study, folder: Path) -> None:
    scored = [row for row in result.lexicon if row["status"] == "done"]
    means = _over_seeds(scored)
    names = [row["method"] for row in result.lexicon] + [row["start"] for row in _with_starts(result.translation)]
    styles = figures.styles_for(names)
    with drawing([*names, *study.pairs, *study.segmentations, *study.embeddings]):
        sections = {
            "dimensions": _dimension_sections(means, styles),
            "variants": _variant_sections(means),
            "translations": _translation_sections(result, means, styles),
            "projections": _projection_sections(scored),
        }
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(template).render(
        sections, result=result, means=means, evaluation=study.evaluation, version=__version__
    )
    with atomic_output(folder / REPORT_FILE) as file:
        file.write(page.encode(errors="backslashreplace"))
