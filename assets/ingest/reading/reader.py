"""One file in, typed rows out: the same however it was saved, or a message that says why not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from assets.ingest.reading import limits
from assets.ingest.reading.containers import open_tables
from assets.ingest.reading.layout import PROBLEM, NoTableError, find_layout, missing_columns
from assets.ingest.reading.names import PLAN, SALES, Kind
from assets.ingest.reading.rows import Rows
from assets.ingest.reading.rules import plan_lines, product_list, sales_rows
from assets.ingest.reading.table import LINE, Table
from assets.settings import DateOrder, Format
from model_lib.errors import UserError
from model_lib.frames.weeks import Weeks


@dataclass(frozen=True)
class Reading:
    name: str
    rows: pl.DataFrame
    row_count: int
    rejected: pl.DataFrame
    """`line` and `reason`."""
    sources: dict[str, str]
    """The file's own name for each column that was used."""
    ignored: list[str]
    date_order: DateOrder | None
    decimal_marks: set[str]


@dataclass(frozen=True)
class Reader:
    kind: Kind
    form: Format = field(default_factory=Format)
    named: Sequence[str] = ()
    time_zone: str | None = None
    weeks: Weeks | None = None
    """The retailer's weeks, once they are known."""

    def read(self, path: Path) -> Iterator[Reading]:
        """One reading for each table in the file. A sheet or member of notes is passed over."""
        no_table: UserError = UserError(f"{path.name} holds no table; deliver CSV, xlsx or Parquet")
        has_table = False
        for table in open_tables(path, self.form.encoding):
            try:
                yield self._read_table(table)
                has_table = True
            except NoTableError as error:
                no_table = error
        if not has_table:
            raise no_table

    def _read_table(self, table: Table) -> Reading:
        layout = find_layout(table, self.kind, self.named, self.form)
        rows = Rows(table.name, layout)
        ahead = timedelta(7 if self.kind is SALES else 366 * limits.YEARS_OF_PLAN_AHEAD)
        order = rows.type_dates(self.form.date_order, self.time_zone, date.today() + ahead)
        if self.kind is SALES and "sales_date" in rows.frame:
            rows.refuse_monthly()
        if missing := self._missing(rows.frame.columns):
            raise UserError(missing_columns(table.name, self.kind, missing, layout.header))
        rows.type_codes()
        marks = rows.type_numbers(self.form.decimal or table.decimal)
        if self.kind is SALES:
            typed = sales_rows(rows, self.form, self.weeks)
        else:
            typed = plan_lines(rows) if self.kind is PLAN else product_list(rows)

        rejected = rows.frame.select(line=LINE, reason=PROBLEM).drop_nulls().sort("line")
        if rejected.height > limits.REJECTED_SHARE * rows.frame.height:
            line, reason = rejected.row(0)
            raise UserError(
                f"{table.name}, line {line}: {reason}. {rejected.height:,} of "
                f"{rows.frame.height:,} rows cannot be read, over the limit of "
                f"{limits.REJECTED_SHARE:.0%}; correct the file or {self.kind.setting}"
            )
        used = {*layout.sources.values(), *self.form.product_columns}
        ignored = [
            name.strip() for name in layout.header if name.strip() and name.strip() not in used
        ]
        return Reading(
            table.name,
            typed,
            typed.height,
            rejected,
            layout.sources,
            [] if self.form.date_columns else ignored,
            order,
            marks,
        )

    def _missing(self, found: list[str]) -> list[str]:
        required = [*self.kind.required, *self.form.columns]
        if self.form.one_unit_per_line and "volume" in required:
            required.remove("volume")
        if self.kind is PLAN and (
            "sales_date" not in found or "start_date" in found or "end_date" in found
        ):
            required += ["start_date", "end_date"]
        return [name for name in dict.fromkeys(required) if name not in found]
