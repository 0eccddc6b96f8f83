"""A file as people save it gives the clean file's columns, or a message that names the cause."""

import csv
import gzip
import io
import unicodedata
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from entrofit.tables import MAX_COLUMNS, ReadOptions, fitting_data, read_grid, single_column

HEADER = ["area", "town", "sold", "price"]
ROWS = [
    [1730.5, "Zürich", datetime(2023, 5, 13), 24250.75],
    [2871.25, "São Paulo", datetime(2023, 12, 18), -383.5],
    [774.0, "Zürich", datetime(2023, 10, 1), 10909.0],
    [866.5, "São Paulo", datetime(2024, 2, 24), 1639762.25],
    [1210.75, "Zürich", datetime(2024, 1, 2), 0.5],
]
CLEAN = pl.DataFrame(ROWS, HEADER, orient="row")


def text(separator=",", number=str, day="%Y-%m-%d", header=HEADER, **dialect):
    file = io.StringIO()
    rows = [[number(area), town, sold.strftime(day), number(price)] for area, town, sold, price in ROWS]
    csv.writer(file, delimiter=separator, lineterminator="\n", **dialect).writerows([header, *rows])
    return file.getvalue()


def read(content, target="price", features=None, **options):
    options = ReadOptions(**options)
    grid = read_grid(content.encode() if isinstance(content, str) else content, options, [target])
    return fitting_data(grid, options, target, features)


def assert_clean(data):
    frame = data.features.with_columns(data.target).rename(str.lower)
    assert_frame_equal(frame, CLEAN, check_exact=True)


def inserted(line, at):
    lines = text().splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]])


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


SAVED_FORMS = {
    "plain": text(),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text(" "),
    "decimal commas": text(";", lambda value: str(value).replace(".", ",")),
    "thousands points": text(";", german),
    "quoted decimal commas": text(",", german),
    "thousands spaces": text(";", lambda value: german(value).replace(".", "\u202f")),
    "thousands commas": text(number="{:,}".format),
    "swiss": text(";", lambda value: f"{value:,}".replace(",", "\u2019")),
    "accounts": text(number=lambda value: f"${value:,}" if value > 0 else f"(${-value})"),
    "units": text(number="{} m2".format),
    "typographic minus": text(number=lambda value: str(value).replace("-", "\u2212")),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces before quotes": text(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "day first": text(day="%d/%m/%Y"),
    "month first": text(day="%m/%d/%y"),
    "dotted dates": text(day="%d.%m.%Y"),
    "month names": text(day="%b %d, %Y"),
    "windows line ends": text().replace("\n", "\r\n"),
    "old mac line ends": text().replace("\n", "\r"),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "windows-1252": text().encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", text()),
    "untidy names": text(header=[" Area", "TOWN ", "Sold", " PRICE "]),
    "title": "Sales, by town\n\nExported,2024-03-01\n" + text(),
    "group names": "House,,Sale,\n" + text(),
    "units row": inserted("m2,,,$", 1),
    "blank rows": inserted("\n,,,\n  ", 3) + "\n\n",
    "repeated header": inserted(",".join(HEADER), 3),
    "total and source": text() + "Total,,,1674539\n\nSource: land registry\n",
    "trailing separators": text().replace("\n", ",\n"),
    "trailing separators below the header": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "pandas index": "\n".join(
        f"{at - 1 if at else ''},{line}" for at, line in enumerate(text().splitlines())
    ),
    "r row names": "\n".join(f'"{at}",' * bool(at) + line for at, line in enumerate(text().splitlines())),
    "parquet": parquet(CLEAN),
    "workbook": workbook(Data=[HEADER, *ROWS]),
    "workbook with notes": workbook(
        Notes=[["Read me"]], Data=[["Sales"], [], HEADER, *ROWS, ["Total", "", "", 7]]
    ),
}


