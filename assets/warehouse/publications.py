"""Reading one publication back."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from assets.project import Project
from assets.storage import wait_until
from assets.warehouse.tables import COMMIT, PUBLISHED, Table, read_commits
from model_lib.errors import UserError


@dataclass(frozen=True)
class Publication:
    project: Project
    commit: dict[str, Any]

    @classmethod
    def newest(cls, project: Project, retailer: str, origin: date | None = None) -> Publication:
        """Of one origin, or of the retailer's latest."""
        commits = read_commits(project.data, COMMIT, retailer)
        if origin:
            commits = commits.filter(origin=origin)
        if commits.is_empty():
            raise UserError(f"{retailer} has no such forecast yet; use `shelfcast run` first")
        return cls(project, commits.sort("origin", "revision").row(-1, named=True))

    def read(self, table: Table) -> pl.DataFrame:
        path = table.path(self.project.data / PUBLISHED / self.commit["publication_id"])
        rows = pl.read_parquet(path.read_bytes()) if path.exists() else table.empty()
        # One from an earlier release lacks the columns that were added since.
        return pl.concat([table.empty(), rows], how="diagonal").drop("publication_id")

    def wait_until_visible(self) -> None:
        wait_until(self.commit["visible_at"])

    @property
    def report_path(self) -> Path:
        revision = f"-r{self.commit['revision']}" if self.commit["revision"] > 1 else ""
        name = f"{self.commit['origin']}{revision}.html"
        return self.project.reports.joinpath(self.commit["retailer"], name)
