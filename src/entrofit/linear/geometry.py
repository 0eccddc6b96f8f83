"""Weighted least squares from block sums: the Gram matrix, its inverse, and the leverage of a row."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from entrofit.linear.rows import Block, Rows
from entrofit.runtime import Bools, Floats, compiled, kernel_input

# A column is dropped when the earlier ones leave less than this share of its sum of squares.
ALIASED_BELOW = 1e-11
REFINE_BELOW = 1e-3


class Line(NamedTuple):
    """The function level + (x - center) @ coef. Sums are taken about it, to keep their precision."""

    center: Floats
    coef: Floats
    level: float

    @property
    def intercept(self) -> float:
        return float(self.level - self.center @ self.coef)

    def table(self, block: Block, weights: Floats) -> Floats:
        """The columns 1, x - center and the residual, each row times the root of its weight."""
        return _table(kernel_input(block.X), block.y, weights, self.center, self.coef, self.level)

    def products(self, block: Block) -> Floats:
        table = self.table(block, block.weights)
        return table.T @ table


@dataclass(frozen=True)
class Geometry:
    """`line` is the least-squares fit, centred on the mean row. The matrices are about that mean."""

    line: Line
    weight: float
    gram: Floats
    inverse: Floats
    whitening: Floats
    aliased: Bools
    least_pivot: float
    residual_square: float
    ridge: float

    @classmethod
    def of(cls, rows: Rows, guess: Line, ridge: float) -> "Geometry":
        geometry = cls.from_products(rows.gather(guess.products), guess, ridge)
        if geometry.least_pivot < REFINE_BELOW:
            # The normal equations lose digits on such columns. Solving for the remainder restores them.
            geometry = cls.from_products(rows.gather(geometry.line.products), geometry.line, ridge)
        return geometry

    @classmethod
    def from_products(cls, products: Any, guess: Line, ridge: float) -> "Geometry":
        weight = products[0, 0]
        means = products[0, 1:] / weight
        centred = products[1:, 1:] - weight * means[:, None] * means
        gram, moment = np.ascontiguousarray(centred[:-1, :-1]), centred[-1, :-1]
        sizes = products.diagonal()[1:-1] + 1e-18 * weight * guess.center**2
        whitening, pivots = _whiten(gram, sizes, ridge)
        aliased = pivots < ALIASED_BELOW
        usable = whitening[~aliased]
        inverse = usable.T @ usable
        # An aliased column's share of the guess passes to the columns that stand in for it.
        dropped = guess.coef * aliased
        step = inverse @ (moment + gram @ dropped - ridge * (guess.coef - dropped)) - dropped
        line = Line(
            guess.center + means[:-1], guess.coef + step, guess.level + means[-1] + means[:-1] @ guess.coef
        )
        square = max(centred[-1, -1] - step @ (2 * moment - gram @ step), 0.0)
        least_pivot = float(pivots[~aliased].min(initial=1.0))
        return cls(line, weight, gram, inverse, whitening, aliased, least_pivot, square, ridge)

    def including(self, products: Any) -> "Geometry":
        """With more rows, given by their products about this line."""
        own = np.zeros_like(products)
        own[0, 0], own[1:-1, 1:-1], own[-1, -1] = self.weight, self.gram, self.residual_square
        own[-1, 1:-1] = own[1:-1, -1] = self.ridge * self.line.coef
        return Geometry.from_products(own + products, self.line, self.ridge)

    @property
    def rank(self) -> int:
        """Counting the intercept."""
        return 1 + len(self.aliased) - int(self.aliased.sum())

    @property
    def parameters(self) -> float:
        """The rank, less what the ridge holds back."""
        return self.rank - self.ridge * float(self.inverse.trace())

    def leverage(self, X: NDArray[Any]) -> Floats:
        """Per unit of weight. It is huge for a row that differs in a direction the fit has never seen."""
        white = (X - self.line.center) @ self.whitening.T
        return np.einsum("ij,ij->i", white, white) + 1 / self.weight


def invert(gram: Floats, ridge: float, aliased: Bools) -> Floats:
    """The inverse of gram + ridge on the columns that are not aliased, and zero elsewhere."""
    kept = ~aliased
    whitening, pivots = _whiten(gram * kept * kept[:, None], gram.diagonal().copy(), ridge * 1.0)
    usable = whitening[kept & (pivots > 0)]
    return usable.T @ usable


@compiled
def _table(X: Floats, y: Floats, weights: Floats, center: Floats, coef: Floats, level: float) -> Floats:
    rows, columns = X.shape
    table = np.empty((rows, columns + 2))
    for row in range(rows):
        root = np.sqrt(weights[row])
        fitted = 0.0
        for j in range(columns):
            offset = X[row, j] - center[j]
            fitted += offset * coef[j]
            table[row, j + 1] = root * offset
        table[row, 0] = root
        table[row, columns + 1] = root * (y[row] - level - fitted)
    return table


@compiled
def _whiten(gram: Floats, sizes: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The inverse Cholesky factor of gram + ridge, skipping aliased columns, and each relative pivot."""
    size = len(gram)
    factor, whitening, pivots = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size)
    for i in range(size):
        left = gram[i, i] + ridge
        for j in range(i):
            if pivots[j] >= ALIASED_BELOW:
                total = gram[i, j]
                for k in range(j):
                    total -= factor[i, k] * factor[j, k]
                factor[i, j] = total / factor[j, j]
                left -= factor[i, j] * factor[i, j]
        pivots[i] = left / (sizes[i] + ridge + 1e-300)
        factor[i, i] = np.sqrt(max(left, ALIASED_BELOW * sizes[i], 1e-100 if left <= 0 else 0.0))
        whitening[i, i] = 1 / factor[i, i]
        for j in range(i):
            share = factor[i, j] / factor[i, i]
            for k in range(j + 1):
                whitening[i, k] -= share * whitening[j, k]
    return whitening, pivots
