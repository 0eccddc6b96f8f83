"""What a fit found about its noise and did about it, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass

from entrofit.entropy import Kernel
from entrofit.noise.shape import NoiseShape

ORDER_NAMES = {1: "Shannon", 2: "Rényi"}


def rounded(value: float, digits: int = 3, sign: str = "") -> str:
    """For a sentence: 1,230 and not 1.23e+03."""
    short = f"{value:{sign}.{digits}g}"
    return f"{float(short):{sign},.0f}" if 10**digits - 0.5 <= abs(value) < 1e12 else short


@dataclass(frozen=True)
class NoiseReport:
    """`outlier_shift` is how far the gross outliers would move the mean residual if they were kept."""

    shape: NoiseShape
    dependent: bool
    step: float
    outliers: int
    outlier_shift: float
    screened: bool = True
    automatic: bool = True

    def findings(self, kernel: Kernel, spread_follows: Sequence[str], rows: int, target: str) -> list[str]:
        """`spread_follows` names what the size of the noise changes with."""
        found = [
            f"The noise{', relative to its local size,' if spread_follows else ''} {self.shape.describe()}.",
            self._dependence(spread_follows),
            self._kernel(kernel),
        ]
        if self.step:
            found.append(f"{target} has tied values about {rounded(self.step)} apart, as from rounding.")
        return [*found, self._outliers(rows, target)]

    def _dependence(self, spread_follows: Sequence[str]) -> str:
        if not self.dependent:
            return "There is no clear sign that the noise depends on the features."
        how = f"its size changes with {', '.join(spread_follows)}" if spread_follows else "in size or shape"
        depends = "depends" if spread_follows else "appears to depend"
        done = "only wide kernels were considered" if self.automatic else "a narrow kernel can bias the fit"
        return f"The noise {depends} on the features ({how}), so {done}."

    def _kernel(self, kernel: Kernel) -> str:
        if not kernel.is_least_squares:
            entropy = f"{ORDER_NAMES[kernel.order]} entropy (order {kernel.order})"
            return f"The fit minimises {entropy} at bandwidth {rounded(kernel.bandwidth)}."
        why = ": no kernel was both safe and more precise" if self.automatic else ", as asked"
        return f"The fit is least squares (infinite bandwidth){why}."

    def _outliers(self, rows: int, target: str) -> str:
        if not self.screened:
            return "Gross outliers were not looked for, so every row counts."
        if not self.outliers:
            return "No row is a gross outlier."
        were, they = (
            ("was set aside as a gross outlier", "it")
            if self.outliers == 1
            else ("were set aside as gross outliers", "they")
        )
        return (
            f"{self.outliers:,} of {rows:,} rows ({100 * self.outliers / rows:.2g}%) {were}. "
            f"If kept, {they} would move the mean of {target} by {rounded(self.outlier_shift, sign='+')}."
        )
