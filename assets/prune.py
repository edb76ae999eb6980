"""`shelfcast prune`: the one thing that ever removes a publication."""

from datetime import date, timedelta

import polars as pl

from assets.project import Project
from assets.storage import discard
from assets.warehouse.publications import Publication
from assets.warehouse.tables import COMMIT, PUBLISHED, read_commits


def prune(project: Project, before: date) -> tuple[int, int]:
    """Remove publications, reports and models from before a date, but never a retailer's latest.

    Sales and plans stay. Returns how many publications and how many model folders went.
    """
    is_old = (pl.col("origin") < before) & (
        pl.col("origin") < pl.col("origin").max().over("retailer")
    )
    commits = read_commits(project.data, COMMIT)
    # Oldest revision first, so that an interruption never brings a superseded forecast back.
    old = commits.filter(is_old).sort("revision")
    for commit in old.to_dicts():
        discard(project.staging, project.data / PUBLISHED / commit["publication_id"])
        Publication(project, commit).report_path.unlink(missing_ok=True)
    in_use = commits.filter(~is_old).select(pl.min("trained_through")).item() or before
    models = [
        folder
        for folder in project.data.glob("models/*/*")
        if folder.name[:10] < str(min(before, in_use - timedelta(weeks=1)))
    ]
    for folder in models:
        discard(project.staging, folder)
    return old.height, len(models)
