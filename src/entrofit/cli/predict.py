"""`entrofit predict`."""

import sys
from pathlib import Path
from typing import Any

import click

from entrofit.cli.options import OUTPUT_FILE, SHARE, check_outputs, reading_options

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.option("--level", metavar="P", type=SHARE, default=0.9, help="Of the interval; default 0.9.")
@click.option("-o", "--output", metavar="OUT.csv", type=OUTPUT_FILE, help="Also .tsv or .parquet.")
@reading_options
def predict(model: str, data: str, level: float, output: str | None, **reading: Any) -> None:
    """Add a saved model's predictions to a table.

    MODEL is a file written by --save. The rows of DATA are printed in their order, with the columns
    prediction, lower and upper added. For example:

    \b
      entrofit predict houses.json new.csv -o priced.csv
    """
    output = None if output == "-" else output
    suffix = "" if output is None else Path(output).suffix.lower() or ".csv"
    if suffix in _WORKBOOKS:
        raise click.UsageError("Workbooks are not written. End the name in .csv, which Excel opens.")
    check_outputs([output], [model, data])
    from entrofit.cli.predicting import input_columns, predicted_columns
    from entrofit.cli.reading import grid_of
    from entrofit.cli.terminal import say, working
    from entrofit.estimators.summary import printable
    from entrofit.saving import load, write_atomically
    from entrofit.tables import ReadOptions, with_columns_added

    options = ReadOptions(**reading)
    with working("Reading the model and the table"):
        estimator = load(model)
        grid = grid_of(data, options, [column.name for column in input_columns(estimator)], as_typed=True)
    with working(f"Predicting {len(grid.rows):,} rows") as warnings:
        added, notes = predicted_columns(estimator, grid, options, level)
        content = with_columns_added(grid, added, suffix)
    say([*grid.notes, *notes, *(f"Warning: {warning}" for warning in warnings)])
    if output is not None:
        write_atomically(output, content)
        say([f"Wrote {len(grid.rows):,} rows to {output}."])
    elif sys.stdout.isatty():
        for line in content.decode().splitlines():
            click.echo("\t".join(map(printable, line.split("\t"))))
    else:
        click.echo(content, nl=False)
