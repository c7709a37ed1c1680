"""The study's figures, drawn from rows of results."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from xlfast.evaluation.statistics import wilson_interval
from xlfast.report.canvas import BLUE, GREY, ORANGE, Axes, Figure, new_figure
from xlfast.study.cells import tuning_of
from xlfast.study.results import grouped
from xlfast.study.schema import RANDOM
from xlfast.study.tasks import Record

Styles = Mapping[str, dict[str, Any]]

_WIDTH = 10.5
_COLOURS = (BLUE, ORANGE, "#1b8a6b", "#8c56a8", "#c29500", "#c7477f", "#45a5d6", "#7a5236", "#7aa832", "#8a8fa8")
_MARKERS = "osD^vPX"
_BASELINE: dict[str, Any] = {"color": "#444444", "marker": "*"}
_MOST_COLUMNS = 4


def styles_for(names: Iterable[str]) -> Styles:
    """Give each name a colour and a marker, so that it looks the same in every figure."""
    others = [name for name in dict.fromkeys(names) if name != RANDOM]
    looks = zip(others, cycle(_COLOURS), cycle(_MARKERS))
    return {RANDOM: _BASELINE} | {name: {"color": colour, "marker": marker} for name, colour, marker in looks}


def _panels(count: int, height: float, depth: int = 1) -> tuple[Figure, list[list[Axes]]]:
    """Return a figure with `count` stacks of `depth` panels, in as many rows as they need."""
    columns = min(count, _MOST_COLUMNS)
    bands = -(-count // columns)
    figure = new_figure(_WIDTH if columns > 1 else _WIDTH * 0.7, height * depth * bands + 0.5)
    grid = figure.add_gridspec(bands * depth, columns)
    places = (divmod(number, columns) for number in range(count))
    stacks = [[figure.add_subplot(grid[band * depth + row, column]) for row in range(depth)] for band, column in places]
    for axes in figure.axes:
        axes.grid(axis="y", color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, stacks


def _legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        inches = 0.8 + 0.075 * max(map(len, entries))  # Of one entry, with its mark.
        columns = max(int(figure.get_figwidth() / inches), 1)
        figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=min(len(entries), columns))


def _one_scale(figure: Figure) -> None:
    """Let the panels' heights be compared."""
    top = max(5, *(axes.get_ylim()[1] for axes in figure.axes))
    for axes in figure.axes:
        axes.set_ylim(0, top)


def _percentages(rows: Sequence[Record], share: str, words: str) -> tuple[Any, Any]:
    """Return the rows' shares in percent, and how far each one's 95% interval reaches below and above it."""
    values = np.array([row[share] for row in rows])
    ends = np.array([wilson_interval(round(row[share] * row[words]), row[words]) for row in rows])
    return 100 * values, 100 * np.abs(ends.T - values)


def _accuracy_lines(axes: Axes, rows: Sequence[Record], share: str, words: str, styles: Styles) -> None:
    lines = grouped((row for row in rows if row[share] is not None), ["method"])
    span = max(row["dimension"] for row in rows) / min(row["dimension"] for row in rows)
    for number, ((method,), points) in enumerate(lines.items()):
        points.sort(key=lambda row: row["dimension"])
        nudge = span ** (0.015 * (number - (len(lines) - 1) / 2))  # So that equal scores do not hide each other.
        dimensions, style = nudge * np.array([row["dimension"] for row in points]), styles[method]
        values, reach = _percentages(points, share, words)
        axes.vlines(dimensions, values - reach[0], values + reach[1], color=style["color"], alpha=0.45, linewidth=1)
        axes.plot(dimensions, values, label=method, markersize=5, linewidth=1.4, clip_on=False, **style)
        failed = np.array([row["failed"] > 0 for row in points])
        hollow: dict[str, Any] = style | {"linestyle": "", "markerfacecolor": "white", "markersize": 5, "zorder": 3}
        if failed.any():
            axes.plot(dimensions[failed], values[failed], clip_on=False, **hollow)


def dimension_figure(rows: Sequence[Record], styles: Styles) -> Figure:
    """A column for each pair: P@1 on all test pairs, above P@1 on those of two spellings."""
    pairs = grouped(rows, ["pair"])
    figure, stacks = _panels(len(pairs), 2.6, depth=2)
    for ((pair,), found), (upper, lower) in zip(pairs.items(), stacks, strict=True):
        _accuracy_lines(upper, found, "p1", "covered_words", styles)
        _accuracy_lines(lower, found, "p1_different", "different_words", styles)
        upper.axhline(100 * found[0]["copy_baseline"], color=GREY, linestyle="--", lw=1, label="copying the word")
        dimensions = sorted({row["dimension"] for row in found})
        for axes in (upper, lower):
            axes.set_xscale("log")
            axes.set_xticks(dimensions, list(map(str, dimensions)))
            axes.set_xticks([], minor=True)
            axes.tick_params(axis="x", labelrotation=90 * (len(dimensions) > 5), labelsize=8)
        upper.set_title(pair)
        lower.set_xlabel("dimension")
    for upper, lower in stacks[::_MOST_COLUMNS]:
        upper.set_ylabel("P@1 (%), all pairs")
        lower.set_ylabel("P@1 (%), two spellings")
    _one_scale(figure)
    _legend(figure)
    return figure


