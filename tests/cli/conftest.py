from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from entrofit.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. It must end with `status`, and never with a traceback."""
    monkeypatch.chdir(tmp_path)

    def run(command, *more, status=0, charset="utf-8", **options):
        result = CliRunner(charset).invoke(main, [*command.split(), *more], catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def houses(run, rng):
    """Also written to houses.csv. Rows 5 and 9 of the file are gross outliers."""
    rows = 200
    table = pl.DataFrame(
        {
            "ref": [f"H{number:04}" for number in range(rows)],
            "area": rng.uniform(40, 200, rows).round(1),
            "town": rng.choice(["Köln", "York"], rows, p=[0.7, 0.3]),
        }
    )
    noise = 5 * rng.normal(size=rows) + 5000 * np.isin(np.arange(rows), [3, 7])
    table = table.with_columns(
        price=(3 * table["area"] + 50 * (table["town"] == "York").cast(int) + noise).round(2)
    )
    table.write_csv(Path("houses.csv"))
    return table
