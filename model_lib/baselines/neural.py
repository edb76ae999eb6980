"""DeepAR and TFT from neuralforecast, at the retailer's own step and with its covariates."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
import torch
from neuralforecast import NeuralForecast, models
from neuralforecast.losses.pytorch import DistributionLoss, MQLoss
from torch import Tensor

from model_lib import progress
from model_lib.calibration import Calibration, add_up
from model_lib.contexts import Contexts, forecast_each_origin, telling_covariates
from model_lib.features import Features
from model_lib.forecaster import QUANTILES, VALIDATION_WEEKS, Forecast, Forecaster
from model_lib.panel import YEAR_DAYS, day_number

INPUT_STEPS = {1: 56, 7: 52}
"""By the days in a step: eight weeks of days, or a year of weeks."""
WINDOWS_IN_A_BATCH = 64
CHECKS, PATIENCE = 5, 3


class Neural(Forecaster):
    engine: NeuralForecast
    covariates: list[str]

    @abstractmethod
    def make(self, **settings: Any) -> Any: ...

    @abstractmethod
    def mean(self, rows: pl.DataFrame, quantiles: Tensor) -> Tensor: ...

    def fit(self, features: Features, until: int, horizon: int) -> None:
        self.covariates = telling_covariates(features, until)
        contexts = self._contexts(features, until, 0)
        history, days = contexts.frames()[0], 7 // contexts.step_days
        held_out, steps = max(VALIDATION_WEEKS, horizon) * days, self.options.baseline_steps
        with _quietly():
            model = self.make(
                h=horizon * days,
                input_size=INPUT_STEPS[contexts.step_days],
                futr_exog_list=history.columns[3:],
                max_steps=steps,
                val_check_steps=max(1, steps // CHECKS),
                early_stop_patience_steps=PATIENCE,
                windows_batch_size=WINDOWS_IN_A_BATCH,
                inference_windows_batch_size=256,
                valid_batch_size=256,
                start_padding_enabled=True,
                scaler_type="standard",
                random_seed=self.options.seed,
                alias="forecast",
                devices=1,
                logger=False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
                num_sanity_val_steps=0,
            )
            self.engine = NeuralForecast([model], f"{contexts.step_days}d")
            is_long = pl.len().over("unique_id") > held_out + horizon * days
            self.engine.fit(history.filter(is_long), val_size=held_out)

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        trained = self.engine.h // features.panel.volume.shape[2]
        found = forecast_each_origin(
            features,
            origins,
            self.name,
            lambda origin: self._contexts(features, origin, trained),
            self._forecast,
        )
        return found.at(lags=slice(horizon))

    def save(self, folder: Path) -> None:
        self.engine.save(str(folder / self.name), save_dataset=False, overwrite=True)
        (folder / "covariates.json").write_text(json.dumps(self.covariates))

    def load(self, folder: Path) -> None:
        self.covariates = json.loads((folder / "covariates.json").read_text())
        with _quietly():
            self.engine = NeuralForecast.load(str(folder / self.name))

    def _contexts(self, features: Features, origin: int, horizon: int) -> Contexts:
        """The library has no sense of the date, so the place in the week or year is a covariate."""
        contexts = Contexts.of(features, origin, horizon, self.covariates, by_day=True)
        (count, past), step = contexts.sales.shape, contexts.step_days
        day = day_number(contexts.first_day) + step * torch.arange(past + horizon * 7 // step)
        angle = 2 * torch.pi * day.double() / (7 if step == 1 else YEAR_DAYS)
        cycle = {"/sin": angle.sin(), "/cos": angle.cos()}
        cycle = {name: each.float().expand(count, -1) for name, each in cycle.items()}
        return replace(contexts, covariates=contexts.covariates | cycle)

    def _forecast(self, contexts: Contexts) -> Forecast:
        history, ahead = contexts.frames()
        recent = history.group_by("unique_id").tail(INPUT_STEPS[contexts.step_days])
        with _quietly():
            rows = self.engine.predict(recent.sort("unique_id", "ds"), futr_df=ahead)
        rows = rows.sort("unique_id", "ds")
        quantiles = rows.select("^forecast-.*$").to_torch().sort(-1).values.clamp(min=0)
        steps, days = (
            Forecast(self.mean(rows, quantiles).clamp(min=0), quantiles),
            7 // contexts.step_days,
        )
        weeks = add_up(steps, torch.arange(rows.height) // days, Calibration.correlation)
        shares = torch.nn.functional.normalize(steps.mean.view(-1, days) + 1e-9, p=1)
        found = replace(weeks, day_shares=shares if days > 1 else None)
        return found.map(lambda values: values.unflatten(0, (len(contexts.rows), -1)))


class DeepAR(Neural):
    def make(self, **settings: Any) -> Any:
        likelihood = DistributionLoss("StudentT", quantiles=list(QUANTILES))
        return models.DeepAR(
            h_train=settings["h"],
            loss=likelihood,
            valid_loss=MQLoss(quantiles=list(QUANTILES)),
            trajectory_samples=self.options.sample_paths,
            learning_rate=3e-3,
            **settings,
        )

    def mean(self, rows: pl.DataFrame, quantiles: Tensor) -> Tensor:
        return rows["forecast"].to_torch()


class TFT(Neural):
    def make(self, **settings: Any) -> Any:
        loss = MQLoss(quantiles=list(QUANTILES))
        # One decay comes after the last step. With none, the library passes torch a float step.
        return models.TFT(
            hidden_size=64, loss=loss, learning_rate=3e-3, num_lr_decays=1, **settings
        )

    def mean(self, rows: pl.DataFrame, quantiles: Tensor) -> Tensor:
        """Medians of days would add up to too low a week."""
        return quantiles.mean(-1)


@contextmanager
def _quietly() -> Iterator[None]:
    progress.quiet_lightning()
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng():
        yield
