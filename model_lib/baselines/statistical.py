"""statsforecast's models, fitted to each series' weekly sales on its own."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from statsforecast import models

from model_lib import progress
from model_lib.features import Features
from model_lib.forecaster import Forecast, Forecaster

HISTORY_WEEKS = 156
Weekly = NDArray[np.float64]


class PerSeries(Forecaster):
    """A series with fewer than `minimum_weeks` gets the mean of its last eight, and is counted."""

    minimum_weeks = 1

    @abstractmethod
    def make(self) -> Any: ...

    def forecast(self, histories: list[Weekly], horizon: int) -> list[Weekly]:
        """One series from each origin, earliest first."""
        return [self.make().forecast(history, horizon)["mean"] for history in histories]

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        sales = features.own_sales.double().numpy()
        mean = np.zeros((len(sales), len(origins), horizon))
        fallbacks = 0
        with warnings.catch_warnings(action="ignore"):
            for row in progress.track(f"Running {type(self).__name__}", range(len(sales))):
                histories = [_without_gaps(sales[row, :origin]) for origin in origins]
                short = sum(len(history) < self.minimum_weeks for history in histories)
                for index, history in enumerate(histories[:short]):
                    mean[row, index] = history[-8:].mean() if len(history) else 0
                if histories[short:]:
                    mean[row, short:] = self.forecast(histories[short:], horizon)
                fallbacks += any(len(history) for history in histories[:short])
        return Forecast(torch.from_numpy(mean).float().clamp(min=0), fallbacks=fallbacks)


class Naive(PerSeries):
    def make(self) -> Any:
        return models.Naive()


class SeasonalNaive(PerSeries):
    minimum_weeks = 52

    def make(self) -> Any:
        return models.SeasonalNaive(52)


class ETS(PerSeries):
    """The form and parameters are chosen at the first origin, and rolled forward from there."""

    minimum_weeks = 10

    def make(self) -> Any:
        return models.AutoETS(model="AZN")

    def forecast(self, histories: list[Weekly], horizon: int) -> list[Weekly]:
        if np.ptp(histories[0]) == 0:
            return [np.full(horizon, history[-8:].mean()) for history in histories]
        fitted = self.make().fit(histories[0])
        later = [fitted.forward(history, horizon)["mean"] for history in histories[1:]]
        return [fitted.predict(horizon)["mean"], *later]


def _without_gaps(sales: Weekly) -> Weekly:
    """From the first observed week on, with a line across each gap so seasons stay aligned."""
    observed = np.flatnonzero(~np.isnan(sales))
    if not len(observed):
        return sales[:0]
    weeks = np.arange(max(observed[0], len(sales) - HISTORY_WEEKS), len(sales))
    return np.asarray(np.interp(weeks, observed, sales[observed]))
