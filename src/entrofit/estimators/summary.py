"""A fit's findings and tables, as text in a terminal and as HTML in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from textwrap import fill
from typing import Any

import narwhals as nw

LINE_WIDTH = 100


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def cell_text(value: Any) -> str:
    if isinstance(value, Integral) or not isinstance(value, Real):
        return printable(str(value))
    size = abs(float(value))
    return f"{value:.0f}" if 1e4 <= size < 1e9 else f"{value:.4g}"


def _p_value_text(value: float) -> str:
    return "<1e-16" if value < 1e-16 else f"{value:.2g}"


@dataclass(frozen=True)
class Table:
    """Named columns of equal length. The first one labels the rows."""

    title: str
    columns: Mapping[str, Sequence[Any]]

    def text_rows(self) -> list[list[str]]:
        """The header, then each row."""
        texts = (
            map(_p_value_text if name == "p_value" else cell_text, cells)
            for name, cells in self.columns.items()
        )
        return [list(map(cell_text, self.columns)), *map(list, zip(*texts, strict=True))]

    def to_frame(self, backend: Any = "polars") -> Any:
        """As a data frame of `backend`: "polars", "pandas" or "pyarrow"."""
        return nw.from_dict(dict(self.columns), backend=backend).to_native()

    def __str__(self) -> str:
        rows = self.text_rows()
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)
        return "\n".join([printable(self.title), *lines])

    def _repr_html_(self) -> str:
        header, *body = ([escape(cell) for cell in row] for row in self.text_rows())
        head = "".join(f"<th>{cell}</th>" for cell in header)
        rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in body)
        caption = f"<caption>{escape(self.title)}</caption>"
        return f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"


@dataclass(frozen=True, repr=False)
class Summary:
    """What was found, in plain sentences, and the tables behind it. The main table comes first."""

    title: str
    findings: tuple[str, ...]
    tables: tuple[Table, ...]
    backend: str = "polars"

    def to_frame(self, backend: str | None = None) -> Any:
        """The main table, by default in the frame library that the model was fitted on."""
        return self.tables[0].to_frame(backend or self.backend)

    def __repr__(self) -> str:
        findings = "\n".join(
            fill(printable(finding), LINE_WIDTH, initial_indent="- ", subsequent_indent="  ")
            for finding in self.findings
        )
        return "\n\n".join([printable(self.title), findings, *map(str, self.tables)])

    def _repr_html_(self) -> str:
        findings = "".join(f"<li>{escape(finding)}</li>" for finding in self.findings)
        tables = "".join(table._repr_html_() for table in self.tables)
        return f"<div><h3>{escape(self.title)}</h3><ul>{findings}</ul>{tables}</div>"
