"""`warehouse.duckdb`: made once, never replaced, and written to only when its views are stale."""

from typing import Any

import duckdb

from assets.project import Project
from assets.storage import fingerprint, replacing
from assets.warehouse.views import define, project_views

OLD_FORMAT: dict[str, Any] = {"storage_compatibility_version": "v1.0.0"}
"""Older DuckDB clients cannot open a file in the newest format."""


def keep_views_current(project: Project) -> str | None:
    """Views hold absolute paths and column lists, so a move or a new column makes them stale.

    Returns a warning if they are stale and someone holds the file; the next run tries again.
    """
    views, stamp = project_views(project), project.data / "views.stamp"
    with project.lock("warehouse"):
        if not project.warehouse.exists():
            with (
                replacing(project.warehouse) as draft,
                duckdb.connect(draft, config=OLD_FORMAT) as new,
            ):
                define(new, views, views)
        elif stamp.exists() and stamp.read_text() == fingerprint(views):
            return None
        else:
            try:
                with duckdb.connect(project.warehouse) as connection:
                    connection.begin()
                    define(connection, views, views)
                    connection.commit()
            except duckdb.IOException, duckdb.ConnectionException:
                return (
                    f"{project.warehouse.name} is open elsewhere, so its views could not be "
                    "brought up to date; close it and run again. `shelfcast query` is not affected."
                )
        with replacing(stamp) as draft:
            draft.write_text(fingerprint(views))
    return None
