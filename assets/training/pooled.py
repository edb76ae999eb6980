"""The model that is pretrained on all retailers."""

from datetime import date, timedelta
from pathlib import Path

from assets.features.store import features_for
from assets.ingest.completeness import newest_origin
from assets.ingest.load import load_quietly
from assets.project import Project
from assets.training.store import POOLED, kept, models_folder, pool_members
from assets.week import Week, partition_week
from model_lib.catalog import MINIMUM_TRAINING_WEEKS
from model_lib.errors import UserError
from model_lib.lag_llama.checkpoint import Checkpoint
from model_lib.lag_llama.examples import History
from model_lib.lag_llama.forecaster import CHECKPOINT_FILE


def pretrained_for(week: Week) -> Checkpoint:
    """For a retraining week. A retailer that is alone, or opts out, gets the shipped weights."""
    project, monday = week.project, week.monday
    if week.name not in pool_members(project):
        return Checkpoint.load()

    def train(folder: Path) -> None:
        from model_lib.lag_llama.adaptation import adapt

        found = (_history(project, name, monday) for name in pool_members(project))
        histories = [history for history in found if history]
        budget, horizon = project.settings.training.budget, project.settings.horizon_weeks
        steps = budget.pretrain_steps if len(histories) > 1 else 0
        trained = adapt(Checkpoint.load(), histories, steps, horizon, budget.seed, "Pretraining")
        trained.save(folder / CHECKPOINT_FILE)

    folder = models_folder(project, POOLED, monday)
    checkpoint = kept(project, folder, lambda path: Checkpoint.load(path / CHECKPOINT_FILE), train)
    assert checkpoint.trained_through is None or checkpoint.trained_through < monday
    return checkpoint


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
        grid, features = features_for(week)
    except UserError:
        return None
    return History(features, grid.week(week.origin))
