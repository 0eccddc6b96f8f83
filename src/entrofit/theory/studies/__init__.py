"""Each result of the two papers as an experiment, whose verdict comes from what it measures.

Every function here makes a `Study`. Its arguments are the settings that the result depends on.
"""

from collections.abc import Callable

from entrofit.theory.studies.densities import barron_cover, proposition_2_kl
from entrofit.theory.studies.entropy import Bandwidth, theorem_2_3, theorem_2_5, theorem_2_6, theorem_2_7
from entrofit.theory.studies.regressions import barron, proposition_1, proposition_2, proposition_3
from entrofit.theory.studies.study import Result, Study

__all__ = [
    "STUDIES",
    "Bandwidth",
    "Result",
    "Study",
    "barron",
    "barron_cover",
    "proposition_1",
    "proposition_2",
    "proposition_2_kl",
    "proposition_3",
    "theorem_2_3",
    "theorem_2_5",
    "theorem_2_6",
    "theorem_2_7",
]

STUDIES: dict[str, Callable[..., Study]] = {
    "theorem-2.3": theorem_2_3,
    "theorem-2.5": theorem_2_5,
    "theorem-2.6": theorem_2_6,
    "theorem-2.7": theorem_2_7,
    "barron-cover": barron_cover,
    "barron": barron,
    "proposition-1": proposition_1,
    "proposition-2": proposition_2,
    "proposition-2-kl": proposition_2_kl,
    "proposition-3": proposition_3,
}
