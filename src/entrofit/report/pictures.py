"""The report's plots as SVG, each with a caption that says how to read it."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from entrofit import plot
from entrofit.plot.effects import MOST_LINES
from entrofit.tables import Dataset

_MOST_TERMS = 12
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.limits": (-7, 8),
    "font.size": 9.5,
    # Text stays text, so the browser draws any script that matplotlib's own font lacks.
    "svg.fonttype": "none",
    "svg.hashsalt": "entrofit",
}


@dataclass(frozen=True)
class Picture:
    svg: str  # in base 64
    caption: str
    wide: bool


@dataclass(frozen=True)
class Section:
    title: str
    pictures: list[Picture]
    note: str = ""


def density_sections(fit: Any, dataset: Dataset) -> Iterator[Section]:
    draw = partial(plot.density, fit, dataset.target, weights=dataset.weights)
    caption = "The estimated density over a histogram of the values."
    yield Section("The density", [_picture(draw, caption, wide=True, height=4)])


def regression_sections(fit: Any, dataset: Dataset, level: float) -> Iterator[Section]:
    first, *others = fit.model_.schema.columns
    if not others and first.kind != "category":
        draw = partial(plot.prediction, fit, dataset.features, level=level)
        caption = f"The band should hold {100 * level:g}% of new rows, gross outliers aside."
        yield Section("The fit", [_picture(draw, caption, wide=True, height=4)])
    if hasattr(fit, "terms_"):
        yield from _terms(fit, dataset, level)
    elif len(fit.coef_):
        draw = partial(plot.coefficients, fit, level=level)
        caption = (
            "An interval that crosses 0 leaves the sign of the effect open. A square outside the interval "
            "shows that least squares on all rows gives a clearly different answer."
        )
        height = 1.2 + 0.27 * min(len(fit.coef_), MOST_LINES)
        yield Section("Beside least squares", [_picture(draw, caption, wide=True, height=height)])
    varies = bool(fit.model_.fit.intervals.spread.curves)
    shape = _picture(
        partial(plot.residual_density, fit, weights=dataset.weights),
        "The residuals, without gross outliers, beside the curve that least squares assumes."
        + " Noise of changing size has heavier tails here than at any one place." * varies,
    )
    spread = _picture(
        partial(plot.residuals, fit),
        "Residuals against the fit. A bend is something the model misses; a fan is noise of changing size.",
    )
    yield Section("The noise", [shape, spread])


def _terms(fit: Any, dataset: Dataset, level: float) -> Iterator[Section]:
    terms = fit.terms_
    pictures = [
        _picture(
            partial(plot.term, fit, term.name, dataset.features, level=level),
            f"{term.name}: {term.kind}; saves {term.bits_saved:,.0f} bits.",
        )
        for term in terms[:_MOST_TERMS]
    ]
    note = "A prediction is the mean plus each term's effect. Points show what the other terms leave over."
    if len(terms) > _MOST_TERMS:
        note += f" These are the {_MOST_TERMS} strongest of {len(terms)} terms."
    if pictures:
        yield Section("What each term does", pictures, note)


def _picture(draw: Callable[..., object], caption: str, wide: bool = False, height: float = 3.5) -> Picture:
    file = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(10 if wide else 4.9, height), layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(
            file, format="svg", dpi=130, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    return Picture(base64.b64encode(file.getvalue()).decode(), caption, wide)
