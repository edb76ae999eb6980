"""Publishing: one folder rename makes all of a run's tables visible, and removes nothing."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import polars as pl

from assets.project import Project
from assets.storage import flush, new_id, staged, visible_from
from assets.warehouse.tables import COMMIT, PUBLISHED, Table, read_commits


def publish(
    project: Project, tables: Mapping[Table, pl.DataFrame], commit: Mapping[str, Any]
) -> str:
    """Returns the publication's id. Readers see it a moment later, at its `visible_at`."""
    publication_id, retailer = new_id(), commit["retailer"]
    with (
        project.lock(f"publish-{retailer}"),
        staged(project.staging, project.data / PUBLISHED / publication_id) as folder,
    ):
        for table, rows in tables.items():
            if rows.height:
                table.write(folder, rows.with_columns(publication_id=pl.lit(publication_id)))
        flush(folder)
        earlier = read_commits(project.data, COMMIT, retailer).filter(origin=commit["origin"])
        settled = {
            "publication_id": publication_id,
            "revision": max(earlier["revision"], default=0) + 1,
            "published_at": datetime.now(UTC),
            "visible_at": visible_from(),
        }
        COMMIT.write(folder, pl.DataFrame([{**commit, **settled}], COMMIT.schema))
    return publication_id
