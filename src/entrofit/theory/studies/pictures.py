"""A study's picture: its measured curves, beside a sketch of what lies behind them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from entrofit.plot.style import FIT, OUTLIER, REFERENCE, SAMPLE
from entrofit.runtime import Floats
from entrofit.theory.integrals import Function
from entrofit.theory.studies.measurements import Curves

COLOURS = (FIT, OUTLIER, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# Each is smaller than the last, so that curves which coincide both show.
MARKERS = (("o", 8), ("s", 4.5), ("^", 4.5), ("D", 3), ("v", 3))
PANEL_INCHES, DOTS_PER_INCH = (4.0, 4.3), 100
SHOWN_ROWS = 1000


@dataclass(frozen=True)
class Trend:
    """One measure against n, for the cases whose name has `among` in it.

    `level` draws a labelled line, and `rate` one that falls as n ** (-1 / rate). `bound` is a second
    measure, drawn dotted.
    """

    title: str
    measure: str
    among: str = ""
    level: tuple[str, float] | None = None
    rate: int | None = None
    bound: str | None = None
    logarithmic: bool = True

    def __call__(self, ax: Axes, curves: Curves, seed: int) -> None:
        shown = [
            curve for (case, name), curve in curves.items() if name == self.measure and self.among in case
        ]
        for curve, colour, (marker, size) in zip(shown, cycle(COLOURS), cycle(MARKERS)):
            label = curve.case.removeprefix(f"{self.among}, ")
            ax.plot(curve.sizes, curve.means, color=colour, marker=marker, markersize=size, label=label)
            # A band that reached zero would flatten a logarithmic axis.
            low = np.maximum(curve.means - curve.stderrs, curve.means / 4)
            ax.fill_between(
                curve.sizes, low, curve.means + curve.stderrs, color=colour, alpha=0.15, linewidth=0
            )
            if self.bound:
                bound = curves[curve.case, self.bound]
                ax.plot(bound.sizes, bound.means, ":", color=colour, label=f"{label}: {self.bound}")
        if self.level:
            ax.axhline(self.level[1], color=REFERENCE, linestyle="--", linewidth=1, label=self.level[0])
        if self.rate:
            sizes, start = shown[0].sizes, max(curve.means[0] for curve in shown)
            guide = start * (sizes / sizes[0]) ** (-1 / self.rate)
            ax.plot(sizes, guide, "--", color=REFERENCE, linewidth=1, label=f"the rate n^(-1/{self.rate})")
        ax.set(title=self.title, xlabel="n", ylabel=self.measure, xscale="log")
        if self.logarithmic:
            ax.set_yscale("log")
            ax.yaxis.set_minor_formatter(NullFormatter())
            bottom, top = ax.get_ylim()
            if top < 100 * bottom:
                ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
                ax.yaxis.set_major_formatter("{x:g}")


Panel = Callable[[Axes, Curves, int], None]


def draw_functions(ax: Axes, x: Floats, functions: Mapping[str, Function], truth: Function) -> None:
    ax.plot(x, truth(x), "--", color=REFERENCE, linewidth=1, label="truth", zorder=3)
    for (label, function), colour in zip(functions.items(), cycle(COLOURS)):
        ax.plot(x, function(x), color=colour, linewidth=1.2, label=label)
    ax.set_xlabel("x")


def draw_rows(ax: Axes, x: Floats, y: Floats) -> None:
    ax.plot(x[:SHOWN_ROWS], y[:SHOWN_ROWS], ".", color=SAMPLE, markersize=3, zorder=1)
    ax.set(xlabel="x", ylabel="y")


def compose(title: str, panels: Sequence[Panel], curves: Curves, seed: int) -> Figure:
    width, height = PANEL_INCHES
    figure = Figure((width * len(panels), height), DOTS_PER_INCH, layout="constrained")
    figure.suptitle(title, fontweight="bold")
    for panel, ax in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax, curves, seed)
        ax.title.set_fontsize("medium")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False, fontsize=8)
    return figure


def rendered(figure: Figure, image_format: str) -> bytes:
    """The same bytes for the same figure: no date, and no random names in an SVG."""
    content = BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "entrofit"}):
        figure.savefig(content, format=image_format, metadata={"Date": None})
    return content.getvalue()
