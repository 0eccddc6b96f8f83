import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest


def written(run, command):
    """The page without its pictures, and the text in each picture."""
    run(f"{command} --report report.html")
    page = Path("report.html").read_text("utf-8")
    pattern = r'src="data:image/svg\+xml;base64,([^"]+)"'
    pictures = [ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(pattern, page)]
    return re.sub(pattern, "", page), [" ".join(picture.itertext()) for picture in pictures]


@pytest.mark.parametrize(
    ("command", "headline", "sections"),
    [
        (
            "fit --target price",
            r"price</b> is (3|2\.99|3\.0)\d* higher",
            ["Coefficients", "Beside", "The noise", "Gross"],
        ),
        (
            "fit --target price --model smooth",
            "highest where <b>area",
            ["Terms", "What each", "The noise", "Gross"],
        ),
        ("density --column area", "The median of <b>area", ["Families", "Quantiles", "The density"]),
    ],
)
def test_the_page_leads_with_findings_and_needs_no_other_file(run, houses, command, headline, sections):
    page, pictures = written(run, f"{command} houses.csv")
    titles = re.findall("<h2>(.*)</h2>", page)
    for title, start in zip(titles, ["Findings", *sections, "How the file"], strict=True):
        assert title.startswith(start)
    assert re.search(headline, page.partition("</ul>")[0])
    assert pictures
    assert not re.search(r"src=|href=|url\(|<script", page)


@pytest.mark.parametrize("model", ["linear", "smooth"])
def test_names_from_the_data_stay_text(run, houses, model):
    town = pl.col("town").replace("York", "<i>{0}{{7*7}}\x1b")
    houses.with_columns(town).rename({"area": "<i>$面^$", "price": '"><i>'}).write_csv("houses.csv")
    page, pictures = written(run, f'fit houses.csv --model {model} --target "><i>')
    assert "<i>" not in page
    assert "\x1b" not in page
    assert "&lt;i&gt;{0}{{7*7}}" in page
    assert any("<i>$面^$" in text for text in pictures)


def test_outlier_rows_show_their_own_features(run, houses):
    page, _ = written(run, "fit houses.csv --target price")
    row = re.search("<tr><td>9</td>.*", page)[0]
    assert f"<td>{houses['area'][7]:g}</td>" in row


def test_the_size_does_not_grow_with_the_rows(run, rng):
    x = rng.normal(size=100_000)
    pl.DataFrame(
        {"x": x, "y": x + rng.normal(size=len(x)) + 1e3 * (np.arange(len(x)) % 20 == 0)}
    ).write_parquet("t")
    written(run, "fit t --target y")
    assert Path("report.html").stat().st_size < 500_000


def test_a_yes_or_no_column_is_described_as_one(run, houses):
    houses.with_columns(town=pl.col("town") == "York").write_csv("houses.csv")
    assert (
        "higher where <b>town</b> is yes rather than no" in written(run, "fit houses.csv --target price")[0]
    )
