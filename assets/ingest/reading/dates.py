"""Dates as people write them, with one order of day, month and year for a whole file."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import get_args

import polars as pl

from assets.ingest.reading import limits
from assets.settings import DateOrder
from model_lib.errors import UserError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

TIME = (
    r"(?i)(?:T|,?\s+)\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?\s*(?:[ap]\.?m\.?)?"
    r"\s*(?:Z|[A-Z]{3,4})?\s*(?:[+-]\d\d(?::?\d\d)?)?$"
)
OFFSET = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*(?:Z|[+-]\d\d:?\d\d)$"
WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th)\b")
MONTH_ONLY = re.compile(r"\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|[a-z]{3,9}[ -](?:\d{4}|\d\d)")


class AmbiguousDatesError(UserError):
    """The file alone does not settle the order. Another file of the same retailer may."""


@dataclass(frozen=True)
class DateReading:
    dates: dict[str, date | None]
    order: DateOrder | None
    """None where every date reads the same whatever the order."""


def date_texts(values: pl.Series, time_zone: str | None) -> pl.Series:
    """The date part of each value. A timestamp with an offset moves to the retailer's zone."""
    if values.dtype.is_float():
        values = values.floor().cast(pl.Int64, strict=False)
    texts = values.cast(pl.String).str.strip_chars().str.replace_all(r"\s+", " ")
    if time_zone and (has_offset := texts.str.contains(OFFSET)).any():
        instants = texts.str.replace(" ", "T").str.replace(r"^(.{16})([Z+-])", "${1}:00${2}")
        instants = instants.str.to_datetime(
            "%Y-%m-%dT%H:%M:%S%.f%#z", strict=False, time_zone="UTC"
        )
        local = instants.dt.convert_time_zone(time_zone).dt.date().cast(pl.String)
        texts = local.zip_with(has_offset & local.is_not_null(), texts)
    return texts.str.replace(TIME, "")


def read_dates(texts: Iterable[str], given: DateOrder | None, latest: date) -> DateReading:
    """Of the orders allowed, the one under which the most of the distinct texts are dates."""
    texts = list(texts)
    orders: tuple[DateOrder, ...] = (given,) if given else get_args(DateOrder)
    readings = {order: {text: parse_date(text, order) for text in texts} for order in orders}
    real = {order: [day for day in dates.values() if day] for order, dates in readings.items()}
    # Read year first, 01/02/24 to 07/02/24 would span six years: no export looks like that.
    if not given and _span(real["ymd"]) > 366 + 5 * min(
        _span(real["dmy"]), _span(real["mdy"]), key=lambda days: days or 10**6
    ):
        del readings["ymd"]
    plausible = {order: sum(day <= latest for day in real[order]) for order in readings}
    best = [order for order in readings if plausible[order] == max(plausible.values())]
    for other in best[1:]:
        if differing := [
            text for text in texts if readings[other][text] != readings[best[0]][text]
        ]:
            raise AmbiguousDatesError(differing[0], _ambiguity(differing[0], best, readings))
    is_open = all(
        parse_date(text, "dmy") == parse_date(text, "mdy") == parse_date(text, "ymd")
        for text in texts
    )
    return DateReading(readings[best[0]], None if is_open else best[0])


def parse_date(text: str, order: DateOrder) -> date | None:
    with suppress(ValueError, OverflowError):
        return _parse(WEEKDAY.sub("", text.casefold()).strip(" ,'"), order)
    return None


def looks_like_date(text: str) -> bool:
    text = re.sub(TIME, "", text.strip())
    return any(parse_date(text, order) for order in get_args(DateOrder))


def is_monthly(days: Iterable[date | None]) -> bool:
    ordered = sorted({day for day in days if day})
    is_month_edge = all(day.day == 1 for day in ordered) or all(
        (day + timedelta(1)).day == 1 for day in ordered
    )
    is_same_day = len({day.day for day in ordered}) == 1
    return (len(ordered) >= 2 and is_month_edge) or (len(ordered) >= 3 and is_same_day)


def _parse(text: str, order: DateOrder) -> date | None:
    if re.fullmatch(r"\d{8}|\d{4}-?w\d\d", text):
        return date.fromisoformat(text.upper())
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        return SPREADSHEET_DAY_ZERO + timedelta(int(text[:5]))
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC).date()
    parts = re.findall(r"\d+|[^\W\d]+", text)
    if len(parts) != 3:
        return None
    if words := [part for part in parts if not part.isdigit()]:
        month = MONTHS.index(words[0][:3]) + 1
        first, last = (part for part in parts if part != words[0])
        year, day = (first, last) if len(first) == 4 else (last, first)
    else:
        fields = dict(zip("ymd" if len(parts[0]) == 4 else order, parts, strict=True))
        year, month, day = fields["y"], int(fields["m"]), fields["d"]
    if len(year) == 2:
        year = ("19" if int(year) >= limits.EARLIEST_YEAR % 100 else "20") + year
    return date(int(year), month, int(day)) if len(year) == 4 else None


def _span(days: list[date]) -> int:
    return (max(days) - min(days)).days if days else 0


def _ambiguity(
    text: str, orders: list[DateOrder], readings: dict[DateOrder, dict[str, date | None]]
) -> str:
    def option(order: DateOrder) -> str:
        monthly = ", which makes the file monthly" if is_monthly(readings[order].values()) else ""
        return f"{readings[order][text]} ({ORDER_NAMES[order]}{monthly})"

    options, settings = (" or ".join(map(say, orders)) for say in (option, repr))
    return f"the date {text} is ambiguous: it may be {options}; set date_order to {settings}"
