"""What a retailer has delivered, as of one load: the one place that reads stored inputs back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import duckdb
import polars as pl

from assets.project import Project
from assets.warehouse.tables import (
    COVERAGE,
    DELIVERIES,
    LOADS,
    PRODUCT_LIST,
    SALES,
    Table,
    read_commits,
)
from assets.warehouse.views import in_memory, stored_sql, view_sql


@dataclass(frozen=True)
class Deliveries:
    data: Path
    history: pl.DataFrame
    """Every row that the retailer has in the `deliveries` table."""
    staging: Mapping[str, Path] = field(default_factory=dict)
    """The folder of a load that is not committed yet, by its id."""

    @classmethod
    def of(cls, project: Project, retailer: str, load_number: int | None = None) -> "Deliveries":
        history = read_commits(project.data, DELIVERIES, retailer)
        if load_number is not None:
            history = history.filter(pl.col("load_number") <= load_number)
        return cls(project.data, history)

    @property
    def load_number(self) -> int:
        return int(self.history.select(pl.col("load_number").max().fill_null(0)).item())

    def standing(self, kind: str) -> pl.DataFrame:
        """The deliveries of that kind that count, oldest first."""
        is_last_read = pl.col("load_number") == pl.col("load_number").max().over("content_hash")
        return (
            self.history.filter(kind=kind)
            .filter(is_last_read, ~pl.col("is_withdrawn"))
            .sort("position")
        )

    def only(self, deliveries: pl.DataFrame) -> "Deliveries":
        return replace(self, history=deliveries)

    @property
    def span(self) -> tuple[date, date] | None:
        """The first and last `sales_date`."""
        first, last = (
            self.standing("sales").select(pl.min("first_date"), pl.max("last_date")).row(0)
        )
        return (first, last) if first else None

    def files(self, table: Table, deliveries: pl.DataFrame) -> list[Path]:
        return [
            table.path(self.staging.get(load, self.data / LOADS / load), delivery)
            for load, delivery in deliveries.select("load_id", "delivery_id").rows()
        ]

    def read(self, table: Table, delivery: pl.DataFrame) -> pl.DataFrame:
        [path] = self.files(table, delivery)
        return pl.read_parquet(path, glob=False, hive_partitioning=False).drop("delivery_id")

    def sales(self, first: date, last: date) -> pl.DataFrame:
        """The rows of the `sales` view from `first` through `last`, with the files' own columns."""
        return self._view("sales", "* EXCLUDE (retailer)", first, last)

    def dates(self, first: date, last: date) -> pl.DataFrame:
        return self._view("reported_dates", "sales_date", first, last).unique()

    def _view(self, name: str, columns: str, first: date, last: date) -> pl.DataFrame:
        held = self.standing("sales").filter(
            pl.col("first_date") <= last, pl.col("last_date") >= first
        )
        if held.is_empty():
            return SALES.empty().select("sales_date", "product_code", "region_code", "volume")
        views = view_sql() | {
            "deliveries": "FROM held",
            "stored.sales": stored_sql(self.files(SALES, held)),
            "stored.coverage": stored_sql(self.files(COVERAGE, held)),
        }
        with in_memory(views, [name], held=held) as connection:
            ends = map(duckdb.ConstantExpression, (first, last))
            is_between = duckdb.ColumnExpression("sales_date").between(*ends)
            return connection.view(name).filter(is_between).select(columns).pl()

    def product_list(self) -> pl.DataFrame:
        """The newest list, with every column that a list can have."""
        lists = [PRODUCT_LIST.empty().drop("delivery_id")]
        if (newest := self.standing("products").tail(1)).height:
            lists.append(self.read(PRODUCT_LIST, newest))
        return pl.concat(lists, how="diagonal")
