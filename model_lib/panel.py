"""Sales and covariates as dense tensors: what real files and the simulator both turn into."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from datetime import date
from typing import Any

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


def map_tensors[T](holder: T, change: Callable[[Tensor], Tensor]) -> T:
    """A copy of a panel, or of what is built on one, with each of its tensors changed."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: changed(each) for name, each in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **changed(vars(value)))
        return change(value) if isinstance(value, Tensor) else value

    return changed(holder)
