"""From a command's DATA argument to a table, and what was understood of it."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from entrofit.tables import Dataset, Grid, ReadOptions, read_grid, some

_NAMES_LISTED = 12


def grid_of(path: str, options: ReadOptions, wanted: Sequence[str], as_typed: bool = False) -> Grid:
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    return read_grid(data, options, wanted, as_typed)


def source_name(path: str) -> str:
    """Without the folder, which a report's readers have no use for."""
    return "standard input" if path == "-" else Path(path).name


def understood(dataset: Dataset) -> Iterator[str]:
    """The layout, then the columns grouped by how they were read and used, then the rows left out."""
    layout, *rows = dataset.notes
    yield layout
    groups: dict[tuple[str, str], list[str]] = {}
    for column in dataset.columns:
        kind, _, details = column.read_as.partition(", ")
        if column.use.startswith("left out"):
            groups.setdefault((column.use, ""), []).append(column.name)
            continue
        remarks = ", ".join(filter(None, [details, f"{column.missing:,} missing" * bool(column.missing)]))
        groups.setdefault((column.use, kind), []).append(column.name + f" ({remarks})" * bool(remarks))
    for (use, kind), names in sorted(groups.items(), key=lambda group: not group[0][1]):
        # A remark says that cells were changed or lost, so it is never cut from the list.
        names.sort(key=lambda name: len(names) > _NAMES_LISTED and not name.endswith(")"))
        listing = some(names, max(_NAMES_LISTED, sum(name.endswith(")") for name in names)))
        if kind:
            yield f"{use.capitalize()}{'s' * (use == 'feature' and len(names) > 1)}, as {kind}: {listing}."
        else:
            yield f"Left out {listing}:{use.partition(':')[2]}."
    yield from rows
