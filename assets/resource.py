"""How assets find their project and their week."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import PrivateAttr

from assets.project import Project
from assets.storage import sweep
from assets.tags import ACCEPT_TAG, BACKFILL_TAG
from assets.week import Week
from model_lib.errors import UserError
from model_lib.running.cluster import on_cluster


class ProjectResource(dg.ConfigurableResource["ProjectResource"]):
    """Keeps one `Week` for the whole run, so that every step works from the same deliveries."""

    root: str
    _week: Week | None = PrivateAttr(None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        """A run holds a lock for as long as it lives, which is how a killed one is told apart."""
        project = Project.open(Path(self.root))
        sweep(project.staging)
        with project.lock(f"runs/{context.run.run_id if context.run else 'none'}"):
            yield self

    @contextmanager
    def week(
        self, context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext
    ) -> Iterator[Week]:
        """The run's week. A user's mistake inside the block fails the step with its message."""
        try:
            if self._week is None:
                key, tags = context.op_execution_context.partition_key, context.run.tags
                name, monday = key.split("|")
                self._week = Week(
                    Project.open(Path(self.root)),
                    name,
                    date.fromisoformat(monday),
                    is_backfill=BACKFILL_TAG in tags,
                    is_accepted=tags.get(ACCEPT_TAG) == "true",
                )
            project = self._week.project
            with on_cluster(project.settings.dask_scheduler, project.staging):
                yield self._week
        except (UserError, OSError) as error:
            raise dg.Failure(str(error), allow_retries=False) from error
