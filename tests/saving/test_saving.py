import json
import os
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy
from saving.write_fixtures import answers, fitted_estimators, new_rows, table
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import entrofit
from entrofit.saving import MAX_BYTES, codec, document, write_atomically

NAMES = ["MEERegressor", "MinimumComplexityRegressor", "OnlineMEERegressor", "MinimumComplexityDensity"]
VERSIONS = sorted((Path(__file__).parent / "fixtures").iterdir())


@pytest.fixture(scope="module")
def estimators():
    return dict(zip(NAMES, fitted_estimators(), strict=True))


@pytest.fixture
def saved(estimators, tmp_path):
    entrofit.save(estimators["MEERegressor"], tmp_path / "model.json")
    return tmp_path / "model.json"


def assert_same_tree(ours, theirs):
    if is_dataclass(ours):
        assert type(ours) is type(theirs)
        for field in fields(ours):
            assert_same_tree(getattr(ours, field.name), getattr(theirs, field.name))
    elif isinstance(ours, tuple):
        assert type(ours) is type(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_same_tree(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=isinstance(ours, np.ndarray))


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_model_is_identical(name, estimators, tmp_path):
    estimator = estimators[name]
    entrofit.save(estimator, tmp_path / "model.json")
    loaded = entrofit.load(tmp_path / "model.json")
    assert (type(loaded), loaded.get_params()) == (type(estimator), estimator.get_params())
    assert_same_tree(estimator.model_, loaded.model_)
    assert answers(loaded, new_rows()) == answers(estimator, new_rows())
    if hasattr(estimator, "summary"):
        assert loaded.summary().findings == estimator.summary().findings


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", NAMES)
def test_files_saved_earlier_give_the_same_answers(name, folder):
    expected = json.loads((folder / "expected.json").read_text())
    found = answers(entrofit.load(folder / f"{name}.json"), pl.DataFrame(expected["rows"]))
    assert found.keys() == expected[name].keys()
    for method, values in found.items():
        np.testing.assert_allclose(values, expected[name][method], rtol=1e-9)


def test_a_new_process_loads_every_estimator(estimators, tmp_path):
    for name, estimator in estimators.items():
        entrofit.save(estimator, tmp_path / name)
    script = "import entrofit, sys; print(*(type(entrofit.load(name)).__name__ for name in sys.argv[1:]))"
    run = subprocess.run([sys.executable, "-c", script, *NAMES], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.split() == NAMES, run.stderr


def test_a_loaded_filter_goes_on_learning_as_before(tmp_path):
    X, y = table(600, seed=2)
    X = X.drop("cut")
    original = entrofit.OnlineMEERegressor().fit(X[:250], y[:250])
    entrofit.save(original, tmp_path / "model.json")
    loaded = entrofit.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.filter(X[250:], y[250:]), original.filter(X[250:], y[250:]))


def test_the_file_is_small_and_holds_no_rows(rng, tmp_path):
    X = rng.normal(size=(20_000, 2))
    y = X @ [2, -1] + rng.standard_t(3, len(X))
    entrofit.save(entrofit.MEERegressor().fit(X, y), tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert len(text) < 20_000
    assert "base64" not in text
    assert not set(map(repr, y.tolist())) & set(text.replace(",", " ").split())
    with pytest.raises(AttributeError, match="not saved"):
        _ = entrofit.load(tmp_path / "model.json").outliers_


@given(
    st_numpy.arrays(
        st.sampled_from(["f8", "f4", "i8", "u1", "?"]), st_numpy.array_shapes(min_side=0, max_side=3)
    ),
    st.sampled_from([1, 2000]),
    st.sampled_from("CF"),
)
def test_arrays_survive_strict_json(array, repeats, order):
    array = np.asarray(np.repeat(array, repeats, axis=0), order=order)
    back = codec.decode(json.loads(json.dumps(codec.encode(array, {}), allow_nan=False)), {})
    np.testing.assert_array_equal(back, array, strict=True)
    assert back.flags.writeable
    assert back.flags.f_contiguous == array.flags.f_contiguous


def test_reformatting_is_harmless(saved):
    before = entrofit.load(saved).coef_
    saved.write_bytes(json.dumps(json.loads(saved.read_text()), indent=2).replace("\n", "\r\n").encode())
    np.testing.assert_array_equal(entrofit.load(saved).coef_, before)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: text.replace('"price"', '"cost"'), "changed after it was saved"),
        (lambda text: text.replace('"content"', '"other"'), "lacks 'content'"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (lambda text: "", "not a model saved by entrofit"),
        (lambda text: "x,y\n1,2\n", "not a model saved by entrofit"),
    ],
)
def test_a_spoilt_file_gets_a_message(saved, spoil, message):
    saved.write_text(spoil(saved.read_text()))
    with pytest.raises(ValueError, match=message):
        entrofit.load(saved)


@pytest.mark.parametrize(("key", "value"), [("@class", "pathlib.Path"), ("target", 3), ("unknown", 1)])
def test_only_known_records_with_fitting_fields_are_built(saved, key, value):
    whole = json.loads(saved.read_text())
    whole["content"]["model"][key] = value
    saved.write_text(json.dumps({**whole, "sha256": document._checksum(whole["content"])}))
    with pytest.raises(ValueError, match="is damaged"):
        entrofit.load(saved)


def test_an_oversize_file_is_refused_unread(saved):
    os.truncate(saved, MAX_BYTES + 1)
    with pytest.raises(ValueError, match="the limit for a model"):
        entrofit.load(saved)


def test_only_fitted_entrofit_estimators_are_saved(tmp_path):
    with pytest.raises(NotFittedError):
        entrofit.save(entrofit.MEERegressor(), tmp_path / "model.json")
    with pytest.raises(ValueError, match="Cannot save a Ridge"):
        entrofit.save(Ridge(), tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"model\.json"):
        write_atomically(saved, b"new")
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
