"""From arrays and data frames to one float matrix, and from that to the terms of a linear model."""

from entrofit.design.cells import as_numbers
from entrofit.design.encoding import encode, learn, refuse_infinite
from entrofit.design.merging import merged
from entrofit.design.schema import MAX_LEVELS, MISSING_LEVEL, Column, Schema
from entrofit.design.sources import Source, source_of
from entrofit.design.terms import MAX_CELLS, MAX_TERMS, expand, term_counts, term_names

__all__ = [
    "MAX_CELLS",
    "MAX_LEVELS",
    "MAX_TERMS",
    "MISSING_LEVEL",
    "Column",
    "Schema",
    "Source",
    "as_numbers",
    "encode",
    "expand",
    "learn",
    "merged",
    "refuse_infinite",
    "source_of",
    "term_counts",
    "term_names",
]
