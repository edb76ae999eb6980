"""`shelfcast init`: read a retailer's files, say how they were taken, and write the settings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
import tomlkit

from assets.ingest.arrivals import KINDS, reader_for, source_files, source_paths
from assets.ingest.reading.dates import ORDER_NAMES, AmbiguousDatesError
from assets.ingest.reading.names import SALES, Kind, simplify
from assets.ingest.reading.reader import Reading
from assets.ingest.reading.values import AmbiguousNumbersError
from assets.settings import SETTINGS_FILE, WEEKDAYS, Retailer, Settings, parse_toml, validated
from assets.storage import replacing
from assets.week import monday_of
from model_lib import progress
from model_lib.errors import UserError

HEADING = "# Shelfcast's settings. docs/settings.md describes each one.\n"


def retailer_name(given: str | None, sales: Sequence[Path]) -> str:
    """By default, the first file's or folder's name."""
    name = given or sales[0].resolve().name.split(".")[0]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-_")[:60] or "retailer"


def init_project(root: Path, name: str, given: dict[str, Any]) -> Iterator[str]:
    """Yields what it finds, line by line. Settings that are already in the file are kept.

    The retailer is written before its files are read, so that there is something to correct
    when they cannot be. `given` holds its settings, with paths as the user typed them.
    """
    path = root / SETTINGS_FILE
    text = path.read_text("utf-8-sig", "replace") if path.exists() else HEADING
    parse_toml(text, path)
    document = tomlkit.parse(text)
    section = document.setdefault("retailers", tomlkit.table(is_super_table=True)).setdefault(
        name, tomlkit.table()
    )
    _merge(
        section,
        {key: _portable(value, root) for key, value in given.items() if value not in (None, [])},
    )
    retailer = validated(Settings, document.unwrap(), path).retailers[name]
    for kind in KINDS:
        if missing := [
            source for source in source_paths(root, retailer, kind) if not source.exists()
        ]:
            raise UserError(f"{missing[0]} does not exist")
    _save(path, document)

    columns = set()
    for kind in KINDS:
        try:
            readings = _read_all(root.resolve(), retailer, kind)
        except UserError as error:
            raise UserError(f"{error}. The settings are in {path}; then run init again") from error
        found = _format_of(readings)
        if found:
            _merge(section, {kind.setting: found}, is_default=True)
        yield from _describe(readings, kind)
        columns |= {column for reading in readings for column in reading.rows.columns}
        if kind is SALES:
            if not any(reading.rows.height for reading in readings):
                raise UserError(
                    f"{retailer.sales[0]} holds no sales; give CSV, xlsx or Parquet files"
                )
            dates = (
                pl.concat(reading.rows["sales_date"].unique() for reading in readings)
                .unique()
                .sort()
            )
            _merge(
                section,
                _calendar(dates, readings[0].sources["sales_date"], section),
                is_default=True,
            )
            first = monday_of(dates[0])
            document["first_week"] = min(first, document.get("first_week", first))
            end = "end" if section.get("dates_end_week") else "start"
            dated = f", dated by their {end}" if section["frequency"] == "weekly" else ""
            weeks = f"weeks start on {section['week_start'].title()}{dated}"
            yield f"  {section['frequency']}, {dates[0]} to {dates[-1]}; {weeks}"
    _save(path, document)
    if absent := [column for column in retailer.covariates if column not in columns]:
        raise UserError(f"no sales or plan file has a column {absent[0]!r}; correct --covariates")
    yield f"Wrote retailer {name} to {path}"


def _read_all(root: Path, retailer: Retailer, kind: Kind) -> list[Reading]:
    """A file that is ambiguous by itself is read the way that the others show."""
    reader = replace(reader_for(retailer, kind), weeks=None)
    readings, doubtful = [], []
    for path in progress.track(f"Reading {kind.name}", source_files(root, retailer, kind)):
        try:
            readings += list(map(_in_outline, reader.read(path)))
        except AmbiguousDatesError, AmbiguousNumbersError:
            doubtful.append(path)
    reader = replace(
        reader,
        form=reader.form.model_copy(
            update=_format_of(readings) | reader.form.model_dump(exclude_unset=True)
        ),
    )
    return readings + [_in_outline(reading) for path in doubtful for reading in reader.read(path)]


def _in_outline(reading: Reading) -> Reading:
    """With just enough rows to show every date and product, since the files may not all fit."""
    is_first = pl.col("^(sales_date|product_code)$").is_first_distinct()
    return replace(reading, rows=reading.rows.filter(pl.any_horizontal(is_first)))


def _format_of(readings: list[Reading]) -> dict[str, Any]:
    """What the files agree on, kept for later files that are too short to show it."""
    shown: dict[str, set[str]] = {
        "date_order": {reading.date_order for reading in readings if reading.date_order},
        "decimal": {mark for reading in readings for mark in reading.decimal_marks},
    }
    return {setting: values.pop() for setting, values in shown.items() if len(values) == 1}


def _calendar(dates: pl.Series, date_column: str, section: dict[str, Any]) -> dict[str, Any]:
    """Daily weeks start on Monday, unless the export is of whole weeks that start another day."""
    first: date = dates[0]
    last: date = dates[-1]
    weekday = dates.dt.weekday().mode().sort()[0] - 1
    is_weekly = len(dates) > 1 and (dates.dt.weekday() == weekday + 1).sum() >= 0.95 * len(dates)
    if section.get("frequency", "weekly" if is_weekly else "daily") == "daily":
        is_whole_weeks = (last - first).days % 7 == 6
        return {
            "frequency": "daily",
            "week_start": WEEKDAYS[first.weekday() if is_whole_weeks else 0],
        }
    ends_week = section.get("dates_end_week", "weekend" in simplify(date_column))
    return {
        "frequency": "weekly",
        "week_start": WEEKDAYS[(weekday + ends_week) % 7],
        "dates_end_week": ends_week,
    }


def _describe(readings: list[Reading], kind: Kind) -> Iterator[str]:
    if not readings:
        return
    more = f" and {len(readings) - 1} more" if len(readings) > 1 else ""
    rows = sum(reading.row_count for reading in readings)
    products = pl.concat(reading.rows["product_code"].unique() for reading in readings).n_unique()
    yield f"{kind.name.title()}: {readings[0].name}{more}, {rows:,} rows, {products:,} products"
    for column, source in dict.fromkeys(
        pair for reading in readings for pair in reading.sources.items()
    ):
        yield f"  {column:<22} <- {source}"
    if ignored := dict.fromkeys(column for reading in readings for column in reading.ignored):
        yield f"  not used: {', '.join(ignored)}"
    for order in dict.fromkeys(reading.date_order for reading in readings if reading.date_order):
        yield f"  dates are written {ORDER_NAMES[order]}"
    if marks := sorted({mark for reading in readings for mark in reading.decimal_marks}):
        yield f"  the decimal mark is {' or '.join(map(repr, marks))}"
    for reading in readings:
        for line, reason in reading.rejected.head(3).rows():
            yield f"  rejected: {reading.name}, line {line}: {reason}"


def _portable(value: Any, root: Path) -> Any:
    """A path inside the project is kept relative to it, so that the folder can move."""
    if isinstance(value, list):
        return [_portable(each, root) for each in value]
    if not isinstance(value, Path):
        return value
    path, root = value.resolve(), root.resolve()
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def _merge(section: Any, values: dict[str, Any], is_default: bool = False) -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            _merge(section.setdefault(key, tomlkit.table()), value, is_default)
        elif not (is_default and key in section):
            section[key] = value


def _save(path: Path, document: tomlkit.TOMLDocument) -> None:
    with replacing(path) as draft:
        draft.write_text(tomlkit.dumps(document), "utf-8")
