"""A table's rows on their way from text to values, each remembering why it cannot be read."""

from collections.abc import Callable
from datetime import date

import polars as pl

from assets.ingest.reading import dates, limits, values
from assets.ingest.reading.layout import PROBLEM, Layout
from assets.ingest.reading.names import DATE_COLUMNS, TEXT_COLUMNS
from assets.ingest.reading.table import LINE
from assets.settings import DateOrder
from model_lib.columns import FLAGS
from model_lib.errors import UserError

MONTHLY = "its dates are monthly; export daily or weekly sales"
LARGEST_NUMBER = 1e13
RANGES = {
    **dict.fromkeys((*FLAGS, "promo_strength"), (0, 1)),
    "planned_promo_vol": (0, LARGEST_NUMBER),
    "rel_promo_price": (0, 2),
}


class Rows:
    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self.frame, self.sources = name, layout.rows, layout.sources
        self.as_written = layout.rows

    def reject(self, is_bad: pl.Expr | pl.Series, column: str, cause: str) -> None:
        """A row keeps its first problem, which quotes the cell as the file has it."""
        is_new = self.frame.with_columns(new=is_bad).select(
            pl.col("new") & pl.col(PROBLEM).is_null()
        )["new"]
        if is_new.any():
            where = is_new.fill_null(False).arg_true()
            cell = self.as_written[column][where].cast(pl.String).fill_null("").str.head(60)
            problems = f"{self.sources[column]} '" + cell + f"' {cause}"
            self.frame = self.frame.with_columns(
                self.frame[PROBLEM].clone().scatter(where, problems)
            )

    def type_dates(
        self, order: DateOrder | None, time_zone: str | None, latest: date
    ) -> DateOrder | None:
        """Returns the order in which the dates were read, if it mattered."""
        columns = [name for name in DATE_COLUMNS if name in self.frame]
        written = [name for name in columns if self.frame[name].dtype != pl.Date]
        texts = {
            name: _each_distinct(self.frame[name], lambda v: dates.date_texts(v, time_zone))
            for name in written
        }
        distinct = (
            pl.concat([pl.Series([], dtype=pl.String), *texts.values()])
            .drop_nulls()
            .unique()
            .sort()
        )
        try:
            reading = dates.read_dates(distinct, order, latest)
        except dates.AmbiguousDatesError as error:
            raise dates.AmbiguousDatesError(self._place(texts, *error.args)) from error
        if len(distinct) and all(dates.MONTH_ONLY.fullmatch(text.casefold()) for text in distinct):
            raise UserError(f"{self.name}: {MONTHLY}")
        self.frame = self.frame.with_columns(
            text.replace_strict(reading.dates, default=None, return_dtype=pl.Date).alias(name)
            for name, text in texts.items()
        )
        form = f" in the order {reading.order!r} (date_order)" if reading.order else ""
        for name in columns:
            self.reject(pl.col(name).is_null(), name, f"is not a date{form}")
            self.reject(
                pl.col(name).dt.year() < limits.EARLIEST_YEAR,
                name,
                f"is before {limits.EARLIEST_YEAR}",
            )
            if name != "end_date":
                self.reject(pl.col(name) > latest, name, f"is later than {latest}")
        return reading.order

    def refuse_monthly(self) -> None:
        if dates.is_monthly(self.frame["sales_date"].unique()):
            raise UserError(f"{self.name}: {MONTHLY}")

    def type_codes(self) -> None:
        for name in (name for name in TEXT_COLUMNS if name in self.frame):
            self.frame = self.frame.with_columns(_each_distinct(self.frame[name], values.to_codes))
        is_mangled = _each_distinct(
            self.frame["product_code"], lambda v: v.str.contains(values.MANGLED_CODE)
        )
        self.reject(pl.col("product_code").is_null(), "product_code", "is empty")
        self.reject(
            is_mangled,
            "product_code",
            "lost its digits in a spreadsheet; export the column as text",
        )

    def type_numbers(self, decimal: str | None) -> set[str]:
        """A column's own values show its decimal mark; failing that the file's do, then `decimal`.

        Returns the marks that were seen.
        """
        names = [
            name
            for name in self.frame.columns
            if name not in (LINE, PROBLEM, *TEXT_COLUMNS, *DATE_COLUMNS)
        ]
        written = {
            name: self.frame[name].cast(pl.String)
            for name in names
            if not (self.frame[name].dtype.is_numeric() or self.frame[name].dtype == pl.Boolean)
        }
        distinct = {name: texts.unique().drop_nulls() for name, texts in written.items()}
        bare = {
            name: values.bare_numbers(texts, name != "volume") for name, texts in distinct.items()
        }
        shown = {name: values.shown_decimal(texts) for name, texts in bare.items()}
        marks = {mark for mark in shown.values() if mark}
        for name in names:
            if name in written:
                mark = shown[name] or (min(marks) if len(marks) == 1 else decimal)
                try:
                    numbers = values.to_numbers(distinct[name], bare[name], mark)
                except values.AmbiguousNumbersError as error:
                    raise values.AmbiguousNumbersError(
                        self._place({name: written[name]}, *error.args)
                    ) from error
                is_blank = values.is_blank(distinct[name])
                if (unreadable := distinct[name].filter(numbers.is_null() & ~is_blank)).len():
                    cause = "is not yes or no" if name in FLAGS else "is not a number"
                    self.reject(written[name].is_in(unreadable.implode()), name, cause)
                column = written[name].replace_strict(
                    distinct[name], numbers, default=None, return_dtype=pl.Float64
                )
            else:
                column = self.frame[name].cast(pl.Float64).fill_nan(None)
            self.frame = self.frame.with_columns(column)
            low, high = RANGES.get(name, (-LARGEST_NUMBER, LARGEST_NUMBER))
            self.reject(
                ~pl.col(name).is_between(low, high), name, f"is not between {low:g} and {high:g}"
            )
        return marks

    def _place(self, columns: dict[str, pl.Series], text: str, message: str) -> str:
        lines = pl.concat(self.frame[LINE].filter(texts == text) for texts in columns.values())
        return f"{self.name}, line {lines.min()!s}: {message}"


def _each_distinct(column: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert each distinct value once: a column of millions has few."""
    distinct = column.unique().drop_nulls()
    converted = convert(distinct)
    if converted.equals(distinct, check_dtypes=True):
        return column
    if distinct.is_empty():
        return column.cast(converted.dtype)
    return column.replace_strict(distinct, converted, default=None, return_dtype=converted.dtype)
