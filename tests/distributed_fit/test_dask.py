import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import entrofit
from entrofit import MEERegressor
from entrofit.dask.partitions import PartitionedRows

ROWS = 40_000


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as local, Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture
def in_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def dirty(rng):
    """Skewed noise, and every outlier in the first rows."""
    X = rng.normal(size=(ROWS, 4))
    y = X.sum(axis=1) + rng.gamma(2, size=ROWS)
    X[:3000, 0] += 8
    y[:3000] -= 40
    return X, y


def assert_same_fit(remote, local):
    assert np.all(np.abs(remote.coef_ - local.coef_) < 0.01 * local.stderr_)
    assert remote.intercept_ == pytest.approx(local.intercept_, abs=0.01 * local.intercept_stderr_)
    np.testing.assert_allclose(remote.stderr_, local.stderr_, rtol=1e-3)
    np.testing.assert_array_equal(remote.outliers_, local.outliers_)


@pytest.mark.parametrize("sort", [False, True], ids=["outliers in one partition", "sorted by y"])
def test_a_cluster_gives_the_local_fit(cluster, dirty, sort):
    order = dirty[1].argsort() if sort else slice(None)
    X, y = dirty[0][order], dirty[1][order]
    with cluster.as_current(), dask.config.set(scheduler="distributed"):
        remote = entrofit.dask.fit(da.from_array(X, (5000, 2)), da.from_array(y, 7000))
    local = MEERegressor().fit(X, y)
    assert_same_fit(remote, local)
    assert str(remote.summary()) == str(local.summary())


def test_a_worker_killed_mid_fit_changes_nothing(cluster, dirty, monkeypatch):
    X, y = dirty
    passes, gather = [], PartitionedRows.gather
    victim = min(cluster.run(os.getpid).values())

    def killing_gather(*arguments):
        passes.append(None)
        if len(passes) == 4:
            os.kill(victim, signal.SIGKILL)
        return gather(*arguments)

    monkeypatch.setattr(PartitionedRows, "gather", killing_gather)
    with cluster.as_current(), dask.config.set(scheduler="distributed"):
        remote = entrofit.dask.fit(da.from_array(X, (5000, 4)), da.from_array(y, 5000))
    # A cluster that is closed while it replaces a worker can hang.
    cluster.wait_for_workers(2, timeout=60)
    assert victim not in cluster.run(os.getpid).values()
    assert_same_fit(remote, MEERegressor().fit(X, y))


def test_a_parquet_table_with_text_gaps_weights_and_empty_partitions(in_process, dirty, rng, tmp_path):
    table = pd.DataFrame(dirty[0]).add_prefix("x").assign(y=dirty[1], w=rng.integers(0, 3, ROWS))
    table["site"] = np.where(np.arange(ROWS) > 36_000, "late", rng.choice(["a", "b"], ROWS))
    table.loc[20_000:29_999, "x1"] = np.nan
    table.loc[5_000:9_999, "w"] = 0
    dd.from_pandas(table.reset_index(), npartitions=8).to_parquet(tmp_path)
    stored = dd.read_parquet(tmp_path)
    stored, table = stored[stored["index"] // 5000 != 2], table[table.index // 5000 != 2]
    features = ["x0", "x1", "x2", "x3", "site"]
    with pytest.warns(UserWarning, match="missing number"):
        remote = entrofit.dask.fit(stored[features], stored.y, stored.w)
    with pytest.warns(UserWarning, match="missing number"):
        local = MEERegressor().fit(table[features], table.y, table.w)
    assert_same_fit(remote, local)
    assert remote.term_names_.tolist() == local.term_names_.tolist()
    np.testing.assert_allclose(remote.predict(table), local.predict(table), atol=0.05)


@pytest.mark.parametrize("options", [{"bandwidth": np.inf}, {"bandwidth": 1.0, "location": "median"}])
def test_options_reach_the_fit(in_process, dirty, options):
    X, y = dirty
    remote = entrofit.dask.fit(da.from_array(X, (9000, 4)), da.from_array(y, 9000), **options)
    assert_same_fit(remote, MEERegressor(**options).fit(X, y))


def test_bad_input_is_named(in_process):
    X, y = da.ones((10, 2), chunks=5), np.arange(10.0)
    with pytest.raises(TypeError, match="y must be a Dask"):
        entrofit.dask.fit(X, y)
    with pytest.raises(ValueError, match="10 rows, but y has 9"):
        entrofit.dask.fit(X, da.from_array(y[1:]))
    y[7] = np.nan
    with pytest.raises(ValueError, match="partition 1: y contains NaN at row 2"):
        entrofit.dask.fit(X, da.from_array(y))
