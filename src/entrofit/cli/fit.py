"""`entrofit fit`."""

import math
from dataclasses import replace
from typing import Any

import click

import entrofit
from entrofit.cli.options import SHARE, check_outputs, reading_options, result_options

_ESTIMATORS = {"linear": "MEERegressor", "smooth": "MinimumComplexityRegressor"}
_PARAMETERS = {
    "linear": ("bandwidth", "order", "location", "ridge", "max_iter"),
    "smooth": ("loss", "max_pairs", "max_iter"),
}


def _bandwidth(context: click.Context, parameter: click.Parameter, text: str | None) -> float | str | None:
    if text is None or text in ("auto", "entropy", "regression"):
        return text
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter(f"give a positive number, inf, auto, entropy or regression, not {text!r}.")


@click.command()
@click.option("--target", metavar="COL", required=True, help="The column to explain.")
@click.option("--features", metavar="A,B", multiple=True, help="Default: every other usable column.")
@click.option("--exclude", metavar="A,B", multiple=True, help="Columns to leave out.")
@click.option("--categories", metavar="A,B", multiple=True, help="Read as categories, even if numbers.")
@click.option("--model", type=click.Choice(list(_ESTIMATORS)), default="linear", help="Default: linear.")
@result_options
@click.option("--level", metavar="P", type=SHARE, default=0.95, help="Of intervals and bands; default 0.95.")
@click.option("--bandwidth", metavar="H", callback=_bandwidth, help="Linear: a number, inf or a schedule.")
@click.option("--order", type=click.Choice([1, 2]), help="Linear: 1 for Shannon's entropy, 2 for Rényi's.")
@click.option("--location", type=click.Choice(["auto", "mean", "median", "mode"]), help="Linear: intercept.")
@click.option("--ridge", metavar="R", type=click.FloatRange(0), help="Linear: penalty on the slopes.")
@click.option("--loss", type=click.Choice(["entropy", "squared"]), help="Smooth: the code for the noise.")
@click.option("--max-pairs", metavar="N", type=click.IntRange(0), help="Smooth: the most pair terms.")
@click.option("--max-iter", metavar="N", type=click.IntRange(1), help="The most solver steps.")
@reading_options
def fit(
    data: str,
    target: str,
    features: tuple[str, ...],
    exclude: tuple[str, ...],
    model: str,
    weights: str | None,
    save: str | None,
    report: str | None,
    as_json: bool,
    level: float,
    **others: Any,
) -> None:
    """Fit a regression to a table.

    DATA is a CSV, TSV, Excel or Parquet file, or - for standard input. For example:

    \b
      entrofit fit houses.csv --target price --report houses.html
      entrofit fit houses.xlsx --target price --model smooth --save houses.json
    """
    parameters = _take_parameters(model, others)
    check_outputs([save, report], [data])
    from entrofit.cli.preloading import preload
    from entrofit.cli.reading import grid_of, understood
    from entrofit.cli.results import Result, print_json, print_text, write_files
    from entrofit.cli.terminal import say, working
    from entrofit.tables import ReadOptions, fitting_data

    options, linear = ReadOptions(**others), model == "linear"
    estimator_class = preload(lambda: _estimator_class(model, bool(save)))
    with working("Reading the table"):
        dataset = fitting_data(
            grid_of(data, options, [target]), options, target, features or None, exclude, weights, linear
        )
    say(understood(dataset))
    if not dataset.features.width:
        raise ValueError("No column is left to use as a feature. Name some with --features.")
    with working(f"Fitting {len(dataset.rows):,} rows") as warnings:
        estimator = estimator_class.result()(**parameters)
        estimator.fit(dataset.features, dataset.target, dataset.weights)
    estimator.training_ = replace(estimator.training_, labels=dataset.rows.to_numpy())
    summary = estimator.summary(level) if linear else estimator.summary()
    result = Result(estimator, dataset, summary, warnings, level)
    write_files(result, data, save, report)
    if as_json:
        print_json(result, _fields(result, model))
    else:
        print_text(result)


def _estimator_class(model: str, to_save: bool) -> Any:
    if model == "linear" and not to_save:
        from entrofit.estimators.plain_linear import PlainLinearRegressor

        return PlainLinearRegressor
    return getattr(entrofit, _ESTIMATORS[model])


def _take_parameters(model: str, options: dict[str, Any]) -> dict[str, Any]:
    """Remove the estimators' parameters from `options`, and return those that were given."""
    every = {name: options.pop(name) for name in sorted(set().union(*_PARAMETERS.values()))}
    given = {name: value for name, value in every.items() if value is not None}
    if foreign := [name for name in given if name not in _PARAMETERS[model]]:
        raise click.UsageError(f"--{foreign[0].replace('_', '-')} does not apply to --model {model}.")
    return given


def _fields(result: Any, model: str) -> dict[str, Any]:
    from entrofit.cli.results import keyed_records

    estimator, main_table = result.estimator, keyed_records(result.summary.tables[0])
    if model == "linear":
        own = {
            "coefficients": main_table,
            "level": result.level,
            "precision_gain": estimator.model_.fit.precision_gain,
        }
    else:
        own = {
            "coefficients": {
                term.name: _slope(estimator, term.name) for term in estimator.terms_ if term.kind == "linear"
            },
            "mean": estimator.intercept_,
            "terms": main_table,
            "description_length": estimator.description_length_._asdict(),
        }
    return {
        "model": model,
        "target": result.dataset.target.name,
        "rows": estimator.model_.fit.rows,
        **own,
        "bandwidth": estimator.bandwidth_,
        "order": estimator.order_,
        "converged": estimator.model_.fit.converged,
        "outlier_rows": estimator.training_.labels[estimator.outliers_],
    }


def _slope(estimator: Any, name: str) -> dict[str, float]:
    """A centred line's standard error grows by that of its slope with each unit away from the centre."""
    curve = estimator.term_curve(name, level=math.erf(math.sqrt(0.5)))
    width, stderrs = curve.grid[-1] - curve.grid[0], curve.high - curve.effect
    return {
        "estimate": (curve.effect[-1] - curve.effect[0]) / width,
        "stderr": (stderrs[0] + stderrs[-1]) / width,
    }
