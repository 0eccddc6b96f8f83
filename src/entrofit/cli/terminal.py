"""What a command says beside its result: notes, warnings and progress, all on standard error."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from textwrap import fill

import click

from entrofit.estimators.summary import LINE_WIDTH, printable


def say(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(
            fill(printable(note), LINE_WIDTH, subsequent_indent="  ", break_long_words=False), err=True
        )


@contextmanager
def working(task: str) -> Iterator[list[str]]:
    """Show `task` with a running clock, on a terminal only. Yields a list that gets the warnings raised."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught, _progress(task):
        yield messages
    messages += dict.fromkeys(str(warning.message) for warning in caught)


@contextmanager
def _progress(task: str) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn("line"), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as progress:
        progress.add_task(printable(task), total=None)
        yield
