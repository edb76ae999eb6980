"""The views in `sql/`, defined on a DuckDB connection over one project's Parquet."""

import glob
import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import Template

import duckdb
import polars as pl

from assets.project import Project
from assets.storage import fingerprint, staged
from assets.warehouse.tables import DELIVERIES, SALES, SQL_TYPES, TABLES, read_commits


@cache
def view_sql() -> dict[str, str]:
    scripts = sorted(files("shelfcast_sql").joinpath("views").iterdir(), key=lambda file: file.name)
    return {script.name.removesuffix(".sql"): script.read_text("utf-8") for script in scripts}


def stored_sql(paths: Iterable[Path | str], schema: Mapping[str, pl.DataType]) -> str:
    """A `Path` is one file. A string is a pattern."""
    patterns = (glob.escape(str(path)) if isinstance(path, Path) else path for path in paths)
    columns = (
        f"{name}: {{name: {name}, type: '{SQL_TYPES[kind]}', default_value: NULL}}"
        for name, kind in zip(map(_quoted, schema), schema.values(), strict=True)
    )
    return Template(files("shelfcast_sql").joinpath("stored.sql").read_text("utf-8")).substitute(
        files=f"[{', '.join(map(_quoted, patterns))}]",
        columns=", ".join(columns),
        rows=1_000 if "visible_at" in schema else 10**8 if "product_code" in schema else 10**5,
    )


def sales_schema(deliveries: pl.DataFrame) -> dict[str, pl.DataType]:
    """The columns that those deliveries have between them. A named covariate is a number."""
    delivered = {name for names in deliveries["column_names"] for name in names}
    names = {name.lower(): name for name in sorted(delivered)}.values()
    return {name: SALES.schema.get(name, pl.Float64()) for name in ("delivery_id", *names)}


def project_views(project: Project) -> dict[str, str]:
    """Every view's query by name, the `stored` ones included."""
    _seed(project)
    delivered = sales_schema(read_commits(project.data, DELIVERIES).filter(kind="sales"))
    stored = {
        f"stored.{table.name}": stored_sql(
            [f"{glob.escape(str(project.data))}/{table.pattern}"],
            {**table.schema, **(delivered if table is SALES else {})},
        )
        for table in TABLES
    }
    return stored | view_sql()


def define(
    connection: duckdb.DuckDBPyConnection, views: Mapping[str, str], wanted: Iterable[str]
) -> None:
    """Create the wanted views, each after those that it reads."""
    connection.execute("CREATE SCHEMA IF NOT EXISTS stored")
    defined: set[str] = set()

    def create(name: str) -> None:
        if name not in defined:
            defined.add(name)
            for source in re.findall(r"\b(?:FROM|JOIN) ([\w.]+)", views[name]):
                if source in views:
                    create(source)
            connection.execute(f"CREATE OR REPLACE VIEW {name} AS {views[name]}")

    for name in wanted:
        create(name)


def in_memory(
    views: Mapping[str, str], wanted: Iterable[str], **frames: pl.DataFrame
) -> duckdb.DuckDBPyConnection:
    """A connection of its own, which no one holding `warehouse.duckdb` can get in the way of."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": ""}
    )
    connection.execute("SET enable_progress_bar = false; SET parquet_metadata_cache = true")
    for name, frame in frames.items():
        connection.register(name, frame.to_arrow())
    define(connection, views, wanted)
    return connection


def _seed(project: Project) -> None:
    """An empty commit with today's columns, since a view over no files would fail."""
    for area in {table.area for table in TABLES}:
        held = [table for table in TABLES if table.area == area]
        columns = fingerprint([(table.name, table.schema.names()) for table in held])
        seed = project.data / area / f"seed-{columns}"
        with project.lock("seed"):
            if not seed.exists():
                with staged(project.staging, seed) as folder:
                    for table in held:
                        table.write(folder, table.empty())


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
