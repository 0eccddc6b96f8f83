"""Arguments and options that several commands share."""

import os
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

OUTPUT_FILE = click.Path(dir_okay=False, writable=True)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _separator(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    mark = None if text is None else _SEPARATOR_NAMES.get(text.lower(), text)
    if mark is not None and (len(mark) != 1 or mark in '"\r\n'):
        raise click.BadParameter("give one character other than a quote, or 'tab' or 'space'.")
    return mark


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


# Named after the fields of tables.ReadOptions.
reading_options = _together(
    click.argument("data", type=click.Path(exists=True, dir_okay=False, allow_dash=True)),
    click.option("--separator", metavar="CHAR", callback=_separator, help="What separates cells, or 'tab'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
    click.option("--header", metavar="ROW", type=click.IntRange(0), help="The header's row; 0 for none."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or number."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--missing", metavar="TEXT", multiple=True, help="Also means missing, such as -999."),
    click.option("--numbers", metavar="A,B", multiple=True, help="Read as numbers; other cells are missing."),
)

result_options = _together(
    click.option("--weights", metavar="COL", help="A column of weights, which count as repeated rows."),
    click.option("--save", metavar="M.json", type=OUTPUT_FILE, help="Save the model."),
    click.option("--report", metavar="R.html", type=OUTPUT_FILE, help="Write a self-contained report."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text."),
)


def check_outputs(outputs: list[str | None], inputs: list[str]) -> None:
    """Refuse, before any work, an output that has no folder or would replace an input or another output."""
    taken = {_identity(path): "an input" for path in inputs}
    for path in filter(None, outputs):
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise ValueError(f"Cannot write {path}: its folder does not exist.")
        if (identity := _identity(path)) in taken and (os.path.isfile(path) or not os.path.exists(path)):
            raise ValueError(f"Will not write {path}: it is also {taken[identity]}. Choose another name.")
        taken[identity] = "another output"


def _identity(path: str) -> Any:
    try:
        status = os.fstat(0) if path == "-" else os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
