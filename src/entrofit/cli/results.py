"""Hand a fitted model to the user: as files, and as text or JSON."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import click
import numpy as np

from entrofit.cli.reading import source_name
from entrofit.cli.terminal import say, working
from entrofit.estimators.summary import Summary, Table
from entrofit.saving import save, write_atomically
from entrofit.tables import Dataset


@dataclass(frozen=True)
class Result:
    """`warnings` are those raised during the fit."""

    estimator: Any
    dataset: Dataset
    summary: Summary
    warnings: Sequence[str]
    level: float = 0.95

    @property
    def further_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if warning not in self.summary.findings]


def write_files(result: Result, source: str, model_path: str | None, report_path: str | None) -> None:
    if model_path:
        save(result.estimator, model_path)
        say([f"Saved the model to {model_path}."])
    if report_path:
        with working("Drawing the report"):
            from entrofit.report import render

            page = render(
                result.estimator,
                result.dataset,
                result.summary,
                source=source_name(source),
                level=result.level,
                cautions=result.further_warnings,
            )
        write_atomically(report_path, page.encode(errors="replace"))
        say([f"Wrote the report to {report_path}."])


def print_text(result: Result, *extras: str) -> None:
    say(f"Warning: {warning}" for warning in result.further_warnings)
    click.echo(err=True)
    click.echo("\n\n".join([str(result.summary), *extras]))


def print_json(result: Result, fields: dict[str, Any]) -> None:
    dataset = result.dataset
    common = {
        "findings": result.summary.findings,
        "warnings": result.warnings,
        "rows_left_out": dataset.rows_left_out,
        "columns": [asdict(column) for column in dataset.columns],
        "notes": dataset.notes,
    }
    click.echo(json.dumps(_strict({**fields, **common}), indent=2))


def records(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table.columns, row, strict=True)) for row in zip(*table.columns.values(), strict=True)]


def keyed_records(table: Table) -> dict[str, dict[str, Any]]:
    """Each row under its first cell."""
    label = next(iter(table.columns))
    return {record.pop(label): record for record in records(table)}


def _strict(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
