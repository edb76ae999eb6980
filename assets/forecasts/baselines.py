"""What recent weeks would have sold without their promotions."""

from pathlib import Path

import polars as pl

from assets.features.store import every_block
from assets.forecasts.forecast import WeekModels
from assets.storage import fingerprint
from assets.training.store import kept, models_folder
from assets.week import Week
from model_lib.planning.hindsight import EFFECT_WEEKS, NO_BASELINES, has_promotions, past_baselines

FILE = "baselines.parquet"


def recent_baselines(current: WeekModels) -> pl.DataFrame:
    """The weeks before the retraining week are worked out once, and kept with its models."""
    lineup, blend = current.lineup, current.evidence.blend
    week, retraining = lineup.week, lineup.retraining

    def before(week: Week, count: int) -> pl.DataFrame:
        return pl.concat(
            past_baselines(current.models, blend, grid, features, grid.week(week.origin), count)
            for grid, features in every_block(week)
        )

    if not any(has_promotions(each, grid.week(week.origin)) for grid, each in every_block(week)):
        return NO_BASELINES
    since = (week.monday - retraining.monday).days // 7
    if not lineup.can_train or since >= EFFECT_WEEKS:
        return before(week, EFFECT_WEEKS)

    def make(folder: Path) -> None:
        before(retraining, EFFECT_WEEKS).write_parquet(folder / FILE)

    latest = before(week, since) if since else NO_BASELINES
    models = models_folder(week.project, week.name, retraining.monday)
    folder = models / f"baselines-{fingerprint(blend.weights)}"
    earlier = kept(
        week.project, folder, lambda path: pl.read_parquet((path / FILE).read_bytes()), make
    )
    return pl.concat([earlier, latest])
