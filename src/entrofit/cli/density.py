"""`entrofit density`."""

from typing import Any

import click

import entrofit
from entrofit.cli.options import check_outputs, reading_options, result_options


@click.command()
@click.option("--column", metavar="COL", help="The variable; not needed if there is only one column.")
@click.option("--lower", metavar="X", type=float, help="A known lower bound.")
@click.option("--upper", metavar="X", type=float, help="A known upper bound.")
@result_options
@reading_options
def density(
    data: str,
    column: str | None,
    lower: float | None,
    upper: float | None,
    weights: str | None,
    save: str | None,
    report: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Estimate the density of one column.

    DATA is a CSV, TSV, Excel or Parquet file, or - for standard input. For example:

    \b
      entrofit density claims.csv --column amount --lower 0 --report claims.html
    """
    if lower is not None and upper is not None and not lower < upper:
        raise click.UsageError("--lower must be less than --upper.")
    check_outputs([save, report], [data])
    from entrofit.cli.bars import text_histogram
    from entrofit.cli.preloading import preload
    from entrofit.cli.reading import grid_of, understood
    from entrofit.cli.results import Result, print_json, print_text, write_files
    from entrofit.cli.terminal import say, working
    from entrofit.tables import ReadOptions, rows_named, single_column

    options = ReadOptions(**reading)
    estimator_class = preload(lambda: entrofit.MinimumComplexityDensity)
    with working("Reading the table"):
        dataset = single_column(grid_of(data, options, [column] if column else []), options, column, weights)
    say(understood(dataset))
    values = dataset.target
    if (outside := values.clip(lower, upper) != values).any():
        where = rows_named(dataset.rows.filter(outside))
        raise ValueError(f"Column {values.name!r} is outside the stated bounds in {where}.")
    with working(f"Fitting {len(values):,} values") as warnings:
        estimator = estimator_class.result()(bounds=(lower, upper))
        estimator.fit(values, sample_weight=dataset.weights)
    result = Result(estimator, dataset, estimator.summary(), warnings)
    write_files(result, data, save, report)
    if as_json:
        print_json(result, _fields(result))
    else:
        print_text(result, text_histogram(estimator, values, dataset.weights))


def _fields(result: Any) -> dict[str, Any]:
    from entrofit.cli.results import keyed_records, records

    estimator, (families, quantiles, *_) = result.estimator, result.summary.tables
    atoms = zip(estimator.atoms_, estimator.atom_masses_, strict=True)
    return {
        "column": result.dataset.target.name,
        "rows": estimator.model_.rows,
        "family": estimator.family_,
        "families": records(families),
        "quantiles": {level: row["quantile"] for level, row in keyed_records(quantiles).items()},
        "atoms": [{"value": value, "probability": mass} for value, mass in atoms],
        "step": estimator.step_,
    }
