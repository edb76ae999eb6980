"""Pretraining on all of a project's retailers."""

from datetime import date, timedelta
from pathlib import Path

from assets.features.store import first_block
from assets.ingest.completeness import newest_origin
from assets.ingest.load import load_quietly
from assets.project import Project
from assets.training.store import POOLED, kept, models_folder, pool_members
from assets.week import Week, partition_week
from model_lib.catalog import MINIMUM_TRAINING_WEEKS
from model_lib.errors import UserError
from model_lib.features import History
from model_lib.forecaster import Pooled


def pretrain_on_pool(model: Pooled, week: Week) -> None:
    """Give it what all retailers teach by a retraining week, unless this one stands alone."""
    project, monday = week.project, week.monday
    if week.name not in pool_members(project):
        return

    def train(folder: Path) -> None:
        found = (_history(project, name, monday) for name in pool_members(project))
        histories = [history for history in found if history]
        assert all(history.last_day < monday for history in histories)
        if len(histories) > 1:
            model.pretrain(histories, project.settings.horizon_weeks)
        model.save(folder)

    kept(project, models_folder(project, POOLED, monday) / model.name, model.load, train)


def _history(project: Project, name: str, monday: date) -> History | None:
    """The retailer's whole weeks that end before the Monday, which precedes every origin.

    A feed that is broken or late is another run's to report. Here it gives what it has.
    """
    load_quietly(project, name)
    week = Week(project, name, monday)
    newest = newest_origin(week.held, week.retailer)
    week = week.at(partition_week(week.weeks, min(monday, newest or monday)))
    if week.verdict.problem:
        week = week.at(week.monday - timedelta(weeks=1))
    if week.history_weeks < MINIMUM_TRAINING_WEEKS:
        return None
    try:
        grid, features = first_block(week)
    except UserError:
        return None
    return History(features, grid.week(week.origin))
