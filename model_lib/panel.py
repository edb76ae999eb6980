"""Sales and covariates as dense tensors: what real files and the simulator both turn into."""

from dataclasses import dataclass
from datetime import date

from torch import Tensor

YEAR_DAYS = 365.2425


def day_number(day: date) -> int:
    """Within the calendar's 400-year cycle, which is small enough for single precision."""
    return day.toordinal() % round(400 * YEAR_DAYS)


@dataclass(frozen=True)
class Panel:
    """Every series on one grid of weeks, history first and then the horizon.

    `volume` and each covariate are [series, week, day], with one "day" for a weekly retailer.
    NaN is unobserved in `volume` and unknown in a covariate. The other tensors are [series] and
    number the groups from zero; a simulated panel holds many retailers, which share no number.
    """

    first_day: date
    volume: Tensor
    covariates: dict[str, Tensor]
    product: Tensor
    region: Tensor
    category: Tensor
    retailer: Tensor

    @property
    def series_count(self) -> int:
        return self.volume.shape[0]

    @property
    def week_count(self) -> int:
        return self.volume.shape[1]

    @property
    def is_daily(self) -> bool:
        return self.volume.shape[2] > 1
