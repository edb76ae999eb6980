"""Step tokens: scaled lags, scale factors, time features and, for the paper, covariates."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from model_lib.columns import PROMOTION_FLAGS
from model_lib.features import Features
from model_lib.features.drivers import NAMED_SLOTS
from model_lib.features.gaps import carry_forward, fill
from model_lib.stepwise.network import StepConfig

OWN_LAGS = (*range(15), 20, 26, 27, 28, 29, 30, 34, 50, 51, 52, 55, 60, 90, 103, 362, 363, 364)
"""For weights that start here: the last days, weeks, month and year, of days or of weeks."""
FLAGS = (*PROMOTION_FLAGS, "is_public_holiday")
AMOUNTS = ("relative_price", "rel_promo_price", "planned_promo_vol", "promo_strength")
PLAIN_FEATURES = 2 + 6
COVARIATE_FEATURES = 2 * len(FLAGS) + 4 * (len(AMOUNTS) + NAMED_SLOTS)


class Stretch(NamedTuple):
    """Some series' steps around an origin. A token stands at each of the last context + ahead."""

    sales: Tensor  # [series, step], scaled; zero before scaling where unseen
    known: Tensor  # [series, token, feature]: all of a token but its lags
    targets: Tensor  # [series, token]: the next step's scaled sales. NaN is no target
    median: Tensor  # [series, 1]
    spread: Tensor  # [series, 1]
    naive_error: Tensor  # [series, 1]: the mean scaled change from step to step, for MASE

    def tokens(self, lags: Sequence[int], first: int, end: int) -> Tensor:
        """[series, token, feature] for those token positions."""
        steps = torch.arange(first, end) + self.sales.shape[1] - self.known.shape[1]
        lagged = self.sales[:, steps[:, None] - torch.tensor(lags)]
        return torch.cat([lagged, self.known[:, first:end]], -1)

    def to(self, device: torch.device) -> "Stretch":
        return Stretch(*(field.to(device) for field in self))


def own_config(has_covariates: bool) -> StepConfig:
    features = len(OWN_LAGS) + PLAIN_FEATURES + has_covariates * COVARIATE_FEATURES
    return StepConfig(OWN_LAGS, features, has_covariates)


def cut_stretch(
    features: Features, rows: Tensor, origins: Tensor, ahead: int, until: int, config: StepConfig
) -> Stretch:
    """`origins` has a week for each row. Sales are seen only in the weeks before `until`.

    Scale factors come from the steps before the origin that the context and its lags reach.
    """
    panel = features.panel
    days, past = panel.volume.shape[2], max(config.lags) + config.context + 1
    steps = days * origins[:, None] + torch.arange(-past, ahead)
    inside = steps.clamp(0, panel.week_count * days - 1)

    def read(values: Tensor) -> Tensor:
        return values.flatten(1)[rows[:, None], inside].masked_fill(inside != steps, torch.nan)

    sold = read(panel.volume).masked_fill(steps >= until * days, torch.nan)
    median, spread = robust_factors(sold[:, :past])
    scaled, count = (sold - median) / spread, config.context + ahead
    known = [
        torch.cat([median.abs().log1p(), spread.log()], 1)[:, None].expand(-1, count, -1),
        _time_features(panel.first_day, steps[:, -count:] * (7 // days)),
    ]
    if config.has_covariates:
        named = [*features.factors, *[""] * NAMED_SLOTS][:NAMED_SLOTS]
        for name in (*FLAGS, *AMOUNTS, *named):
            values = torch.full_like(sold, torch.nan)
            if name in panel.covariates:
                values[:, :past] = read(panel.covariates[name])[:, :past]
                values[:, past:] = read(features.plan.covariates[name])[:, past:]
            known.append(_covariate(values, past, count, is_flag=name in FLAGS))
    return Stretch(
        sales=(carry_forward(sold[..., None])[..., 0].nan_to_num() - median) / spread,
        known=torch.cat(known, -1),
        targets=_next_step(scaled)[:, -count:],
        median=median,
        spread=spread,
        naive_error=scaled[:, :past].diff().abs().nanmean(1, True).nan_to_num(1).clamp(min=0.1),
    )


def robust_factors(values: Tensor) -> tuple[Tensor, Tensor]:
    """[series, 1] median and IQR. For an IQR of zero, the mean deviation stands in, or else one."""
    lower, median, upper = values.nanquantile(values.new_tensor([0.25, 0.5, 0.75]), 1, keepdim=True)
    spread = torch.where(upper > lower, upper - lower, (values - median).abs().nanmean(1, True))
    return median.nan_to_num(), torch.where(spread > 1e-6, spread, 1.0)


def _covariate(values: Tensor, past: int, count: int, is_flag: bool) -> Tensor:
    """[series, token, n]: its value at the next step, whether that is unknown, and its factors."""
    ahead = _next_step(values)[:, -count:]
    if is_flag:
        return torch.stack([fill(ahead, 0.0), ahead.isnan()], -1)
    median, spread = robust_factors(values[:, :past])
    scaled = fill((ahead - median) / spread, 0.0).asinh()
    factors = (each.asinh().expand_as(scaled) for each in (median, spread))
    return torch.stack([scaled, ahead.isnan(), *factors], -1)


def _next_step(values: Tensor) -> Tensor:
    return torch.nn.functional.pad(values[:, 1:], (0, 1), value=torch.nan)


def _time_features(first_day: date, days: Tensor) -> Tensor:
    """Second, minute and hour, all at midnight; then the day of the week, month and year."""
    dates = np.datetime64(first_day) + days.numpy().astype("timedelta64[D]")
    weekday = (days + first_day.weekday()) % 7
    of_month, of_year = (
        torch.from_numpy((dates - dates.astype(f"datetime64[{unit}]")).astype(int)) for unit in "MY"
    )
    midnight = [torch.zeros(days.shape)] * 3
    return torch.stack([*midnight, weekday / 6, of_month / 30, of_year / 365], -1) - 0.5
