"""Mixtures of normal laws, grown one component at a time, in which other shapes may replace a normal."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from entrofit.coding import BITS_PER_NAT, choice_bits, universal_bits
from entrofit.density.candidate import Candidate
from entrofit.density.cells import Cells
from entrofit.density.mixture_sums import KINDS, NORMAL, add_prior, mixture_density, poisson_scores
from entrofit.density.scoring import climb
from entrofit.runtime import Floats, Ints

_MOST_COMPONENTS = 12
_FREE_SCALES, _EQUAL_SCALES = 0.9, 0.03
_NORMAL_SHARE = 0.7
_OTHER_KIND_BITS = choice_bits(len(KINDS) - 1) - math.log2(1 - _NORMAL_SHARE)


@dataclass(frozen=True)
class _Mixture:
    kinds: Ints
    parts: Floats  # one row per component: log count, location, log scale
    variety: float
    height: float
    bits: float


class _Search:
    def __init__(self, cells: Cells) -> None:
        self.cells, self.counts = cells, np.pad(cells.counts, 1)
        self.edges = (cells.outer_edges - cells.centre) / cells.spread
        self.means = np.empty(len(self.counts))
        size = len(cells.counts)
        lengths = np.unique(np.geomspace(1, max(size // 2, 1), 12).astype(int))
        self.starts = np.concatenate([np.arange(1, size + 2 - length) for length in lengths])
        self.ends = self.starts + np.repeat(lengths, size + 1 - lengths)

    def fit(
        self,
        kinds: Ints,
        parts: Floats,
        variety: float = _FREE_SCALES,
        steps: int = 30,
        needed: float = -np.inf,
    ) -> _Mixture:
        number, slopes = len(kinds), np.empty((parts.size, len(self.counts)))

        def objective(parameters: Floats) -> tuple[float, Floats, Floats]:
            gradient = np.empty(len(parameters))
            height = poisson_scores(self.edges, self.counts, kinds, parameters, self.means, slopes, gradient)
            information = slopes @ slopes.T
            return height + add_prior(parameters, variety, gradient, information), gradient, information

        peak = climb(objective, parts.ravel(), steps, needed)
        # From Poisson counts to shares of a known total; and the components may come in any order.
        nats = (
            peak.nats + math.lgamma(self.cells.total + number) - math.lgamma(number) - math.lgamma(number + 1)
        )
        normals = np.count_nonzero(kinds == NORMAL)
        naming = (number - normals) * _OTHER_KIND_BITS - normals * math.log2(_NORMAL_SHARE)
        bits = nats * BITS_PER_NAT + naming + universal_bits(max(number - 1, 1)) + choice_bits(2)
        return _Mixture(kinds, peak.parameters.reshape(-1, 3), variety, peak.height, bits)

    def expected(self, mixture: _Mixture) -> Floats:
        parameters, means = mixture.parts.ravel(), np.empty(len(self.counts))
        slopes = np.empty((len(parameters), len(means)))
        poisson_scores(
            self.edges, self.counts, mixture.kinds, parameters, means, slopes, np.empty(len(parameters))
        )
        return means

    def grown(self, mixture: _Mixture) -> _Mixture:
        """The best of a few starts with one more component."""
        kinds, best = np.append(mixture.kinds, NORMAL), None
        for parts in self._starts(mixture):
            found = self.fit(kinds, parts, steps=8, needed=best.height if best else -np.inf)
            best = found if best is None or found.height > best.height else best
        assert best is not None
        return self.fit(kinds, best.parts)

    def _starts(self, mixture: _Mixture) -> Iterator[Floats]:
        """A new component on the stretch with most rows unexplained; then one split in place or in scale."""
        expected = self.expected(mixture)
        seen, mean = (
            sums[self.ends] - sums[self.starts]
            for sums in (np.cumsum(np.append(0, part)) for part in (self.counts, expected))
        )
        surprise = seen * np.log((seen + 1e-9) / (mean + 0.01)) - seen + mean
        at = np.argmax(surprise * (seen > mean))
        start, end = self.edges[[self.starts[at], self.ends[at]]]
        excess = max(seen[at] - mean[at], 0.5)
        yield np.vstack([mixture.parts, [np.log(excess), (start + end) / 2, np.log((end - start) / 3)]])

        middles = (self.edges[1:-2] + self.edges[2:-1]) / 2
        sizes, locations, scales = (
            np.exp(mixture.parts[:, :1]),
            mixture.parts[:, 1:2],
            np.exp(mixture.parts[:, 2:]),
        )
        z = np.clip((middles - locations) / scales, -30, 30)
        shares = sizes / scales * np.exp(-z * z / 2)
        misfit = (shares / shares.sum(axis=0)) @ (
            ((self.counts - expected) ** 2 / (expected + 1))[1:-1] - 0.7
        )
        worst = misfit.argmax()
        others, split = np.delete(mixture.parts, worst, axis=0), mixture.parts[worst]
        for first, second in (((0.7, -0.4), (-0.7, -0.4)), ((0, 0.4), (0, -0.6))):
            halves = [
                split + np.array([-np.log(2), shift * scales[worst, 0], widen])
                for shift, widen in (first, second)
            ]
            yield np.vstack([np.insert(others, worst, halves[0], axis=0), halves[1]])

    def reshaped(self, mixture: _Mixture) -> Iterator[_Mixture]:
        """Each component in turn as each other kind, keeping the changes that shorten the code."""
        for part in np.argsort(-mixture.parts[:, 0])[:4]:
            start = mixture
            for kind in range(len(KINDS)):
                if kind != start.kinds[part]:
                    kinds = start.kinds.copy()
                    kinds[part] = kind
                    found = self.fit(kinds, start.parts, steps=15, needed=mixture.height)
                    mixture = min(mixture, found, key=_bits)
                    yield found

    def candidate(self, mixture: _Mixture) -> Candidate:
        cells, expected = self.cells, self.expected(mixture)
        data_bits = cells.data_bits(expected / expected.sum(), self.counts)

        def log_density(x: Floats) -> Floats:
            densities = np.zeros(len(x))
            mixture_density(
                (x - cells.centre) / cells.spread, mixture.kinds, mixture.parts.ravel(), densities
            )
            return np.log(densities) - np.log(expected.sum() * cells.spread)

        detail = ", ".join(f"{count} {KINDS[kind]}" for kind, count in Counter(sorted(mixture.kinds)).items())
        detail += " of equal scale" * (mixture.variety == _EQUAL_SCALES)
        return Candidate("mixture", detail, mixture.bits - data_bits, data_bits, log_density)


def _bits(mixture: _Mixture) -> float:
    return mixture.bits


def candidates(cells: Cells) -> Iterator[Candidate]:
    search = _Search(cells)
    mixture = search.fit(np.array([NORMAL]), np.array([[np.log(cells.total), 0, 0]]))
    path, best = [], mixture
    while len(mixture.kinds) < min(_MOST_COMPONENTS, len(cells.counts) / 3, cells.total / 3):
        mixture = search.grown(mixture)
        path.append(mixture)
        best = min(best, mixture, key=_bits)
        if not mixture.bits < best.bits + 15 or len(mixture.kinds) > len(best.kinds) + 2:
            break
    found = list(path)
    for mixture in sorted(path, key=_bits)[:2]:
        equal = mixture.parts.copy()
        equal[:, 2] = np.average(equal[:, 2], weights=np.exp(equal[:, 0]))
        found.append(search.fit(mixture.kinds, equal, _EQUAL_SCALES, needed=mixture.height - 5))
    for mixture in path[: min(len(best.kinds) - 1, 3)]:
        found += search.reshaped(mixture)
    yield from map(search.candidate, sorted(found, key=_bits)[:6])
