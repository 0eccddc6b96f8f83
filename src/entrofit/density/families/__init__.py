"""The families that compete. Each module here is one: it defines `candidates(cells)`."""

from importlib import import_module
from pkgutil import iter_modules

from entrofit.density.candidate import Candidate
from entrofit.density.cells import Cells


def candidates_by_module(cells: Cells) -> list[list[Candidate]]:
    names = sorted(module.name for module in iter_modules(__path__))
    return [list(import_module(f"{__name__}.{name}").candidates(cells)) for name in names]
