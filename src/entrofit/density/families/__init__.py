"""The families that compete.

Each module here is one. It defines `ODDS`, its claim on the code space, and
`candidates(cells, bits_to_beat)`, which may cut its search short when it is far behind.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from entrofit.density.candidate import Candidate
from entrofit.density.cells import Cells


def all_candidates(cells: Cells) -> Iterator[Candidate]:
    """Every family's candidates, with the bits that name the family added."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    total = sum(module.ODDS for module in modules)
    shortest = math.inf
    for module in sorted(modules, key=lambda module: -module.ODDS):
        naming_bits = math.log2(total / module.ODDS)
        for one in module.candidates(cells, shortest - naming_bits):
            shortest = min(shortest, one.bits + naming_bits)
            yield replace(one, model_bits=one.model_bits + naming_bits)
