"""statsforecast's models, fitted to each series' weekly sales on its own."""

import warnings
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from statsforecast import ets, models

from model_lib.features import Features
from model_lib.forecaster import QUANTILES, Forecast, Forecaster

HISTORY_WEEKS = 156
FALLBACK_WEEKS = 8
ONE_DEVIATION = 68.27
Weekly = NDArray[np.float64]

# It warns of every form that it tries and then rejects.
warnings.filterwarnings("ignore", module="statsforecast")


class PerSeries(Forecaster):
    """The form, parameters and spread are found at the first origin, and kept from there on.

    A series with fewer than `minimum_weeks` gets the mean of its last eight, and is counted.
    """

    reads_plan = False
    is_shardable = True
    minimum_weeks = 1

    @abstractmethod
    def make(self) -> Any: ...

    def deviation(self, fitted: Any, horizon: int) -> Weekly:
        """[lag]: of its errors, which are normal. Asking the library takes longer than fitting."""
        found = fitted.predict(horizon, level=[ONE_DEVIATION])
        return found[f"hi-{ONE_DEVIATION}"] - found["mean"]

    def predict(self, features: Features, origins: list[int], horizon: int) -> Forecast:
        sales = features.own_sales.double().numpy()
        found = np.zeros((len(sales), len(origins), 2, horizon))
        fallbacks = 0
        for row, series in enumerate(sales):
            histories = [without_gaps(series[:origin]) for origin in origins]
            found[row] = self._roll(histories, horizon)
            fallbacks += any(0 < len(history) < self.minimum_weeks for history in histories)
        mean, deviation = torch.from_numpy(found).float().unbind(2)
        normal = torch.special.ndtri(torch.tensor(QUANTILES))
        quantiles = mean[..., None] + deviation.nan_to_num(0, 0, 0)[..., None] * normal
        return Forecast(mean.clamp(min=0), quantiles.clamp(min=0), fallbacks=fallbacks)

    def _roll(self, histories: list[Weekly], horizon: int) -> Weekly:
        """[origin, (mean, deviation), lag]."""
        fitted, found = None, np.zeros((len(histories), 2, horizon))
        for history, (mean, deviation) in zip(histories, found, strict=True):
            if len(history) < self.minimum_weeks:
                recent = history[-FALLBACK_WEEKS:] if len(history) else np.zeros(1)
                mean[:], deviation[:] = recent.mean(), recent.std()
            elif (history == history[0]).all():
                mean[:] = history[0]
            elif fitted is None:
                fitted = self.make().fit(history)
                spread = self.deviation(fitted, horizon)
                # With just one season of history, a seasonal model has no errors to go by.
                spread = np.where(spread > 0, spread, history.std())
                mean[:], deviation[:] = fitted.predict(horizon)["mean"], spread
            else:
                mean[:], deviation[:] = fitted.forward(history, horizon)["mean"], spread
        return found


class Naive(PerSeries):
    def make(self) -> Any:
        return models.Naive()

    def deviation(self, fitted: Any, horizon: int) -> Weekly:
        return fitted.model_["sigma"] * np.arange(1, horizon + 1) ** 0.5


class SeasonalNaive(PerSeries):
    minimum_weeks = 52

    def make(self) -> Any:
        return models.SeasonalNaive(52)

    def deviation(self, fitted: Any, horizon: int) -> Weekly:
        return np.full(horizon, fitted.model_["sigma"])


class ETS(PerSeries):
    minimum_weeks = 10

    def make(self) -> Any:
        return _LeanETS(model="AZN")

    def deviation(self, fitted: Any, horizon: int) -> Weekly:
        """Each earlier week's error moves the level by alpha, and the damped trend by beta."""
        alpha, beta, _, phi = fitted.model_["par"][:4]
        trend = np.nan_to_num(beta) * (np.nan_to_num(phi, nan=1) ** np.arange(1, horizon)).cumsum()
        return np.sqrt(fitted.model_["sigma2"] * np.append(1, (alpha + trend) ** 2).cumsum())


class _LeanETS(models.AutoETS):  # type: ignore[misc]
    """The library's search also scores errors two and three steps ahead, which nothing reads."""

    def fit(self, y: Weekly, X: None = None) -> "_LeanETS":
        self.model_ = ets.ets_f(y, self.season_length, self.model, nmse=1)
        return self


class ARIMA(PerSeries):
    minimum_weeks = 10

    def make(self) -> Any:
        return models.AutoARIMA()


class STLARIMA(PerSeries):
    minimum_weeks = 104

    def make(self) -> Any:
        return models.MSTL(52, trend_forecaster=models.AutoARIMA(ic="bic"))


def without_gaps(sales: Weekly) -> Weekly:
    """From the first observed week on, with a line across each gap so seasons stay aligned."""
    observed = np.flatnonzero(~np.isnan(sales))
    if not len(observed):
        return sales[:0]
    weeks = np.arange(max(int(observed[0]), len(sales) - HISTORY_WEEKS), len(sales))
    return np.asarray(np.interp(weeks, observed, sales[observed]))
