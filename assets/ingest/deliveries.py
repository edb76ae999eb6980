"""What a retailer has delivered, as of one load: the one place that reads stored inputs back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import polars as pl
from duckdb import ColumnExpression, ConstantExpression, DuckDBPyRelation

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
from assets.warehouse.views import in_memory, sales_schema, stored_sql, view_sql
from model_lib.errors import UserError
from model_lib.frames.lines import KEY


@dataclass(frozen=True)
class Deliveries:
    data: Path
    history: pl.DataFrame
    """Every row that the retailer has in the `deliveries` table."""
    staging: Mapping[str, Path] = field(default_factory=dict)
    """The folder of a load that is not committed yet, by its id."""

    @classmethod
    def of(cls, project: Project, retailer: str, load_number: int | None = None) -> Deliveries:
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

    def only(self, deliveries: pl.DataFrame) -> Deliveries:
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

    def sales(self, first: date, last: date, products: Sequence[str] | None = None) -> pl.DataFrame:
        """The rows of the `sales` view from `first` through `last`, with the files' own columns."""
        with self._view("sales", first, last) as rows:
            if products is not None:
                codes = map(ConstantExpression, products)
                rows = rows.filter(ColumnExpression("product_code").isin(*codes))
            return rows.select("* EXCLUDE (retailer)").pl()

    def volumes(self, first: date, last: date) -> pl.DataFrame:
        with self._view("sales", first, last) as rows:
            return rows.select(*KEY, "volume").pl()

    def assortment(self, first: date, last: date) -> pl.DataFrame:
        """One row per product, with its `category` and the number of its `series`."""
        with self._view("sales", first, last) as rows:
            category = "max(category)" if "category" in rows.columns else "NULL::VARCHAR"
            return rows.aggregate(
                f"product_code, {category} AS category, count(DISTINCT region_code) AS series"
            ).pl()

    def reported(self, first: date, last: date) -> pl.DataFrame:
        """One row per date and region that has any sales."""
        with self._view("reported_dates", first, last) as rows:
            return rows.select("sales_date", "region_code").distinct().pl()

    @contextmanager
    def _view(self, name: str, first: date, last: date) -> Iterator[DuckDBPyRelation]:
        if (standing := self.standing("sales")).is_empty():
            raise UserError("there are no sales")
        held = standing.filter(pl.col("first_date") <= last, pl.col("last_date") >= first)
        # With no rows on those dates, any one delivery gives the columns of the empty answer.
        held = held if held.height else standing.head(1)
        views = view_sql() | {
            "deliveries": "FROM held",
            "stored.sales": stored_sql(self.files(SALES, held), sales_schema(held)),
            "stored.coverage": stored_sql(self.files(COVERAGE, held), COVERAGE.schema),
        }
        with in_memory(views, [name], held=held) as connection:
            ends = map(ConstantExpression, (first, last))
            yield connection.view(name).filter(ColumnExpression("sales_date").between(*ends))

    def product_list(self) -> pl.DataFrame:
        """The newest list, with every column that a list can have."""
        lists = [PRODUCT_LIST.empty().drop("delivery_id")]
        if (newest := self.standing("products").tail(1)).height:
            lists.append(self.read(PRODUCT_LIST, newest))
        return pl.concat(lists, how="diagonal")
