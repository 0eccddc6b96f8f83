"""Mixtures of normal laws, grown one component at a time, in which other shapes may replace a normal."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from entrofit.coding import BITS_PER_NAT, choice_bits, subset_bits, universal_bits
from entrofit.density.candidate import Candidate
from entrofit.density.cells import Cells
from entrofit.density.mixture_sums import KINDS, NORMAL, add_prior, mixture_density, poisson_scores
from entrofit.density.scoring import climb
from entrofit.runtime import Floats, Ints

ODDS = 4

_MOST_COMPONENTS = 12
_MOST_CANDIDATES = 12
# How far the log scales of the components may differ.
_EQUAL_SCALES, _LIKE_SCALES, _UNLIKE_SCALES = 0.03, 0.9, 4.0
_LEAST_COMPONENT_BITS = 5
# Changes to the log count, location and log scale of a component that make two of it.
_SPLITS = np.array(
    [
        [[-0.7, 0.7, -0.5], [-0.7, -0.7, -0.5]],
        [[-0.7, 0, 0.4], [-0.7, 0, -0.6]],
        [[-0.7, 0.9, -0.9], [-0.7, -0.9, -0.9]],
    ]
)
_NORMAL_SHARE = 0.7
_OTHER_KIND_BITS = choice_bits(len(KINDS) - 1) - math.log2(1 - _NORMAL_SHARE)


@dataclass(frozen=True)
class _Start:
    """A mixture to improve. `parts` has one row per component: log count, location and log scale."""

    kinds: Ints
    parts: Floats
    least_model_bits: float = 0.0
    groups: Ints | None = None  # Components of one group, 0 or 1, have equal scales.

    @property
    def variety(self) -> float:
        if self.groups is not None:
            return _EQUAL_SCALES
        return _UNLIKE_SCALES if np.abs(self.parts[:, 2]).max() > 3.5 else _LIKE_SCALES


@dataclass(frozen=True, kw_only=True)
class _Mixture(_Start):
    expected: Floats
    height: float
    model_bits: float
    data_bits: float


def _bits(mixture: _Mixture) -> float:
    return mixture.model_bits + mixture.data_bits


class _Search:
    def __init__(self, cells: Cells) -> None:
        self.cells, self.counts = cells, np.pad(cells.counts, 1)
        self.edges = (cells.outer_edges - cells.centre) / cells.spread
        size = len(cells.counts)
        lengths = np.unique(np.geomspace(1, max(size // 2, 1), 12).astype(int))
        self.starts = np.concatenate([np.arange(1, size + 2 - length) for length in lengths])
        self.ends = self.starts + np.repeat(lengths, size + 1 - lengths)

    def fit(self, start: _Start, steps: int = 30, needed: float = -np.inf) -> _Mixture:
        kinds, number, variety = start.kinds, len(start.kinds), start.variety
        groups = np.zeros_like(kinds) if start.groups is None else start.groups
        means, slopes = np.empty(len(self.counts)), np.empty((3 * number, len(self.counts)))

        def objective(parameters: Floats) -> tuple[float, Floats, Floats]:
            gradient = np.empty(len(parameters))
            height = poisson_scores(self.edges, self.counts, kinds, parameters, means, slopes, gradient)
            information = slopes @ slopes.T
            return (
                height + add_prior(parameters, groups, variety, gradient, information),
                gradient,
                information,
            )

        peak = climb(objective, start.parts.ravel(), steps, needed)
        objective(peak.parameters)
        # From Poisson counts to shares of a known total; and the components may come in any order.
        nats = (
            peak.nats + math.lgamma(self.cells.total + number) - math.lgamma(number) - math.lgamma(number + 1)
        )
        normals = np.count_nonzero(kinds == NORMAL)
        naming = (number - normals) * _OTHER_KIND_BITS - normals * math.log2(_NORMAL_SHARE)
        naming += universal_bits(max(number - 1, 1)) + choice_bits(4)
        if groups.any():
            naming += choice_bits(number // 2) + subset_bits(groups.sum(), number)
        data_bits = min(1e300, self.cells.data_bits(means / means.sum(), self.counts))  # NaN loses too.
        return _Mixture(
            kinds,
            peak.parameters.reshape(-1, 3),
            start.least_model_bits,
            start.groups,
            expected=means,
            height=peak.height,
            model_bits=max(nats * BITS_PER_NAT + naming - data_bits, start.least_model_bits),
            data_bits=data_bits,
        )

    def grown(self, mixture: _Mixture) -> _Mixture:
        """The best of a few starts with one more component."""
        # Laplace's method undercharges a component that only repeats another, so each has a least price.
        kinds, least = np.append(mixture.kinds, NORMAL), mixture.model_bits + _LEAST_COMPONENT_BITS
        tried: list[_Mixture] = []
        for parts in self._starts(mixture):
            needed = max((found.height for found in tried), default=-np.inf)
            tried.append(self.fit(_Start(kinds, parts, least), steps=8, needed=needed))
        return self.fit(max(tried, key=lambda found: found.height))

    def with_equal_scales(self, mixture: _Mixture) -> Iterator[_Mixture]:
        """One scale for all components; then one for the narrow and one for the wide."""
        scales, sizes = mixture.parts[:, 2], np.exp(mixture.parts[:, 0])
        ordered = np.sort(scales)
        for cut in (np.inf, ordered[np.diff(ordered).argmax()])[: len(scales) - 1]:
            groups, parts = (scales > cut).astype(np.int64), mixture.parts.copy()
            parts[:, 2] = (np.bincount(groups, sizes * scales) / np.bincount(groups, sizes))[groups]
            least = mixture.least_model_bits - 2 * len(scales)
            yield self.fit(_Start(mixture.kinds, parts, least, groups), needed=mixture.height - 8)

    def _starts(self, mixture: _Mixture) -> Iterator[Floats]:
        """A new component on the stretch with most rows unexplained; then splits of those that fit worst."""
        expected = mixture.expected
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
        for part, split in zip(np.argsort(-misfit)[[0, 0, min(1, len(misfit) - 1)]], _SPLITS, strict=True):
            halves = mixture.parts[part] + split * [1, scales[part, 0], 1]
            yield np.vstack([np.delete(mixture.parts, part, axis=0), halves])

    def reshaped(self, mixture: _Mixture) -> Iterator[_Mixture]:
        """Each component in turn as each other kind, keeping the changes that shorten the code."""
        for part in np.argsort(-mixture.parts[:, 0])[:4]:
            start, least = mixture, mixture.least_model_bits + _OTHER_KIND_BITS
            for kind in range(len(KINDS)):
                if kind != start.kinds[part]:
                    kinds = start.kinds.copy()
                    kinds[part] = kind
                    found = self.fit(_Start(kinds, start.parts, least), 15, mixture.height)
                    mixture = min(mixture, found, key=_bits)
                    yield found

    def candidate(self, mixture: _Mixture) -> Candidate:
        cells, expected = self.cells, mixture.expected

        def log_density(x: Floats) -> Floats:
            densities = np.zeros(len(x))
            mixture_density(
                (x - cells.centre) / cells.spread, mixture.kinds, mixture.parts.ravel(), densities
            )
            return np.log(densities) - np.log(expected.sum() * cells.spread)

        detail = ", ".join(f"{count} {KINDS[kind]}" for kind, count in Counter(sorted(mixture.kinds)).items())
        if mixture.groups is not None:
            detail += " of two scales" if mixture.groups.any() else " of equal scale"
        return Candidate("mixture", detail, mixture.model_bits, mixture.data_bits, log_density)


def candidates(cells: Cells, bits_to_beat: float) -> Iterator[Candidate]:
    search = _Search(cells)
    mixture = search.fit(_Start(np.array([NORMAL]), np.array([[np.log(cells.total), 0, 0]])))
    path, best = [], mixture
    while len(mixture.kinds) < min(_MOST_COMPONENTS, len(cells.counts) / 3, cells.total / 3):
        mixture = search.grown(mixture)
        path.append(mixture)
        best = min(best, mixture, key=_bits)
        if not _bits(mixture) < _bits(best) + 22 or len(mixture.kinds) > len(best.kinds) + 3:
            break
    found = list(path)
    for mixture in path:
        if _bits(mixture) < _bits(best) + 3 * len(mixture.kinds) + 4:
            found += search.with_equal_scales(mixture)
    for mixture in path[: min(len(best.kinds) - 1, 3)]:
        found += search.reshaped(mixture)
    yield from map(search.candidate, sorted(found, key=_bits)[:_MOST_CANDIDATES])
