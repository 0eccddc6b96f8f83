"""One schema from those of several parts of a table."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from entrofit.design.encoding import category_of
from entrofit.design.schema import Column, Schema


def merged(schemas: Sequence[Schema], weights: Sequence[float]) -> Schema:
    """`weights` are the parts' total weights."""
    for schema in schemas:
        if schema.names != schemas[0].names:
            raise ValueError(f"The parts' columns differ: {schemas[0].names} and {schema.names}.")
    columns = zip(*(schema.columns for schema in schemas), strict=True)
    return Schema(tuple(_merged_column(parts, weights) for parts in columns), schemas[0].named)


def _merged_column(parts: Sequence[Column], weights: Sequence[float]) -> Column:
    name, kinds = parts[0].name, {part.kind for part in parts}
    if len(kinds) > 1:
        raise ValueError(f"Column {name!r} differs in type between the parts: {', '.join(sorted(kinds))}.")
    if "category" not in kinds:
        return Column(name, parts[0].kind, fill=float(np.average([p.fill for p in parts], weights=weights)))
    totals: Counter[str] = Counter()
    for part, weight in zip(parts, weights, strict=True):
        # Rounding restores whole counts, so that levels of equal size are ordered as in one table.
        totals.update(
            dict(zip(part.levels, (round(s * weight, 6) or s * weight for s in part.shares), strict=True))
        )
    return category_of(name, totals)
