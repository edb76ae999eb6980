"""A retraining week's backtest: its metrics, and the blend that is published until the next."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from assets.features.store import first_block
from assets.storage import fingerprint
from assets.training.models import Lineup, train_models
from assets.training.store import kept, models_folder
from model_lib.blend import Blend
from model_lib.catalog import BLENDED
from model_lib.evaluation.backtest import Backtest, rolling_origins
from model_lib.evaluation.scores import Scores


@dataclass(frozen=True)
class Evidence:
    blend: Blend
    scores: Scores | None = None


def evidence_for(lineup: Lineup) -> Evidence:
    """Earlier models forecast eight origins whose horizons all end before the retraining week."""
    if not lineup.can_train:
        return Evidence(Blend.starting(lineup.published))
    week, names = lineup.retraining, lineup.names

    def run(folder: Path) -> None:
        earlier = train_models(lineup.backtest_training, names)
        grid, features = first_block(week)
        end, horizon = grid.week(week.origin), week.project.settings.horizon_weeks
        backtest = Backtest(grid, features, rolling_origins(end, horizon), horizon)
        for trained in earlier.values():
            backtest.add(trained.model, trained.seconds)
        if set(BLENDED) <= set(names):
            backtest.add_default(names)
        for name, rows in Scores.of(backtest, list(backtest.forecasts))._asdict().items():
            rows.write_parquet(folder / f"{name}.parquet")
        (folder / "blend.json").write_text(
            json.dumps(asdict(backtest.blend(lineup.published, names, end)))
        )

    def load(folder: Path) -> Evidence:
        files = ((folder / f"{name}.parquet").read_bytes() for name in Scores._fields)
        blend = Blend.from_dict(json.loads((folder / "blend.json").read_text()))
        return Evidence(blend, Scores(*map(pl.read_parquet, files)))

    folder = models_folder(week.project, week.name, week.monday)
    return kept(
        week.project, folder / f"backtest-{fingerprint(names, lineup.published)}", load, run
    )
