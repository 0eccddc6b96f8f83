"""Tied targets: rounded, capped, zero-inflated or 0/1. Entropy is least on a spike, so ties need guards."""

from dataclasses import dataclass

import numpy as np

from entrofit.noise.ranked import Ranked
from entrofit.runtime import Bools, Floats

ROUNDED_SHARE = 0.2
ATOM_SHARE = 0.25
# A value holding a tenth of the rows keeps the kernel a full standard deviation wide.
SDS_PER_TIED_SHARE = 10.0


@dataclass(frozen=True)
class Ties:
    """`step` is the recording step of y, or 0. `atoms` are the values that a quarter of the rows hold."""

    step: float = 0.0
    largest_share: float = 0.0
    atoms: tuple[float, ...] = ()

    @classmethod
    def of(cls, y: Floats, weights: Floats) -> "Ties":
        """From distinct rows with positive weights."""
        ascending = np.sort(y)
        if (ascending[1:] > ascending[:-1]).all():
            return cls()
        values, which, counts = np.unique(y, return_inverse=True, return_counts=True)
        shares = np.bincount(which, weights) / weights.sum()
        tied, step = counts > 1, 0.0
        if tied.sum() > 1 and shares[tied].sum() > ROUNDED_SHARE:
            step = Ranked.of(np.diff(values[tied]), np.minimum(shares[tied][1:], shares[tied][:-1])).median
            # Two caps with a continuum between them are not a lattice.
            step = min(step, 4 * float(np.median(np.diff(values))))
        atoms = values[(shares >= ATOM_SHARE) & (counts > 2)]
        return cls(step, float((shares * (1 - 1 / counts)).max()), tuple(atoms.tolist()))

    def on_atom(self, y: Floats) -> Bools:
        """Such rows are never outliers, and say nothing of the scale that outliers are judged by."""
        found = np.zeros(len(y), bool)
        for atom in self.atoms:
            found |= y == atom
        return found

    def bandwidth_floor(self, sd: float) -> float:
        """The narrowest kernel that cannot lock on to the ties, for residuals of this standard deviation."""
        return max(self.step, SDS_PER_TIED_SHARE * self.largest_share * sd)
