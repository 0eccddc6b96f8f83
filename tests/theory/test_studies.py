import csv
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from entrofit.cli.study import SUMMARIES, study
from entrofit.theory import HistogramFamily, Noise, Penalty, Region, RegressionModel, StepFamily, studies
from entrofit.theory.studies import STUDIES, Bandwidth
from entrofit.theory.studies.measurements import Curve

FEW = {100: 6, 1000: 6, 10_000: 4, 40_000: 2}
SKEWED_HALVES = Region(0, 0.5, Noise.exponential()), Region(0.5, 1, Noise.exponential().mirrored())
WRONG_SETTINGS = {
    "theorem-2.3": Bandwidth(2),
    "theorem-2.5": {"models": {"dependent": RegressionModel(np.zeros_like, SKEWED_HALVES)}},
    "theorem-2.6": Bandwidth(1, 1 / 8),
    "barron-cover": HistogramFamily(max_depth=1),
    "barron": 1e-3,
    "proposition-1": StepFamily(max_depth=1),
    "proposition-2": StepFamily(1, 1, strong_tail=True),
    "proposition-2-kl": HistogramFamily(1, 2, strong_tail=True),
    "proposition-3": Penalty(1.0),
}


def quick(made):
    return replace(made, replicates=FEW).run()


@pytest.mark.parametrize("name", STUDIES)
def test_each_study_agrees_and_draws(name):
    result = quick(STUDIES[name]())
    assert result.study.name == name
    assert result.checks
    assert result.agrees, result
    assert all(ax.has_data() for ax in result.figure().axes)


@pytest.mark.parametrize(("name", "setting"), WRONG_SETTINGS.items())
def test_a_wrong_setting_disagrees(name, setting):
    made = STUDIES[name](**setting) if isinstance(setting, dict) else STUDIES[name](setting)
    assert quick(made).verdict == "disagrees"


def test_a_fixed_bandwidth_disagrees_on_the_skewed_model_alone():
    result = quick(studies.theorem_2_7(Bandwidth(1.5)))
    assert [check.text.split(":")[0] for check in result.checks if not check.holds] == ["skewed, h = 1.5"]
    assert str(result).endswith("Verdict: disagrees")
    for model in ("Example 5.1", "skewed"):
        assert result.curves[f"{model}, default fit", "squared distance"].falls(1 / 4).holds


def test_a_curve_that_levels_off_does_not_fall():
    sizes = 10.0 ** np.arange(2, 7)
    assert Curve("", "", sizes, 1 / sizes, 0 * sizes).falls(1 / 4).holds
    assert not Curve("", "", sizes, 1 / sizes + 2e-4, 0 * sizes).falls(1 / 4).holds


def test_progress_adds_up_to_one():
    shares = []
    replace(studies.barron(), replicates=FEW).run(largest=10_000, advance=shares.append)
    assert sum(shares) == pytest.approx(1)


def run_command(*arguments):
    return CliRunner().invoke(study, [*map(str, arguments), "--largest", "10000"])


def test_the_command_writes_the_same_files_from_the_same_seed(tmp_path):
    def files(folder, seed):
        done = run_command(
            "theorem-2.6", "--out", tmp_path / folder / "new", "--format", "svg", "--seed", seed
        )
        assert done.exit_code == 0, done.output
        assert all(word in done.stdout for word in ("Claim:", "Measured:", "Verdict: agrees"))
        return {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / folder / "new").iterdir()}

    first = files("first", 1)
    assert files("again", 1) == first
    assert files("other", 2)["theorem-2.6.csv"] != first["theorem-2.6.csv"]
    assert ElementTree.fromstring(first["theorem-2.6.svg"]).tag.endswith("svg")
    last = list(csv.DictReader(first["theorem-2.6.csv"].splitlines()))[-1]
    assert (last["measure"], last["n"]) == ("distance", "10000")
    assert float(last["mean"]) == pytest.approx(0.5, abs=0.005)


def test_the_command_fails_when_a_study_disagrees(tmp_path):
    done = run_command("theorem-2.6", "--out", tmp_path, "--bandwidth", 2)
    assert done.exit_code == 1
    assert "Verdict: disagrees" in done.stdout
    assert (tmp_path / "theorem-2.6.png").read_bytes().startswith(b"\x89PNG")


def test_all_runs_every_listed_study(tmp_path, monkeypatch):
    assert list(SUMMARIES) == list(STUDIES)
    chosen = {name: replace(STUDIES[name](), replicates=FEW) for name in ("barron", "proposition-2-kl")}
    monkeypatch.setattr(studies, "STUDIES", {name: lambda made=made: made for name, made in chosen.items()})
    assert run_command("all", "--out", tmp_path).stdout.endswith("2 of 2 studies agree.\n")
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["theorem-9"], "theorem-2.3"),
        (["barron", "--bandwidth", 1], "--bandwidth needs"),
        (["theorem-2.7", "--bandwidth", "nan"], "give a number from"),
        (["barron", "--seed", -1], "--seed"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message, tmp_path):
    done = run_command(*arguments, "--out", tmp_path / "new")
    assert done.exit_code == 2
    assert message in done.stderr
    assert not (tmp_path / "new").exists()
