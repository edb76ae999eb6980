"""Tables for other programs: Parquet, or a spreadsheet in which codes and names stay text."""

from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs
from xlsxwriter import Workbook

from assets.project import Project
from assets.storage import replacing
from assets.warehouse.query import read_view
from model_lib.errors import UserError

SUFFIXES = (".xlsx", ".csv", ".parquet")
SHEET_ROWS = 1_048_575
# What a spreadsheet would run as a formula, or turn into another number or a date, in a CSV.
FORMULA = r"^[=+\-@\t\r]"
ALTERED = r"^(0\d+|\d{12,}|[\d.]+[eE][+-]?\d+|\d+[.,]\d*0|\d+[-/]\d+([-/]\d+)?)$"


def export_order_sheet(project: Project, out: Path, retailer: str | None) -> int:
    """The newest forecast of each retailer, or of one. Returns the number of rows."""
    check_suffix(out)
    if retailer:
        project.retailer(retailer)
    rows = read_view(project, "order_sheet", retailer)
    if rows.is_empty():
        raise UserError(f"nothing is published yet; run `shelfcast run {project.root}` first")
    write_table(rows, out)
    return rows.height


def check_suffix(out: Path) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise UserError(f"{out}: the name must end in {', '.join(SUFFIXES)}")


def write_table(rows: pl.DataFrame, out: Path) -> None:
    suffix = out.suffix.lower()
    if suffix == ".xlsx" and rows.height > SHEET_ROWS:
        raise UserError(f"{out}: {rows.height:,} rows do not fit a sheet; write .csv or .parquet")
    with replacing(out) as draft:
        if suffix == ".parquet":
            rows.write_parquet(draft)
        elif suffix == ".csv":
            rows.with_columns(_as_text(cs.string())).write_csv(draft, include_bom=True)
        else:
            with Workbook(draft, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
                sheet = book.add_worksheet("Forecast")
                # Otherwise a cell such as {=A1} is still taken for an array formula.
                sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
                formats: dict[Any, str] = {pl.String: "@", pl.Float64: "#,##0.0"}
                rows.write_excel(
                    book, sheet, dtype_formats=formats, autofit=True, freeze_panes="A2"
                )


def _as_text(text: pl.Expr) -> pl.Expr:
    """="007" is the one way that a CSV can keep such a code. Shelfcast reads it back as 007."""
    return text.str.replace(FORMULA, "'${0}").str.replace(ALTERED, '="${1}"')
