"""A file's contents before anything is known of what they mean."""

from dataclasses import dataclass

import polars as pl

LINE = "#line"
"""The column of line numbers, under a name that no file's column has."""


@dataclass(frozen=True)
class Table:
    name: str
    """The file, with the archive member or sheet where there is one."""
    cells: pl.DataFrame
    """LINE, then the columns in order. In text, null is a cell that the line did not reach."""
    header: list[str] | None = None
    """The column names, where the format keeps them apart from the cells."""
    decimal: str | None = None
    """The decimal mark, where the format fixes it."""
