"""Finding the table among a file's cells: its header, its columns, and the rows that are data."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from assets.ingest.reading.dates import looks_like_date
from assets.ingest.reading.names import DATE_COLUMNS, Kind, match_columns, simplify
from assets.ingest.reading.table import LINE, Table
from assets.settings import Format
from model_lib.errors import UserError

PROBLEM = "#problem"
HEADER_ROWS = 50
TOTAL = r"(?i)^\s*(grand|sub)?[ -]?(totals?|sum|summe|gesamt)\b"
COMMON_SHARE = 0.05
"""When more rows than this stop short, the writer leaves off empty cells; fewer are damaged."""


class NoTableError(UserError):
    """Nothing in the table looks like a header. A workbook's other sheets may still have one."""


@dataclass(frozen=True)
class Layout:
    rows: pl.DataFrame
    """LINE, PROBLEM (why the row cannot be read, or null), and the columns that were found."""
    sources: dict[str, str]
    """The file's own name for each column."""
    header: list[str]


def find_layout(table: Table, kind: Kind, named: Sequence[str], form: Format) -> Layout:
    wanted = [*kind.required, *kind.optional, *named]
    if unknown := [column for column in form.columns if column not in wanted]:
        raise UserError(f"{kind.setting}.columns: {unknown[0]!r} is not one of {', '.join(wanted)}")
    header, cells = _split_header(table, wanted, form)
    positions = match_columns(header, wanted, kind.implied_columns(header) | form.columns)
    if not positions:
        raise NoTableError(missing_columns(table.name, kind, kind.required, header))
    columns = cells.columns[1:]
    for position in positions.values():
        for other, name in enumerate(header):
            is_twin = (
                other != position and name.strip().casefold() == header[position].strip().casefold()
            )
            if is_twin and (cells[columns[other]] != cells[columns[position]]).any():
                raise UserError(f"{table.name}: two columns are named {name!r}; rename one")
    if table.header is None:
        dates = [columns[positions[name]] for name in DATE_COLUMNS if name in positions]
        cells = _data_rows(cells, header, dates)
    else:
        cells = cells.with_columns(pl.lit(None, pl.String).alias(PROBLEM))

    kept = [
        LINE,
        PROBLEM,
        *(pl.col(columns[position]).alias(name) for name, position in positions.items()),
    ]
    sources = {name: header[position].strip() for name, position in positions.items()}
    if not (form.product_columns or form.date_columns):
        return Layout(cells.select(kept), sources, header)

    label = "product_code" if form.product_columns else "sales_date"
    if form.product_columns:
        spread = match_columns(header, form.product_columns, {})
        if absent := [name for name in form.product_columns if name not in spread]:
            raise UserError(
                f"{table.name}: product_columns names {absent[0]!r}, which it does not have"
            )
    else:
        spread = {name: position for position, name in enumerate(header) if looks_like_date(name)}
        if not spread:
            raise UserError(f"{table.name}: date_columns is set, but no column is named by a date")
    narrow = cells.select(kept).drop(label, "volume", strict=False)
    rows = pl.concat(
        narrow.with_columns(
            pl.lit(name).alias(label), volume=cells[columns[position]].cast(pl.String)
        )
        for name, position in spread.items()
    ).filter(pl.col("volume").str.strip_chars() != "")
    return Layout(rows, sources | {label: "the column names", "volume": "their cells"}, header)


def missing_columns(name: str, kind: Kind, missing: Sequence[str], header: Sequence[str]) -> str:
    seen = ", ".join(cell.strip()[:30] for cell in header[:12] if cell.strip())
    fixes = [f'map it with columns = {{ {missing[0]} = "Its name" }}']
    if any(map(looks_like_date, header)):
        fixes = ['if the file has no header, name its columns with header = ["sales_date", ...]']
        fixes.append("if it has one column per date, set date_columns = true")
    elif "product_code" in missing:
        fixes.append("if it has one column per product, list them in product_columns")
    if "volume" in missing:
        fixes.append("if each line is one unit, set one_unit_per_line = true")
    cause = f"found no {' or '.join(missing)} among: {seen}"
    return f"{name}: {cause}. Under {kind.setting}, {'; '.join(fixes)}"


def _split_header(table: Table, wanted: list[str], form: Format) -> tuple[list[str], pl.DataFrame]:
    """The header is the row, near the top, that names the most wanted columns."""
    if table.header is not None:
        return table.header, table.cells.rename(
            dict(zip(table.header, map(str, range(len(table.header))), strict=True))
        )
    if form.header:
        if len(form.header) >= table.cells.width:
            raise UserError(f"{table.name}: `header` names more columns than the file has")
        return form.header, table.cells
    top = [
        [cell for cell in row[1:] if cell is not None]
        for row in table.cells.head(HEADER_ROWS).rows()
    ]
    matches = [
        len(match_columns(row, [*wanted, *form.product_columns], form.columns)) for row in top
    ]
    filled = [sum(map(bool, row)) for row in top]
    best = max(range(len(top)), key=lambda row: (matches[row], filled[row]))
    return top[best], table.cells[best + 1 :]


def _data_rows(cells: pl.DataFrame, header: list[str], dates: list[str]) -> pl.DataFrame:
    """Without blank rows, notes, units, repeated headers and totals. Ragged rows are marked."""
    columns = cells.columns[1:]
    filled = pl.sum_horizontal(pl.col(columns).str.strip_chars().str.len_bytes() > 0)
    is_undated = (
        ~pl.col(dates[0])
        .fill_null("")
        .str.contains(r"^\W*(\d|\p{L}{3,9}\.?,?[ -](\d|\p{L}{3,9}\.? \d))")
        if dates
        else pl.lit(False)
    )
    is_header = pl.all_horizontal(
        pl.col(column).str.strip_chars() == name.strip()
        for column, name in zip(columns, header, strict=False)
    )
    is_total = pl.any_horizontal(pl.col(columns).str.contains(TOTAL))
    is_note = (filled == 1) | pl.col(columns[0]).str.starts_with("#")
    has_digit = pl.any_horizontal(pl.col(columns).str.contains(r"\d"))
    is_units = (pl.int_range(pl.len()) == 0) & ~has_digit
    is_aside = (filled == 0) | is_header | (is_undated & (is_note | is_total | is_units))
    if dates:
        is_aside |= pl.col(dates[0]).str.contains(r"(?i)\btotals?\b|\brows?\b")
    cells = cells.filter(~is_aside.fill_null(False))

    reached = pl.sum_horizontal(pl.col(columns).is_not_null())
    beyond = [pl.col(column).str.strip_chars() != "" for column in columns[len(header) :]]
    is_short = reached < max(i + 1 for i, name in enumerate(header) if simplify(name))
    is_rare = (is_short.sum() < 2) | (is_short.mean() <= COMMON_SHARE)
    is_ragged = pl.any_horizontal(False, *beyond) | (is_short & is_rare)
    problem = pl.format(f"it has {{}} cells where the header has {len(header)}", reached)
    return cells.with_columns(pl.when(is_ragged).then(problem).alias(PROBLEM))
