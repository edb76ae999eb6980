"""A retailer's models for one week: which ones run, and each as of its retraining week."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from assets.features.store import first_block
from assets.training.pooled import pretrain_on_pool
from assets.training.store import kept, models_folder, retraining_week
from assets.week import Week
from model_lib import catalog
from model_lib.errors import DamagedModelError, ModelError, blaming, first_line
from model_lib.evaluation.backtest import ORIGIN_COUNT
from model_lib.forecaster import Forecaster, Pooled
from model_lib.lag_llama.device import best_device


@dataclass(frozen=True)
class Trained:
    model: Forecaster
    seconds: float = 0.0
    trained_through: date | None = None


@dataclass(frozen=True)
class Lineup:
    """The models of one run."""

    week: Week

    @property
    def retraining(self) -> Week:
        """The week up to which the published models train, and the backtest scores."""
        return self.week.at(retraining_week(self.week.project, self.week.monday))

    @property
    def backtest_training(self) -> Week:
        """The last retraining week before the backtest's first origin."""
        project = self.week.project
        held_out = timedelta(weeks=project.settings.horizon_weeks + ORIGIN_COUNT - 1)
        return self.week.at(retraining_week(project, self.retraining.monday - held_out))

    @property
    def can_train(self) -> bool:
        return self.backtest_training.history_weeks >= catalog.MINIMUM_TRAINING_WEEKS

    @property
    def names(self) -> list[str]:
        """Lag-Llama Retail first. `naive` always runs, as the yardstick of live accuracy."""
        settings = self.week.project.settings
        wanted = [catalog.FINE_TUNED, settings.publish_model, *settings.baselines, "naive"]
        if "baselines" not in settings.model_fields_set and best_device().type == "cuda":
            wanted += catalog.GPU_BASELINES
        names = [member for name in wanted for member in catalog.members(name)]
        if not self.can_train:
            names = [catalog.ZERO_SHOT, *(name for name in names if not catalog.entry(name).learns)]
        return [name for name in dict.fromkeys(names) if name not in self.week.failures]

    @property
    def published(self) -> str:
        name = self.week.project.settings.publish_model
        return name if set(catalog.members(name)) <= set(self.names) else catalog.ZERO_SHOT

    def despite_failures[T](self, work: Callable[[], T]) -> T:
        """Do the work, and do it again without any optional baseline that fails in it."""
        needed = {self.names[0], *catalog.members(self.published), "naive"}
        while True:
            try:
                return work()
            except ModelError as error:
                if error.model in needed or error.model not in self.names:
                    raise
                self.week.failures[error.model] = error.cause


def train_models(week: Week, names: Iterable[str]) -> dict[str, Trained]:
    """The models as of a retraining week, each trained on the weeks before it if it is missing."""
    return {name: _trained(week, name) for name in names}


def _trained(week: Week, name: str) -> Trained:
    settings = week.project.settings
    model = catalog.make_model(name, week.project.options)
    if not model.learns:
        return Trained(model)

    def train(folder: Path) -> None:
        if isinstance(model, Pooled):
            pretrain_on_pool(model, week)
        grid, features = first_block(week)
        started = time.perf_counter()
        model.fit(features, grid.week(week.origin), settings.horizon_weeks)
        model.save(folder)
        last_day = week.origin - week.weeks.dating - timedelta(1)
        about = {"seconds": time.perf_counter() - started, "trained_through": str(last_day)}
        (folder / "training.json").write_text(json.dumps(about))

    def load(folder: Path) -> Trained:
        about = json.loads((folder / "training.json").read_text())
        try:
            model.load(folder)
        except Exception as error:  # Each maker's library has errors of its own for a cut file.
            raise DamagedModelError(f"{folder}: {first_line(error)}") from error
        return Trained(model, about["seconds"], date.fromisoformat(about["trained_through"]))

    folder = models_folder(week.project, week.name, week.monday) / name.replace("/", "--")
    with blaming(name):
        trained = kept(week.project, folder, load, train)
    assert trained.trained_through is not None and trained.trained_through < week.origin
    return trained