def variant_figure(rows: Sequence[Record]) -> Figure:
    """A panel for each pair, with a bar for each method and each `variant` of the vectors."""
    pairs, styles = grouped(rows, ["pair"]), styles_for(row["variant"] for row in rows)
    figure, stacks = _panels(len(pairs), 3.6)
    for ((pair,), found), (axes,) in zip(pairs.items(), stacks, strict=True):
        methods, variants = list(dict.fromkeys(row["method"] for row in found)), grouped(found, ["variant"])
        width = 0.8 / len(variants)
        for number, ((variant,), bars) in enumerate(variants.items()):
            places = [methods.index(row["method"]) - 0.4 + (number + 0.5) * width for row in bars]
            values, reach = _percentages(bars, "p1_common", "common_words")
            lines = {"linewidth": 0.7, "ecolor": "#333333"}
            axes.bar(places, values, width, yerr=reach, error_kw=lines, color=styles[variant]["color"], label=variant)
        axes.set_xticks(range(len(methods)), methods, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_title(pair)
    for (axes,) in stacks[::_MOST_COLUMNS]:
        axes.set_ylabel("P@1 (%), common words")
    _one_scale(figure)
    _legend(figure)
    return figure


def bleu_figure(systems: Sequence[Record]) -> Figure:
    """A row for each `start`, and in it a mark for each way of treating the tables: BLEU, and the gain over random."""
    starts = list(dict.fromkeys(system["start"] for system in systems))
    tunings = grouped(({**system, "tuning": tuning_of(system)} for system in systems), ["tuning"])
    styles, has_gains = styles_for(name for (name,) in tunings), any(system["p"] is not None for system in systems)
    figure = new_figure(_WIDTH, 1.3 + len(starts) * (0.2 + 0.13 * len(tunings)))
    panels = figure.subplots(1, 1 + has_gains, sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, ("bleu", "gain"), strict=False):
        for number, ((tuning,), found) in enumerate(tunings.items()):
            shown = [system for system in found if system[measure] is not None]
            places = [starts.index(row["start"]) + 0.7 * ((number + 0.5) / len(tunings) - 0.5) for row in shown]
            ends = ([row[f"{measure}_{end}"] for row in shown] for end in ("low", "high"))
            axes.hlines(places, *ends, color=styles[tuning]["color"], linewidth=1.4)
            axes.plot([row[measure] for row in shown], places, linestyle="", label=tuning, **styles[tuning])
        for system in systems:
            if system["initialisation"] == RANDOM:
                axes.axvline(system[measure] or 0, color=GREY, linestyle="--", linewidth=1, zorder=0)
        axes.set_xlabel(f"{systems[0]['split']} BLEU" if measure == "bleu" else "gain over a random start")
        axes.set_yticks(np.arange(len(starts) - 1) + 0.5, minor=True)
        axes.grid(axis="y", which="minor", color="#e6e6e6")
        axes.tick_params(axis="y", which="both", length=0)
    panels[0].set_yticks(range(len(starts)), starts)
    panels[0].set_ylim(len(starts) - 0.5, -0.5)
    _legend(figure)
    return figure


def progress_figure(runs: Sequence[Record], styles: Styles) -> Figure:
    """A column for each way of treating the tables: their lexicon accuracy, above the dev set's token accuracy."""
    baselines = [run for run in runs if run["initialisation"] == RANDOM]
    others = [{**run, "tuning": tuning_of(run)} for run in runs if run["initialisation"] != RANDOM]
    tunings = grouped(others, ["tuning"]) or {("fine-tuned",): []}
    figure, stacks = _panels(len(tunings), 2.6, depth=2)
    for ((tuning,), found), stack in zip(tunings.items(), stacks, strict=True):
        for axes, first, measure in zip(stack, stacks[0], ("lexicon", "accuracy"), strict=True):
            for run in (*baselines, *found):
                points = [(row["step"], 100 * row[measure]) for row in run["validations"] if row[measure] is not None]
                axes.plot(*np.reshape(points, (-1, 2)).T, label=run["start"], ms=3.5, lw=1.3, **styles[run["start"]])
            if axes is not first:
                axes.sharey(first)
        stack[0].set_title(tuning)
        stack[1].set_xlabel("update")
    for axes in figure.axes:
        axes.autoscale()
    for upper, lower in stacks[::_MOST_COLUMNS]:
        upper.set_ylabel("lexicon accuracy (%)")
        lower.set_ylabel("dev token accuracy (%)")
    _legend(figure)
    return figure
