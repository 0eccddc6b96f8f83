"""Column names: tidying them, and finding the one that the user means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from entrofit.tables.grid import Grid, some


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def name_key(name: str) -> str:
    """What is left of a name when letter case, spaces and underscores don't count."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def distinct_names(header: Sequence[str]) -> list[str]:
    """Tidy names, with `column3` for an unnamed third column and `x_2` for a second `x`."""
    given = [tidy(name) for name in header]
    taken, seen, names = set(given), Counter[str](), []
    for position, name in enumerate(given, 1):
        if not name or seen[name]:
            stem = name = name or f"column{position}"
            while name in taken:
                seen[stem] = max(seen[stem], 1) + 1
                name = f"{stem}_{seen[stem]}"
        taken.add(name)
        seen[name] += 1
        names.append(name)
    return names


def find_column(grid: Grid, wanted: str) -> str:
    """The grid's column called `wanted`, exactly or else in any letter case and spacing."""
    names = grid.cells.columns
    if wanted in names and f"{wanted}_2" not in names:
        return wanted
    spelt = [(tidy(typed) or name, name) for typed, name in zip(grid.header, names, strict=True)]
    matches = [name for typed, name in spelt if typed == tidy(wanted)]
    matches = matches or [name for typed, name in spelt if name_key(typed) == name_key(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        positions = some([names.index(name) + 1 for name in matches])
        raise ValueError(f"Several columns are called {wanted!r}: numbers {positions}. Rename all but one.")
    by_key = {name_key(name): name for name in names}
    close = get_close_matches(name_key(wanted), by_key, 1) or [k for k in by_key if name_key(wanted) in k]
    hint = f" Did you mean {by_key[close[0]]!r}?" if close else ""
    listing = some([repr(name) for name in names], 20)
    raise ValueError(f"There is no column {wanted!r}.{hint} The columns are {listing}. {grid.notes[0]}")
