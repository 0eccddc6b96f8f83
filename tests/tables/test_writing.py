import io

import polars as pl
import pytest

from entrofit.tables import ReadOptions, matching_data, read_grid, with_columns_added


def rewritten(content, suffix=""):
    grid = read_grid(content.encode(), ReadOptions(), ["x"], as_typed=True)
    return with_columns_added(grid, {"prediction": [0.5] * len(grid.rows)}, suffix)


def test_cells_stay_as_typed():
    assert rewritten('zip,x,,prediction\n007,1.50,NA,"a,b"\n010,-1e3,,c\n') == (
        b'zip,x,,prediction,prediction_2\n007,1.50,NA,"a,b",0.5\n010,-1e3,,c,0.5\n'
    )


def test_the_output_follows_the_inputs_conventions():
    assert rewritten("Größe;x\na;-1.234,5\n", ".csv").decode() == "\ufeffGröße;x;prediction\na;-1.234,5;0,5\n"
    assert rewritten("a,x\n1,2\n", ".tsv") == b"a\tx\tprediction\n1\t2\t0.5\n"
    assert pl.read_parquet(io.BytesIO(rewritten("a,x\n01,2\n", ".parquet"))).rows() == [("01", "2", 0.5)]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1"])
def test_formulas_stay_text(formula):
    assert (
        rewritten(f'"{formula}",x\n"{formula}",1\n').decode()
        == f"'{formula},x,prediction\n'{formula},1,0.5\n"
    )


def test_columns_and_levels_are_matched_to_the_models():
    grid = read_grid(b"Floor Area,CUT,site\n1,GOOD,2.0\n2,new,3\n", ReadOptions(), as_typed=True)
    kinds = {"site": "category", "cut": "category", "floor_area": "number"}
    frame = matching_data(grid, ReadOptions(), kinds, {"site": ["2", "3"], "cut": ["Good"]})
    assert frame.to_dict(as_series=False) == {
        "site": ["2", "3"],
        "cut": ["Good", "new"],
        "floor_area": [1, 2],
    }