@pytest.mark.parametrize("content", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_saved_forms_give_the_clean_table(content):
    assert_clean(read(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,price\n", "no data rows"),
        (text().replace("774.0", "about 774"), "'area'.*'about 774' in row 4"),
        (text().replace("1730.5", "about 1730"), "'about 1730' in row 2"),
        (text().replace("774.0", "inf"), "'inf' in row 4"),
        (text().replace("774.0", "5k"), "'5k' in row 4"),
        (text().replace("2023-10-01", "2023-10-41"), "not dates: '2023-10-41' in row 4"),
        (text().replace("price", "prize"), "no column 'price'. Did you mean 'prize'"),
        (text().replace("area", "price"), "Several columns are called 'price'"),
        (text().replace("774.0,Zürich", "774.0,Zürich, ZH"), "Row 4 has 5 cells"),
        (text().replace("774.0,Zürich", '774.0,"Zürich'), "Row 4 has a quote"),
        ("x,price\n1,2,5\n7,3,5\n4,4,5\n", "Row 2 has 3 cells"),
        ("x;price\n1;1.234\n2;12.500\n", "'1.234' may have a decimal mark"),
        ("x\tprice\n1\t1,234\n2\t12,500\n", "'1,234' may have a decimal mark"),
        ("day,price\n01/02/2024,1\n03/02/2024,2\n", "'01/02/2024' may have the day or the month first"),
        ("x,price\n1,$5\n2,€6\n3,$7\n", "not numbers"),
        ("x,price\n1,\n2,\n", "holds no numbers"),
        (gzip.compress(text().encode(), mtime=0), "compressed"),
        (parquet(CLEAN)[:-20], "Parquet file is damaged"),
        (workbook(Data=[HEADER, *ROWS])[:-200], "cannot be read as a workbook"),
        (",".join(["x"] * MAX_COLUMNS) + ",price\n", "limit is 5,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_what_is_wrong_or_ambiguous_is_named(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous():
    assert read("x;price\n1;1.234\n2;12.500\n", decimal=",").target.to_list() == [1234, 12500]
    assert read("x;price\n1;1.234\n2;12.500\n", decimal=".").target.to_list() == [1.234, 12.5]
    days = "day,price\n01/02/2024,1\n03/02/2024,2\n"
    assert read(days, day_first=True).features["day"][0] == datetime(2024, 2, 1)
    assert read(days, day_first=False).features["day"][0] == datetime(2024, 1, 2)
    assert read("x,price\n-999,1\nlost,2\n3,3\n4,4", missing=("-999", "lost")).features["x"].null_count() == 2
    assert read("x,price\n1,1\n<2,2\n3,3\n", numbers=("x",)).features["x"].to_list() == [1, None, 3]
    assert read("x,price\n007,1\n2,2\n", categories=("X",)).features["x"].to_list() == ["007", "2"]
    assert (
        read("x,price\nЮля,1\nШляп,2".encode("cp1251"), features=["x"], encoding="cp1251").features["x"][0]
        == "Юля"
    )
    assert read("1:2\n3:5\n", "column2", separator=":", header=0).target.to_list() == [2, 5]
    assert read(workbook(A=[["price"], [1]], B=[["price"], [2]]), sheet="b").target.to_list() == [2]


def test_other_columns_show_what_a_point_means():
    assert read("x;price\n1,5;1.234\n2,25;12.500\n").target.to_list() == [1234, 12500]
    assert read("x;price\n1.5;1.234\n2.25;12.500\n").target.to_list() == [1.234, 12.5]


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("price\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("price\n1 200,5\n2 300,5\n", [1200.5, 2300.5]),
        ("1.5\n2.5\n", [1.5, 2.5]),
        ("rate\n12%\n7.5%\n", [0.12, 0.075]),
    ],
)
def test_a_single_column(content, values):
    grid = read_grid(content.encode(), ReadOptions())
    assert single_column(grid, ReadOptions(), None).target.to_list() == values


def test_years_can_be_column_names():
    assert read("firm,2022,2023\na,1,2\nb,3,4\nc,5,7\n", "2023").target.to_list() == [2, 4, 7]


def test_times_are_read_to_the_second_and_in_utc():
    cells = ["2024-03-01T23:30:15+02:00", "2024-03-01 12:05 AM", "2024-03-01 21:30:15.5Z", "2024-03-01"]
    data = read("at,price\n" + "".join(f"{cell},1\n" for cell in cells))
    day = (2024, 3, 1)
    expected = [
        datetime(*day, 21, 30, 15),
        datetime(*day, 0, 5),
        datetime(*day, 21, 30, 15, 500000),
        datetime(*day),
    ]
    assert data.features["at"].to_list() == expected


def test_left_out_rows_and_columns_are_reported():
    rows = [
        f"{at + 100},name {at},k,{'yes' if at % 2 else 'No'},{at if at != 3 else 'n/a'}" for at in range(8)
    ]
    data = read("Title\nhouse_id,owner,kind,pool,price\n" + "\n".join(rows))
    assert data.features.to_dict(as_series=False) == {"pool": [0, 1, 0, 0, 1, 0, 1]}
    assert [note.name for note in data.columns if note.use.startswith("left out")] == [
        "house_id",
        "owner",
        "kind",
    ]
    assert data.rows.to_list() == [3, 4, 5, 7, 8, 9, 10]
    assert data.notes[-1] == "Left out row 6: 'price' is missing there."


def test_a_short_row_is_reported():
    assert "Fewer cells than the header has in row 3" in read("price,a,b\n1,2,3\n4,5\n6,7,8\n").notes[1]


def test_a_grade_called_average_is_no_total():
    assert len(read("grade,price\nGood,1\nAverage,2\nGood,3\nAverage,4\n").target) == 4


@pytest.mark.parametrize(("late", "value"), [("NULL", None), (" 7 ", 7), ('"1,234.5"', 1234.5)])
def test_a_surprise_far_down_is_read_too(late, value):
    assert read("x,price\n" + "1.5,2\n2.5,3\n" * 2000 + f"{late},4\n").features["x"][-1] == value


def test_a_workbook_keeps_every_digit():
    values = [1 / 3, 1.234e-15, 5.0]
    data = read(workbook(Data=[["x", "price"], *zip(values, values, strict=True), ["-", 1]]))
    assert data.target.to_list()[:3] == data.features["x"].to_list()[:3] == values


def test_a_stray_cell_in_the_far_corner_is_refused():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "price")
        sheet.write("XFD1048576", 1)
    with pytest.raises(ValueError, match="reaches to cell XFD1048576"):
        read(file.getvalue())


@given(
    st.lists(st.tuples(st.text('ab,;"\n ', max_size=5), st.floats(-1e9, 1e9)), min_size=3, max_size=20),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, separator):
    rows = [("a", 0.5), *((f"a{word}b", number) for word, number in rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("word", "price"), *rows])
    data = read(file.getvalue(), features=["word"])
    assert list(zip(data.features["word"], data.target, strict=True)) == rows


def test_stray_quotes_merge_no_rows():
    data = read('part,price\n5" pipe,1\nbolt,2\n7" pipe,3\nnut,4\n', features=["part"])
    assert data.features["part"].to_list() == ['5" pipe', "bolt", '7" pipe', "nut"]
