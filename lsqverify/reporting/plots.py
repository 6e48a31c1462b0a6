"""Plots as SVG, with their text kept as text."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lsqverify.reporting.model import Plot, power_of_ten, printable

# report.css finds these colours by their values, and swaps them for the reader's theme.
INK, RULE, BLUE, RED = "#1f2328", "#d9dde3", "#1f6fb8", "#c62f22"
_LONGEST_NAME, _LONGEST_TITLE = 18, 42
_LOOKS: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "markersize": 3.6, "markeredgewidth": 0, "color": BLUE},
    "cross": {"marker": "x", "markersize": 4.4, "markeredgewidth": 1.1, "color": RED},
    "ring": {"marker": "o", "markersize": 7, "fillstyle": "none", "color": INK},
    "faint": {
        "marker": "o",
        "markersize": 3.6,
        "fillstyle": "none",
        "markeredgewidth": 0.6,
        "color": INK,
    },
    "dashed": {"linestyle": "--", "linewidth": 1.1, "color": INK},
    "dotted": {"linestyle": ":", "linewidth": 1.4, "color": INK},
}
_CROWDED = 60
"""Rings shrink from so many points."""
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "lsqverify",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "legend.columnspacing": 1.1,
    "legend.handletextpad": 0.3,
    "legend.handlelength": 1.6,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
}


def _clipped(text: str, length: int) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def _draw(axes: Axes, plot: Plot) -> None:
    for series in plot.series:
        look = {"linestyle": "none", **_LOOKS[series.style]}
        if series.style == "ring" and len(series.points) > _CROWDED:
            look |= {"markersize": 4.5, "markeredgewidth": 0.5}
        x, y = ([point[k] for point in series.points] for k in (0, 1))
        axes.plot(x, y, label=series.label, **look)
    axes.set(xlim=plot.x.limits, ylim=plot.y.limits, xlabel=plot.x.label, ylabel=plot.y.label)
    axes.set_title(_clipped(plot.title, _LONGEST_TITLE), fontweight="bold")
    for drawn, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        drawn.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 4, 5, 10], min_n_ticks=1))
        if axis.names:
            drawn.set_ticks(
                range(len(axis.names)), [_clipped(n, _LONGEST_NAME) for n in axis.names]
            )
        elif axis.decades:
            drawn.set_major_formatter(lambda value, _: power_of_ten(value))


def svg(plots: Sequence[Plot], transparent: bool = True) -> str:
    """Side by side, over the legend of the first."""
    names = len(plots[0].y.names)
    size = (4.7 if len(plots) == 1 else 3.6 * len(plots), 1.45 + 0.21 * names if names else 3.5)
    text = io.StringIO()
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # The viewer draws the text, with whatever fonts it has.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(size, layout="constrained")
        for index, plot in enumerate(plots, 1):
            _draw(figure.add_subplot(1, len(plots), index), plot)
        figure.legend(
            handles=figure.axes[0].lines, loc="outside lower center", ncols=5, frameon=False
        )
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=transparent, metadata=metadata)
    drawing = text.getvalue()
    # Several drawings share a page, where the ids of their groups would collide.
    return re.sub(r'(?<=<g) id="[^"]*"|(?<=\n) +', "", drawing[drawing.index("<svg") :])
