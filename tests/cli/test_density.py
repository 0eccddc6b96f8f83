import json
import re

import numpy as np
import pytest

import entrofit


def as_file(values):
    return "x\n" + "\n".join(map(repr, values.tolist()))


def test_the_json_is_the_librarys_fit(run, rng):
    x = rng.exponential(size=500)
    found = json.loads(run("density - --lower 0 --json", input=as_file(x)).stdout)
    fit = entrofit.MinimumComplexityDensity(bounds=(0, None)).fit(x)
    assert (found["rows"], found["family"]) == (500, fit.family_)
    assert found["quantiles"]["95%"] == pytest.approx(fit.ppf(0.95))


@pytest.mark.parametrize(
    "change",
    [
        lambda z: z,
        lambda z: np.round(50 + 3 * z),
        lambda z: np.round(z, 1),
        lambda z: np.round(z * 3) / 3,
        lambda z: np.maximum(z, 0),
        lambda z: np.append(z, 1e12),
        lambda z: z + 1e9,
    ],
)
def test_the_histogram_counts_what_its_labels_say(run, rng, change):
    x = change(rng.normal(size=2000))
    text = run("density -", input=as_file(x)).stdout
    assert "Quantiles" in text
    bins = re.findall(r"(\S+) to +(\S+) +(\S+)% +(\S+)%", text.partition("Histogram")[2])
    assert 5 <= len(bins) <= 22
    for low, high, sample, fitted in np.array(bins, float):
        slack = (high - low) / 1e4 if len(np.unique(x)) > 100 else (high - low) / 100
        assert sample == pytest.approx(100 * np.mean((x >= low - slack) & (x < high - slack)), abs=0.16)
        assert fitted == pytest.approx(sample, abs=3)


def test_bad_input_is_named(run, houses):
    assert "Choose a column" in run("density houses.csv", status=1).stderr
    assert "bounds in row 3" in run("density - --lower 0", input="x\n1\n-2\n3\n", status=1).stderr
    assert "less than" in run("density - --lower 1 --upper 0", status=2).stderr
