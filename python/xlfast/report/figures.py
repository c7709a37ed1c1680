"""The three figures, drawn from plain arrays and records."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from xlfast.dense import Floats, Indices
from xlfast.report.canvas import BLUE, GREY, ORANGE, Figure, new_figure, place_labels, printable

_NAMED_STAGES = 10


def pairs_figure(pairs: Sequence[tuple[str, str]], before: Floats, after: Floats, *, width: float = 14) -> Figure:
    """`before` and `after` are (2, pairs, 2): the source points, then the target points."""
    figure = new_figure(width, width / 2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, points, title in zip(panels, (before, after), ("Before mapping", "After mapping"), strict=True):
        axes.plot(points[:, :, 0], points[:, :, 1], color=GREY, linewidth=0.6, alpha=0.6, zorder=1)
        axes.scatter(*points[0].T, s=16, color=BLUE, marker="o", label="source", zorder=2)
        axes.scatter(*points[1].T, s=18, color=ORANGE, marker="^", label="target", zorder=2)
        axes.set(title=title, xlabel="first principal component")
        axes.margins(0.1)
    panels[0].set_ylabel("second principal component")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")

    # A word in several pairs is written once.
    places = {(side, pair[side]): row for row, pair in enumerate(pairs) for side in (0, 1)}
    sides, words, rows = [side for side, _ in places], [word for _, word in places], list(places.values())
    for axes, points in zip(panels, (before, after), strict=True):
        place_labels(axes, points[sides, rows], words, [(BLUE, ORANGE)[side] for side in sides])
    return figure


def training_figure(history: Sequence[Mapping[str, Any]], method: str) -> Figure:
    """Draw each stage's objective in turn. Stages may differ in width and vocabulary, so no line joins them."""
    figure = new_figure(9, 4.5)
    axes = figure.subplots()
    stages = [
        (name, [record["objective"] for record in run])
        for name, run in groupby(history, lambda record: record["stage"])
    ]
    done = 0
    for number, (name, objectives) in enumerate(stages):
        style = {"label": name} if len(stages) - number <= _NAMED_STAGES else {"color": GREY}
        axes.plot(done + 1 + np.arange(len(objectives)), objectives, marker=".", markersize=4, **style)
        done += len(objectives)
    axes.set(title=f"Training by {method}", xlabel="recorded step", ylabel="objective (higher is better)")
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    if stages:
        figure.legend(loc="outside right upper")
    else:
        axes.text(0.5, 0.5, "This map was solved in one step.", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
    return figure


def _skew(counts: Indices) -> float:
    return float(np.mean((counts - counts.mean()) ** 3) / max(counts.std(), 1e-9) ** 3)


def hubness_figure(counts: Mapping[str, Indices], k: int, hubs: Mapping[str, int]) -> Figure:
    """`counts` tell, by rule, how many source words have each target among their `k` nearest. `hubs` are rows."""
    figure = new_figure(12, 5)
    spread, worst = figure.subplots(1, 2, width_ratios=[3, 2])
    for number, ((rule, found), colour) in enumerate(zip(counts.items(), (ORANGE, BLUE), strict=True)):
        at_least = np.bincount(found)[::-1].cumsum()[::-1]
        label = f"{rule}: skew {_skew(found):.1f}, {np.mean(found == 0):.1%} of targets in no list"
        spread.step(np.arange(len(at_least)), at_least, where="post", color=colour, label=label)
        bars = worst.barh(np.arange(len(hubs)) + 0.4 * number - 0.2, found[list(hubs.values())], 0.4, color=colour)
        worst.bar_label(bars, padding=2, fontsize=8)
    spread.set(title="Hubness", xlabel=f"source words that list a target among their {k} nearest")
    spread.set(yscale="log", ylabel="targets in at least this many lists")
    spread.yaxis.set_major_formatter("{x:,.0f}")
    spread.yaxis.set_minor_formatter("")
    spread.legend(loc="upper right")
    worst.set(title="The greatest hubs by cosine", xlabel="lists")
    worst.set_yticks(range(len(hubs)), list(map(printable, hubs)))
    worst.invert_yaxis()
    return figure
