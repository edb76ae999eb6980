"""Every view on a copy of a project that has been given three years of weekly publications."""

import argparse
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

import duckdb
import polars as pl

from assets import storage
from assets.forecasts.publish import publish
from assets.project import Project
from assets.warehouse.database import keep_views_current
from assets.warehouse.publications import Publication
from assets.warehouse.tables import COMMIT, PUBLISHED, TABLES
from assets.warehouse.views import view_sql
from benchmarks.commands import timed
from benchmarks.timing import seconds

WEEKS = 156


def publish_earlier_copies(newest: Publication) -> None:
    held = [table for table in TABLES if table.area == PUBLISHED and table is not COMMIT]
    tables = {table: newest.read(table) for table in held}
    for back in (timedelta(weeks=weeks) for weeks in range(1, WEEKS)):
        moved = {table: rows.with_columns(pl.col(pl.Date) - back) for table, rows in tables.items()}
        publish(newest.project, moved, newest.commit | {"origin": newest.commit["origin"] - back})


def read(project: Project, view: str) -> None:
    with duckdb.connect(project.warehouse, read_only=True) as connection:
        connection.table(view).to_arrow_table()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="such as the demo")
    storage.VISIBILITY_DELAY = timedelta(0)
    with tempfile.TemporaryDirectory() as folder:
        project = Project.open(shutil.copytree(parser.parse_args().project, Path(folder, "copy")))
        for name in project.settings.retailers:
            publish_earlier_copies(Publication.newest(project, name))
        keep_views_current(project)
        for view in view_sql():
            print(f"{view}: {seconds(read, project, view):.2f} s", flush=True)
        timed("shelfcast query", "query", project.root, "FROM latest_forecast")
        timed("shelfcast run", "run", project.root)


if __name__ == "__main__":
    main()
