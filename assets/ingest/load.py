"""Loading a retailer's new files: all of them in one commit, or none."""

import re
import uuid
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from assets.ingest.arrivals import KINDS, Arrival, find_arrivals, reader_for, source_paths
from assets.ingest.deliveries import Deliveries
from assets.ingest.overlaps import compare_sales, refuse_split_plans
from assets.ingest.reading.names import PLAN, SALES, Kind
from assets.ingest.reading.reader import Reading
from assets.project import Project
from assets.storage import fingerprint, flush, new_id, staged, visible_from
from assets.warehouse import tables
from model_lib import progress
from model_lib.errors import UserError

ROW_TABLES = {"sales": tables.SALES, "plan": tables.PLAN_LINES, "products": tables.PRODUCT_LIST}


def load_new_files(
    project: Project, name: str, kind: Kind, is_accepted: bool = False
) -> pl.DataFrame:
    """Returns the new rows of `deliveries`. `is_accepted` lets a suspect replacement through."""
    retailer = project.retailer(name)
    reader = reader_for(retailer, kind)
    with project.lock(f"load-{name}"):
        held = Deliveries.of(project, name)
        missing = [path for path in source_paths(project.root, retailer, kind) if not path.exists()]
        if missing and held.standing(kind.name).is_empty():
            raise UserError(f"{missing[0]} does not exist; correct retailers.{name}.{kind.name}")
        arrivals = find_arrivals(project, name, kind, held)
        if not arrivals:
            return tables.DELIVERIES.empty()

        load_id = new_id()
        with staged(project.staging, project.data / tables.LOADS / load_id) as folder:
            records = [
                _store(folder, kind, arrival, reading)
                for arrival in progress.track(f"Reading {kind.name}", arrivals)
                for reading in reader.read(arrival.path)
            ]
            new = pl.DataFrame(
                _positioned(records, kind, held), tables.DELIVERIES.schema
            ).with_columns(
                retailer=pl.lit(name),
                kind=pl.lit(kind.name),
                replaces=pl.lit(reader.form.replace),
                is_withdrawn=False,
                settings_hash=pl.lit(fingerprint(reader)),
                load_id=pl.lit(load_id),
                load_number=pl.lit(held.load_number + 1, pl.Int64),
            )
            pending = replace(
                held, history=pl.concat([held.history, new]), staging={load_id: folder}
            )
            if kind is SALES:
                new = compare_sales(pending, new, is_accepted)
            elif kind is PLAN and not is_accepted:
                refuse_split_plans(pending, new)
            return _commit(folder, new)


def load_quietly(project: Project, name: str, is_accepted: bool = False) -> None:
    """Load what can be loaded. The retailer's own run reports a file that cannot."""
    with suppress(UserError, OSError):
        for kind in KINDS:
            load_new_files(project, name, kind, is_accepted)


def withdraw(project: Project, name: str, file: str) -> int:
    """Take back every version of a file that was loaded by mistake. Returns how many rows."""
    with project.lock(f"load-{name}"):
        held = Deliveries.of(project, name)
        standing = pl.concat(held.standing(kind) for kind in ROW_TABLES)
        versions = standing.filter(
            (pl.col("source") == file) | (pl.col("file").str.split("/").list.first() == file)
        )
        if versions.is_empty():
            raise UserError(f"{name} has no delivery from {file}; see the `deliveries` view")
        load_id = new_id()
        with staged(project.staging, project.data / tables.LOADS / load_id) as folder:
            marks: dict[str, Any] = {
                "is_withdrawn": True,
                "load_id": pl.lit(load_id),
                "load_number": held.load_number + 1,
            }
            _commit(folder, versions.with_columns(**marks, changed_from="first_date"))
        return int(versions["row_count"].sum())


def _store(folder: Path, kind: Kind, arrival: Arrival, reading: Reading) -> dict[str, Any]:
    delivery_id = uuid.uuid4().hex[:16]
    rows = reading.rows
    parts = [(ROW_TABLES[kind.name], rows), (tables.REJECTED_ROWS, reading.rejected)]
    first = last = None
    if kind is SALES:
        parts.append((tables.COVERAGE, rows.select("sales_date", "region_code").unique()))
        first, last = rows["sales_date"].min(), rows["sales_date"].max()
    elif kind is PLAN:
        first, last = rows["start_date"].min(), rows["end_date"].max()
    for table, part in parts:
        if part.height or table is not tables.REJECTED_ROWS:
            table.write(folder, part.with_columns(delivery_id=pl.lit(delivery_id)), delivery_id)
    return {
        "delivery_id": delivery_id,
        "file": reading.name,
        "first_date": first,
        "last_date": last,
        "changed_from": date.min,
        "row_count": reading.row_count,
        "rejected_count": reading.rejected.height,
        "column_names": rows.columns,
        "source": arrival.source,
        "source_stamp": arrival.stamp,
        "content_hash": arrival.content_hash,
    }


def _positioned(
    records: list[dict[str, Any]], kind: Kind, held: Deliveries
) -> list[dict[str, Any]]:
    """Later arrivals come later. Those that arrive together go by their dates, then their names.

    A file that is only read again, under new settings, keeps its place.
    """
    standing = held.standing(kind.name)
    current = standing.filter(pl.col("load_number") == pl.col("load_number").max().over("source"))
    places = {
        (content, file): {"position": position, "sales_through": through}
        for content, file, position, through in current.select(
            "content_hash", "file", "position", "sales_through"
        ).rows()
    }

    def order(record: dict[str, Any]) -> tuple[date, list[str]]:
        name = f"{Path(record['source']).parent}/{Path(record['file']).with_suffix('')}"
        words = [
            word.zfill(20) if word.isdigit() else word
            for word in re.findall(r"\d+|[^\W\d]+", name.casefold())
        ]
        return record["last_date" if kind is SALES else "first_date"] or date.min, words

    last = held.history.select(pl.col("position").max().fill_null(0)).item()
    for position, record in enumerate(sorted(records, key=order), last + 1):
        place = {"position": position, "sales_through": held.span[1] if held.span else None}
        record |= places.get((record["content_hash"], record["file"]), place)
    return sorted(records, key=lambda record: record["position"])


def _commit(folder: Path, deliveries: pl.DataFrame) -> pl.DataFrame:
    flush(folder)
    deliveries = deliveries.with_columns(visible_at=visible_from())
    tables.DELIVERIES.write(folder, deliveries)
    return deliveries
