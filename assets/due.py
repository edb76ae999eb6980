"""Which weeks a retailer's data calls for."""

from datetime import date, timedelta

import polars as pl

from assets.ingest.arrivals import KINDS, source_files, stamp_of
from assets.ingest.completeness import newest_origin
from assets.ingest.deliveries import Deliveries
from assets.project import Project, weeks_of
from assets.storage import fingerprint
from assets.warehouse.tables import COMMIT, read_commits
from assets.week import partition_week

MOST_MISSED_WEEKS = 13


def newest_week(project: Project, name: str) -> date:
    """The partition after the last complete week of sales; with no sales, the present one."""
    retailer = project.retailer(name)
    newest = newest_origin(Deliveries.of(project, name), retailer)
    return partition_week(weeks_of(retailer), newest or date.today())


def folder_state(project: Project, name: str) -> str:
    """Changes whenever one of the retailer's files does."""
    retailer = project.retailer(name)
    files = (path for kind in KINDS for path in source_files(project.root, retailer, kind))
    return fingerprint(retailer, [(path, stamp_of(path)) for path in files])


def due_weeks(project: Project, name: str) -> list[tuple[date, int]]:
    """Partitions, newest first, each with the number of the last load that bears on it.

    The newest week is due until it is published from all that bears on it. So is any week that
    was missed since the first publication, up to thirteen back.
    """
    held, weeks = Deliveries.of(project, name), weeks_of(project.retailer(name))
    newest = newest_origin(held, project.retailer(name))
    if newest is None:
        return []
    commits = read_commits(project.data, COMMIT, name)
    first_live = commits.filter(run_kind="live").select(pl.min("origin")).item() or newest
    due = []
    for origin in (newest - timedelta(weeks=back) for back in range(MOST_MISSED_WEEKS + 1)):
        bearing = held.history.filter(
            (pl.col("changed_from") < origin) | (pl.col("kind") != "sales")
        )
        last_load = max(bearing["load_number"], default=0)
        published = max(commits.filter(origin=origin)["load_number"], default=-1)
        is_missed = published < 0 and origin > first_live
        if is_missed or (origin == newest and published < last_load):
            due.append((partition_week(weeks, origin), last_load))
    return due
