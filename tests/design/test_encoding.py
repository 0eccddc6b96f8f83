from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from entrofit import design

NAN = np.nan
MIXED = {
    "size": [1.5, None, 3.5, 4.0],
    "count": [1, 2, None, 4],
    "sold": [True, False, None, True],
    "day": [date(1970, 1, 2), None, date(1970, 1, 11), date(1969, 12, 31)],
    "cut": ["Good", "Ideal", None, "Ideal"],
}
ENCODED = [[1.5, 1, 1, 1, 2], [NAN, 2, 0, NAN, 0], [3.5, NAN, NAN, 10, 1], [4, 4, 1, -1, 0]]
TABLES = {
    "polars": lambda: pl.DataFrame(MIXED),
    "polars categorical": lambda: pl.DataFrame(MIXED).cast({"cut": pl.Categorical}),
    "polars enum": lambda: pl.DataFrame(MIXED).cast({"cut": pl.Enum(["Fair", "Good", "Ideal"])}),
    "pandas": lambda: pd.DataFrame(MIXED),
    "pandas objects": lambda: pd.DataFrame(MIXED, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(MIXED).convert_dtypes(),
    "pandas typed": lambda: pd.DataFrame(MIXED).astype({"cut": "category", "day": "datetime64[ns]"}),
    "pandas on arrow": lambda: pa.table(MIXED).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow": lambda: pa.table(MIXED),
    "object array": lambda: pd.DataFrame(MIXED).convert_dtypes().to_numpy(),
    "list of rows": lambda: [list(row) for row in zip(*MIXED.values(), strict=True)],
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_every_kind_of_table_gives_the_same_encoding(make):
    schema, values = design.learn(make())
    assert_array_equal(values, ENCODED)
    assert [column.kind for column in schema.columns] == ["number", "number", "number", "date", "category"]
    assert schema.columns[4].levels == ("Ideal", "(missing)", "Good")
    assert schema.columns[4].shares == (0.5, 0.25, 0.25)
    assert schema.columns[0].fill == pytest.approx(3.0)
    assert_array_equal(design.encode(schema, make()), ENCODED)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_times_durations_and_decimals_are_numbers(frame):
    noon = datetime(1970, 1, 3, 12, tzinfo=UTC)
    _, values = design.learn(frame({"at": [noon], "took": [timedelta(hours=6)], "cost": [Decimal("1.25")]}))
    assert_array_equal(values, [[2.5, 0.25, 1.25]])


def test_nullable_floats_become_a_float_matrix():
    _, values = design.learn(pd.DataFrame({"a": [1.5, None], "b": [2.5, 1.0]}, dtype="Float64"))
    assert values.dtype == np.float64
    assert_array_equal(values, [[1.5, 2.5], [NAN, 1.0]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_float_arrays_pass_through(rng, dtype, order):
    X = np.asarray(rng.normal(size=(50, 3)), dtype, order=order)
    schema, values = design.learn(X)
    assert values is X
    assert design.expand(schema, design.encode(schema, X)) is X
    assert design.term_names(schema) == ("x0", "x1", "x2")


def test_the_fill_of_a_long_column_is_not_fooled_by_a_season():
    X = np.tile(np.arange(24.0), 4096)[:, None]
    assert design.learn(X)[0].columns[0].fill == pytest.approx(11.5, abs=0.2)
    X[::10] = NAN
    assert design.learn(X)[0].columns[0].fill == pytest.approx(np.nanmean(X))


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(-9, 9), st.integers(0, 3)), min_size=1))
def test_weights_count_as_repeated_rows(rows):
    rows = [("a", 1, 1), *rows]
    frame = pd.DataFrame(rows, columns=["level", "x", "weight"])
    weights = frame.pop("weight").to_numpy()
    weighted, _ = design.learn(frame, weights.astype(float))
    repeated, _ = design.learn(frame.loc[frame.index.repeat(weights)])
    assert weighted.columns[0] == repeated.columns[0]
    assert weighted.columns[1].fill == pytest.approx(repeated.columns[1].fill)


@pytest.mark.parametrize("new", [[7, 5, 3], [7.0, 5.0, 3.0], pd.Categorical([7, 5, 3]), ["7", "5", "3"]])
def test_integer_codes_are_levels_and_an_unseen_one_is_typical(new):
    schema, _ = design.learn(pd.DataFrame({"site": pd.Categorical([2, 2, 3, 7])}))
    assert design.term_names(schema) == ("site[3]", "site[7]")
    with pytest.warns(UserWarning, match=r"'site'.*never saw: '5'\."):
        values = design.encode(schema, pd.DataFrame({"site": new}))
    assert_allclose(design.expand(schema, values), [[0, 1], [0.25, 0.25], [1, 0]])


def test_expansion_matches_pandas_dummies(rng):
    frame = pd.DataFrame(
        {
            "a": rng.choice(list("pqrs"), 60),
            "x": rng.normal(size=60),
            "one": "k",
            "b": rng.choice(["u", "v"], 60),
        }
    )
    schema, values = design.learn(frame)
    dummies = pd.get_dummies(frame, prefix_sep="[", dtype=float)
    assert len(design.term_names(schema)) == 5
    assert_array_equal(
        design.expand(schema, values), dummies[[n.rstrip("]") for n in design.term_names(schema)]]
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    schema, _ = design.learn(frame({"a": [1.0], "b": [2.0]}))
    assert_array_equal(design.encode(schema, frame({"note": ["x"], "b": [4.0], "a": [3.0]})), [[3, 4]])
    assert_array_equal(design.encode(schema, frame({"a": [None], "b": [4.0]})), [[NAN, 4]])
    with pytest.raises(ValueError, match=r"lacks.*'b'.*not fitted on: 'B'"):
        design.encode(schema, frame({"a": [3.0], "B": [4.0]}))
    with pytest.raises(ValueError, match=r"'b' held numbers.*'tall'"):
        design.encode(schema, frame({"a": [3.0], "b": ["tall"]}))


@pytest.mark.parametrize("good", [3, 300])
def test_a_stray_word_among_numbers_is_named(good):
    with pytest.raises(ValueError, match=r"'price' mixes numbers with text: 'ask'"):
        design.learn(pd.DataFrame({"price": [*np.arange(good) + 0.5, "ask"]}))


def test_infinity_is_named():
    X = np.zeros((200_000, 2))
    X[150_000, 1], X[3, 0] = -np.inf, NAN
    with pytest.raises(ValueError, match="'x1' contains infinity at row 150000"):
        design.refuse_infinite(*design.learn(X))


def test_too_many_levels_are_refused():
    ids = pl.DataFrame({"id": np.arange(design.MAX_LEVELS + 1)}).cast(pl.String)
    with pytest.raises(ValueError, match="'id' has 100,001 levels"):
        design.learn(ids)
    with pytest.raises(ValueError, match="'id' alone has 6,000 levels"):
        design.expand(*design.learn(ids[:6000]))
