"""One self-contained HTML page about a fit."""

from entrofit.report.page import render

__all__ = ["render"]
