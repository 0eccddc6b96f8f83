"""A claim, the experiment that puts it to the test, and what came of it."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill

from matplotlib.figure import Figure

from entrofit.estimators.summary import LINE_WIDTH, Table
from entrofit.runtime import serial_blas
from entrofit.saving import write_atomically
from entrofit.theory.limits import check_whole
from entrofit.theory.studies.measurements import LAST_SIZES, Check, Curves, Trial, measure, tabulate
from entrofit.theory.studies.pictures import Panel, compose, rendered

REPLICATES = {100: 40, 1000: 40, 10_000: 20, 100_000: 10, 1_000_000: 4}


@dataclass(frozen=True)
class Study:
    """`judge` reads the curves that the `cases` yield, with `replicates[n]` trials at each size n."""

    name: str
    title: str
    claim: str
    cases: Mapping[str, Trial]
    judge: Callable[[Curves], Iterable[Check]]
    panels: tuple[Panel, ...]
    replicates: Mapping[int, int] = field(default_factory=REPLICATES.copy)

    def run(
        self,
        seed: int = 0,
        largest: int | None = None,
        advance: Callable[[float], object] = lambda share: None,
    ) -> "Result":
        """Leave out the sizes above `largest`. `advance` gets each trial's share of the whole."""
        check_whole("seed", seed, 0)
        if largest is not None:
            check_whole("largest", largest, sorted(self.replicates)[LAST_SIZES - 1])
        replicates = {n: count for n, count in sorted(self.replicates.items()) if n <= (largest or n)}
        with serial_blas():
            curves = measure(self.cases, replicates, seed, advance)
        return Result(self, seed, curves, tuple(self.judge(curves)), tabulate(self.title, curves, replicates))


@dataclass(frozen=True, repr=False)
class Result:
    study: Study
    seed: int
    curves: Curves
    checks: tuple[Check, ...]
    table: Table

    @property
    def agrees(self) -> bool:
        return all(check.holds for check in self.checks)

    @property
    def verdict(self) -> str:
        return "agrees" if self.agrees else "disagrees"

    def figure(self) -> Figure:
        return compose(f"{self.study.title} ({self.verdict})", self.study.panels, self.curves, self.seed)

    def save(self, folder: str | os.PathLike[str], image_format: str = "png") -> tuple[Path, Path]:
        """Write the picture and the table, named after the study, and return their paths."""
        if image_format not in ("png", "svg"):
            raise ValueError(f"image_format must be 'png' or 'svg', not {image_format!r}.")
        Path(folder).mkdir(parents=True, exist_ok=True)
        picture, table = (Path(folder, f"{self.study.name}.{ending}") for ending in (image_format, "csv"))
        write_atomically(picture, rendered(self.figure(), image_format))
        write_atomically(table, self.table.to_frame().write_csv().encode())
        return picture, table

    def __repr__(self) -> str:
        sizes = self.table.columns["n"]
        checks = (_wrapped("  yes  " if check.holds else "  NO   ", check.text) for check in self.checks)
        return "\n".join(
            [
                self.study.title,
                _wrapped("Claim: ", self.study.claim),
                f"Measured: means from n = {min(sizes):,} to {max(sizes):,}, with seed {self.seed}",
                *checks,
                f"Verdict: {self.verdict}",
            ]
        )


def _wrapped(label: str, text: str) -> str:
    return fill(text, LINE_WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
