"""The first things a reader wants to know, in sentences that need no statistics."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from entrofit.design import Column
from entrofit.tables import Dataset, some

_MOST_EFFECTS = 3


def density_headlines(fit: Any, dataset: Dataset) -> Iterator[str]:
    quantiles = fit.ppf([0.05, 0.25, 0.5, 0.75, 0.95])
    detail = np.diff(quantiles)[1:3].sum() / 10
    least, lower, median, upper, most = (_figure(quantile, detail) for quantile in quantiles)
    yield f"The median of {dataset.target.name} is {median}."
    yield f"Half of the values lie between {lower} and {upper}, and nine in ten between {least} and {most}."


def regression_headlines(fit: Any, dataset: Dataset, level: float) -> Iterator[str]:
    yield from _terms(fit) if hasattr(fit, "terms_") else _coefficients(fit, level)
    weights = None if dataset.weights is None else dataset.weights.to_numpy()

    def median(values: Any) -> float:
        return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))

    observed = dataset.target.to_numpy()
    ours, flat = median(np.abs(fit.training_.residuals)), median(np.abs(observed - median(observed)))
    yield (
        f"The fit typically misses {dataset.target.name} by {_figure(ours)} (the median error). "
        f"Guessing the same value for every row misses by {_figure(flat)}."
    )


def _coefficients(fit: Any, level: float) -> Iterator[str]:
    target, columns = fit.model_.target, fit.model_.schema.columns
    changes = [change for column in columns for change in _changes(column)]
    low, high = fit.conf_int(level).T
    clear = (low > 0) | (high < 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ranked = [at for at in np.argsort(-np.abs(fit.coef_ / fit.stderr_), kind="stable") if clear[at]]
    if not ranked:
        yield f"No feature shows a clear straight-line effect on {target}."
        return
    for rank, at in enumerate(ranked[:_MOST_EFFECTS]):
        least, size, most = (
            _figure(value, (high[at] - low[at]) / 2)
            for value in np.sort(np.abs([low[at], fit.coef_[at], high[at]]))
        )
        proviso = ", the other features being equal" * (rank == 0 and len(columns) > 1)
        yield (
            f"{target} is {size} {'higher' if fit.coef_[at] > 0 else 'lower'} "
            f"{changes[at]}{proviso} ({100 * level:g}% interval: {least} to {most})."
        )
    if not clear.all():
        yield f"The data leaves the direction open for {some(list(fit.term_names_[~clear]))}."


def _changes(column: Column) -> list[str]:
    """What each of the column's coefficients compares."""
    if column.kind == "category":
        return [
            f"where {column.name} is {level} rather than {column.levels[0]}" for level in column.levels[1:]
        ]
    return [f"for each {'later day' if column.kind == 'date' else 'extra unit'} of {column.name}"]


def _terms(fit: Any) -> Iterator[str]:
    target = fit.model_.target
    for term in fit.terms_[:_MOST_EFFECTS]:
        curve = fit.term_curve(term.name)
        if len(curve.features) == 2:
            yield "The effect of {} on {target} depends on {}.".format(*curve.features, target=target)
            continue
        column = fit.model_.schema.columns[term.columns[0]]
        ends = [curve.effect.argmax(), curve.effect.argmin()]
        if ends[0] == ends[1]:
            yield f"{target} depends on whether {column.name} is missing."
            continue
        top, bottom = (_value(place, column, curve.grid) for place in curve.grid[ends])
        yield (
            f"{target} is highest where {column.name} is {top}, and {_figure(np.ptp(curve.effect))} lower "
            f"where it is {bottom}."
        )


def _value(place: Any, column: Column, grid: Any) -> str:
    if column.kind == "date":
        return str(np.datetime64(int(place), "D"))
    return str(place) if column.kind == "category" else _figure(place, np.ptp(grid) / 10)


def _figure(value: float, detail: float = 0.0) -> str:
    """To the second digit of `detail`, or else to three digits."""
    size = max(detail or abs(value) / 10, abs(value) * 1e-10)
    rounded = round(float(value), 1 - math.floor(math.log10(size))) if size else 0
    return f"{rounded:,.12g}"
