"""The Dask fit on a Parquet data set that is larger than the workers' memory: time, passes and bytes."""

import pickle
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import entrofit
from entrofit.dask.partitions import PartitionedRows

from .samples import linear_table

FILES, ROWS, COLUMNS = 360, 100_000, 20
WORKERS, BYTES_PER_WORKER = 2, 1_000_000_000


def write_files(folder: Path) -> int:
    for number in range(FILES):
        X, y = linear_table(ROWS, COLUMNS, seed=number)
        table = pd.DataFrame(X).add_prefix("x").assign(y=y)
        table.to_parquet(folder / f"{number:03}.parquet", compression=None, use_dictionary=False)
    return sum(path.stat().st_size for path in folder.iterdir())


def accuracy() -> Iterator[str]:
    passes, gather = [], PartitionedRows.gather

    def recording_gather(rows, function, merge=sum):
        def sizing_merge(parts):
            # The workers merge a few blocks each. Only the client merges every partition.
            if len(parts) == FILES:
                passes.append((function, len(pickle.dumps(function)), len(pickle.dumps(parts)) // FILES))
            return merge(parts)

        return gather(rows, function, sizing_merge)

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with tempfile.TemporaryDirectory() as folder:
        size = write_files(Path(folder))
        cluster = LocalCluster(n_workers=WORKERS, memory_limit=BYTES_PER_WORKER, **options)
        with cluster, Client(cluster), mock.patch.object(PartitionedRows, "gather", recording_gather):
            table, started = dd.read_parquet(folder), time.perf_counter()
            fit = entrofit.dask.fit(table.drop(columns="y"), table.y)
            seconds = time.perf_counter() - started
    yield (
        f"{FILES * ROWS:,} × {COLUMNS}, {size / 1e9:.2f} GB, {size / WORKERS / BYTES_PER_WORKER:.2f} times "
        f"the workers' memory limit: {seconds:.0f} s. The worst slope is "
        f"{np.max(np.abs(fit.coef_ - 1) / fit.stderr_):.1f} standard errors from the truth.\n"
    )
    yield "| Pass after the first | Bytes to a partition | Bytes back |"
    yield "|---|--:|--:|"
    for function, sent, returned in passes:
        yield f"| {getattr(function, 'func', function).__name__.strip('_')} | {sent:,} | {returned:,} |"
