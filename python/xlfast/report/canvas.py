"""Matplotlib set-up: style, fonts for the labels' scripts, and labels that keep clear of each other."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from xlfast.dense import Floats
from xlfast.errors import MissingExtraError, XlfastWarning

try:
    import fontpkg
    import matplotlib
    from matplotlib import font_manager
    from matplotlib.axes import Axes as Axes
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise MissingExtraError(f'pictures need {error.name}, which comes with: pip install ".[plot]"') from error

BLUE, ORANGE, GREY = "#1f62a8", "#c8551b", "#9a9a9a"

_FAMILIES = ["DejaVu Sans", "Noto Sans Devanagari"]
_LONGEST_LABEL = 24
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A word may hold dollar signs.
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.dpi": 130,
    "svg.fonttype": "path",
    "svg.hashsalt": "xlfast",  # The same figure gives the same file.
}


def printable(word: str) -> str:
    text = "".join(letter if letter.isprintable() or letter in "\u200c\u200d" else "\ufffd" for letter in word)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _families_for(words: Iterable[str]) -> list[str]:
    """Return our fonts, and then any installed ones that the words still need."""
    if _FAMILIES[1] not in font_manager.get_font_names():
        font_manager.fontManager.addfont(fontpkg.path(_FAMILIES[1]))
    missing = {ord(letter) for word in words for letter in printable(word)}
    families = []
    for family in [*_FAMILIES, *sorted(font_manager.get_font_names())]:
        if missing and not family.startswith("Last Resort"):
            font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
            covered = missing & font.get_charmap().keys()
            families += [family] if covered else []
            missing -= covered
    if missing:
        message = f"no installed font has {chr(min(missing))!r}; install one for its script, such as a Noto font"
        warnings.warn(message, XlfastWarning, stacklevel=2)
    return list(dict.fromkeys([_FAMILIES[0], *families]))


@contextmanager
def drawing(words: Iterable[str]) -> Iterator[None]:
    """Hold the style while figures that show `words` are drawn and saved."""
    with matplotlib.rc_context(_STYLE | {"font.family": _families_for(words)}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_figure(width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def place_labels(axes: Axes, points: Floats, words: Sequence[str], colours: Sequence[str]) -> None:
    """Write each word at the nearest free place around its point. The figure's layout must be final."""
    spots, frame = axes.transData.transform(points), axes.get_window_extent()
    taken = np.hstack([spots - 4, spots + 4])
    angles = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202])
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    gaps = np.repeat([6, 14, 26, 42, 62, 90, 130], len(angles))[:, None]
    directions = np.tile(directions, (len(gaps) // len(angles), 1))
    for point, spot, word, colour in zip(points, spots, words, colours, strict=True):
        label = axes.text(point[0], point[1], printable(word), color=colour, ha="center", va="center", fontsize=9)
        half = np.array(label.get_window_extent().size) / 2 + 1
        centres = spot + directions * gaps + directions / np.abs(directions).max(axis=1, keepdims=True) * half
        low, high = centres - half, centres + half
        shared = np.minimum(high[:, None], taken[:, 2:]) - np.maximum(low[:, None], taken[:, :2])
        outside = (low < frame.min).any(axis=1) | (high > frame.max).any(axis=1)
        best = int(np.argmin(shared.clip(0).prod(axis=2).sum(axis=1) + 1e6 * outside))
        taken = np.vstack([taken, np.concatenate([low[best], high[best]])])
        label.set_position(tuple(axes.transData.inverted().transform(centres[best])))
        if gaps[best, 0] > 14:
            ends = axes.transData.inverted().transform([spot, np.clip(spot, low[best], high[best])])
            axes.plot(*ends.T, color=colour, linewidth=0.4, linestyle=":", scalex=False, scaley=False)
