"""The rule that sets gross outliers aside: learnt on the pilot, then applied to every block."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from entrofit.linear.bends import Bend, find_bends, unexplained
from entrofit.linear.clusters import Cluster, find_cluster
from entrofit.linear.geometry import Geometry, Line
from entrofit.linear.pilot import Pilot
from entrofit.linear.rows import Block
from entrofit.linear.start import robust_start
from entrofit.noise import OutlierRule, Ties, effective_rows, find_outlier_rule
from entrofit.runtime import Bools, Floats

ROUNDS = 3
# A row farther out, such as a no-data code of 3.4e38, would leave the other rows no digits.
MOST_LEVERAGE = 1e24


@dataclass(frozen=True)
class Screen:
    """Judges rows against the least-squares fit to the pilot's clean rows."""

    geometry: Geometry
    rule: OutlierRule
    cluster: Cluster | None
    bends: tuple[Bend, ...]
    ties: Ties
    typical_weight: float

    def flags(self, block: Block) -> Bools:
        line = self.geometry.line
        residuals = block.residuals(line.coef, line.intercept)
        flags = self.rule.might_flag(residuals)
        if len(suspects := flags.nonzero()[0]):
            X = block.X[suspects]
            # A far row is allowed the error of the fit's own reach to it.
            scores = unexplained(self.bends, X, residuals[suspects])
            scores /= np.sqrt(1 + _reach(self.geometry.leverage(X), self.typical_weight))
            flags[suspects] = self.rule.flags(
                scores, spread_features(X, block.y[suspects] - residuals[suspects])
            )
        if self.cluster:
            flags |= self.cluster.holds(block)
        return flags & ~self.ties.on_atom(block.y) if self.ties.atoms else flags

    def apply(self, block: Block) -> Block:
        """The block with no weight on its outliers."""
        flags = self.flags(block)
        return block._replace(weights=np.where(flags, 0.0, block.weights)) if flags.any() else block


def _reach(leverage: Floats, typical_weight: float) -> Floats:
    """The variance of the fit at a row that it was not fitted to, over that of the noise."""
    return np.minimum(typical_weight * leverage, MOST_LEVERAGE)


def spread_features(X: NDArray[Any], fitted: Floats) -> Floats:
    """What the spread of the noise may follow: the fitted value, then each column."""
    features = np.empty((len(X), X.shape[1] + 1))
    features[:, 0], features[:, 1:] = fitted, X
    return features


def learn_screen(pilot: Pilot, ties: Ties, ridge: float) -> Screen | None:
    """None if there are too few rows to tell an outlier from the fit."""
    block = pilot.block.take(~ties.on_atom(pilot.block.y)) if ties.atoms else pilot.block
    rows, columns = block.X.shape
    if rows < 8 or effective_rows(block.weights) < (6 if ridge else 1.5 * columns + 4):
        return None
    line, kept = robust_start(block, ridge, ties.step)
    floor = max(ties.step, rounding_error(line, block.y[kept]))
    typical_weight = float(block.weights.mean())
    cluster = None
    for attempt in range(ROUNDS):
        geometry = Geometry.from_products(
            line.products(block._replace(weights=block.weights * kept)), line, ridge
        )
        line = geometry.line
        residuals, leverage = block.residuals(line.coef, line.intercept), geometry.leverage(block.X)
        reach = _reach(leverage, typical_weight)
        shrinkage = np.where(kept, np.maximum(1 - block.weights * leverage, 0.01), 1 + reach)
        bends = find_bends(block, residuals, kept)
        scores = np.where(kept, residuals, unexplained(bends, block.X, residuals)) / np.sqrt(shrinkage)
        if attempt == 0:
            cluster = find_cluster(block, line, scores, floor)
        rule = find_outlier_rule(
            scores,
            block.weights,
            spread_features(block.X, block.y - residuals),
            floor=floor,
            parameters=geometry.parameters,
            population=1 / pilot.fraction,
            ignored=cluster.holds(block) if cluster else None,
        )
        screen = Screen(geometry, rule, cluster, bends, ties, typical_weight)
        previous, kept = kept, ~screen.flags(block)
        # The line must reach a far row that is kept, or a kernel that starts from it never sees that row.
        unreached = (reach[kept & ~previous] > 1).any()
        # Otherwise another round can only free flagged rows, or flag some that this one's line was fitted to.
        if not unreached and min((~kept).sum(), (kept != previous).sum()) <= rows // 500:
            break
    return screen if kept.sum() > rows / 2 else None


def rounding_error(line: Line, y: Floats) -> float:
    """Residuals below this size are arithmetic, not noise."""
    magnitude = abs(line.level) + np.abs(line.center) @ np.abs(line.coef)
    return float(1e-14 * magnitude + 1e-10 * np.abs(y - line.level).mean() + 1e-150)
