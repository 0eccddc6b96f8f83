"""The first things a reader wants to know, in sentences that need no statistics."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from markupsafe import Markup

from entrofit.design import Column
from entrofit.estimators.summary import printable
from entrofit.plot.effects import clearest_first
from entrofit.tables import YES_OR_NO, Dataset, some

_MOST_EFFECTS = 3


def density_headlines(fit: Any, dataset: Dataset) -> Iterator[Markup]:
    quantiles = fit.ppf([0.05, 0.25, 0.5, 0.75, 0.95])
    detail = (quantiles[3] - quantiles[1]) / 10
    least, lower, median, upper, most = (_figure(quantile, detail) for quantile in quantiles)
    yield _sentence("The median of <b>{}</b> is {}.", dataset.target.name, median)
    yield _sentence(
        "Half of the values lie between {} and {}, and nine in ten between {} and {}.",
        lower,
        upper,
        least,
        most,
    )


def regression_headlines(fit: Any, dataset: Dataset, level: float) -> Iterator[Markup]:
    yield from _terms(fit) if hasattr(fit, "terms_") else _coefficients(fit, dataset, level)
    weights = None if dataset.weights is None else dataset.weights.to_numpy()

    def median(values: Any) -> float:
        return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))

    observed = dataset.target.to_numpy()
    yield _sentence(
        "On these rows the fit typically misses by {} (the median error). One guess for all misses by {}.",
        _figure(median(np.abs(fit.training_.residuals))),
        _figure(median(np.abs(observed - median(observed)))),
    )


def _coefficients(fit: Any, dataset: Dataset, level: float) -> Iterator[Markup]:
    target, columns = fit.model_.target, fit.model_.schema.columns
    answers = {note.name for note in dataset.columns if YES_OR_NO in note.read_as}
    changes = [change for column in columns for change in _changes(column, column.name in answers)]
    low, high = fit.conf_int(level).T
    clear = (low > 0) | (high < 0)
    if not clear.any():
        yield _sentence("No feature shows a clear straight-line effect on <b>{}</b>.", target)
        return
    for rank, at in enumerate([at for at in clearest_first(fit) if clear[at]][:_MOST_EFFECTS]):
        sizes = np.sort(np.abs([low[at], fit.coef_[at], high[at]]))
        least, size, most = (_figure(value, (high[at] - low[at]) / 2) for value in sizes)
        direction = "higher" if fit.coef_[at] > 0 else "lower"
        proviso = ", the other features being equal" * (rank == 0 and len(columns) > 1)
        interval = f"{proviso} ({100 * level:g}% interval: {least} to {most})."
        yield _sentence("<b>{}</b> is {} {} ", target, size, direction) + _sentence(*changes[at]) + interval
    if not clear.all():
        yield _sentence("The data leaves the direction open for {}.", some(list(fit.term_names_[~clear])))


def _changes(column: Column, is_answer: bool) -> list[tuple[str, ...]]:
    """What each of the column's coefficients compares, as the arguments of `_sentence`."""
    form = "where <b>{}</b> is {} rather than {}"
    if is_answer:
        return [(form, column.name, "yes", "no")]
    if column.kind == "category":
        return [(form, column.name, level, column.levels[0]) for level in column.levels[1:]]
    return [("for each {} of <b>{}</b>", "later day" if column.kind == "date" else "extra unit", column.name)]


def _terms(fit: Any) -> Iterator[Markup]:
    target = fit.model_.target
    if not fit.terms_:
        yield _sentence("No feature explains <b>{}</b> better than chance would.", target)
    for term in fit.terms_[:_MOST_EFFECTS]:
        curve, column = fit.term_curve(term.name), fit.model_.schema.columns[term.columns[0]]
        if len(curve.features) == 2:
            form = "The effect of <b>{1}</b> on <b>{0}</b> depends on <b>{2}</b>."
            yield _sentence(form, target, *curve.features)
        elif term.kind == "missing":
            yield _sentence("<b>{}</b> depends on whether <b>{}</b> is missing.", target, column.name)
        else:
            top, bottom = (
                _place(column, curve.grid, at) for at in (curve.effect.argmax(), curve.effect.argmin())
            )
            form = "<b>{}</b> is highest where <b>{}</b> is {}, and {} lower where it is {}."
            yield _sentence(form, target, column.name, top, _figure(np.ptp(curve.effect)), bottom)


def _place(column: Column, grid: Any, at: int) -> str:
    if column.kind == "date":
        return str(np.datetime64(int(grid[at]), "D"))
    return str(grid[at]) if column.kind == "category" else _figure(grid[at], np.ptp(grid) / 10)


def _sentence(form: str, *texts: str) -> Markup:
    """`form` is HTML, and the `texts` are escaped."""
    return Markup(form).format(*map(printable, texts))


def _figure(value: float, detail: float = 0.0) -> str:
    """To the second digit of `detail`, or else to three. Four digits may be a year, so get no comma."""
    size = max(detail or abs(value) / 10, abs(value) * 1e-10)
    rounded = round(float(value), 1 - math.floor(math.log10(size))) if size else 0
    return f"{rounded:{',' * (abs(rounded) >= 1e4)}.12g}"
