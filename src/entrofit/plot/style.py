"""Colours, and labels in which a name from the data is only ever text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from entrofit.estimators.summary import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# Told apart also by readers who are colour-blind.
FIT = "#1f5fa8"
OUTLIER = "#d55e00"
POINT = "#5d7290"
REFERENCE = "#555555"
SAMPLE = "#c9d6e6"

_LONGEST_NAME = 40
_LETTERS_PER_INCH = 18


def shown(name: object) -> str:
    """Short, printable, and with dollar signs that matplotlib will not take for mathematics."""
    text = printable(str(name))
    if len(text) > _LONGEST_NAME:
        text = f"{text[: _LONGEST_NAME // 2]}…{text[1 - _LONGEST_NAME // 2 :]}"
    return text.replace("$", r"\$")


def labelled_axes(ax: Axes | None, x: str, y: str) -> Axes:
    """`ax`, or the axes of a new figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.set(xlabel=x, ylabel=y)
    ax.locator_params(axis="x", nbins=max(5, round(ax.bbox.width / ax.figure.dpi * 1.4)), steps=[1, 2, 5, 10])
    return ax


def add_legend(ax: Axes) -> Axes:
    """Above the axes, where it hides nothing."""
    labels = ax.get_legend_handles_labels()[1]
    letters = _LETTERS_PER_INCH * ax.bbox.width / ax.figure.dpi
    lengths = [len(label) + 6 for label in labels]
    columns = len(labels) if sum(lengths) < letters else max(1, int(letters // max(lengths)))
    ax.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
        columnspacing=1.2,
    )
    return ax


def show_as(axis: Axis, kind: str) -> None:
    """Label an axis of days since 1970, which is also how matplotlib counts, with dates."""
    if kind == "date":
        from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

        axis.set_major_locator(locator := AutoDateLocator(maxticks=8))
        axis.set_major_formatter(ConciseDateFormatter(locator))
