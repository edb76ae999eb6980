"""Read-only queries that work whoever holds the warehouse file."""

import re
from contextlib import suppress
from datetime import date

import duckdb
import polars as pl

from assets.project import Project
from assets.warehouse.tables import COMMIT, read_commits
from assets.warehouse.views import in_memory, project_views
from model_lib.errors import UserError


def query(project: Project, sql: str) -> pl.DataFrame:
    """One statement, over the views and, when the file is free, an analyst's own tables in it."""
    views = project_views(project)
    words = set(re.findall(r"\w+", sql.lower()))
    # Defining a view reads the footers of its files, so only those that are named are defined.
    named = [name for name in views if set(name.split(".")) <= words]
    try:
        statements = duckdb.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise UserError("give one SELECT statement; queries are read-only")
        with in_memory(views, named or views) as connection:
            try:
                return connection.sql(sql).pl()
            except duckdb.CatalogException:
                with suppress(duckdb.IOException):
                    path = str(project.warehouse).replace("'", "''")
                    connection.execute(f"ATTACH '{path}' AS warehouse (READ_ONLY)")
                    connection.execute("SET search_path = 'memory.main,warehouse.main'")
                return connection.sql(sql).pl()
    except duckdb.Error as error:
        raise UserError(" ".join(str(error).split("\n\n")[0].split())) from error


def accuracy_before(project: Project, retailer: str, origin: date) -> pl.DataFrame:
    """The rows of `forecast_accuracy` for earlier origins. Most backfills precede all of them."""
    is_earlier = pl.col("origin") < origin
    if read_commits(project.data, COMMIT, retailer).filter(is_earlier, run_kind="live").is_empty():
        return pl.DataFrame()
    return read_view(project, "forecast_accuracy", retailer).filter(is_earlier)


def read_view(project: Project, view: str, retailer: str | None = None) -> pl.DataFrame:
    with in_memory(project_views(project), [view]) as connection:
        rows = connection.view(view)
        if retailer:
            rows = rows.filter(
                duckdb.ColumnExpression("retailer") == duckdb.ConstantExpression(retailer)
            )
        return rows.pl()
