"""What happened in the weeks that were forecast, for each series and for each product."""

from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from model_lib.features import Features
from model_lib.features.gaps import group_totals, weeks_ahead


@dataclass(frozen=True)
class Outcomes:
    actual: Tensor
    """[series, origin, lag]. NaN is not scored."""
    is_promo: Tensor
    """[series, origin, lag]."""
    week: Tensor
    """[origin, lag]: the number of the week that was forecast."""
    product: Tensor
    """[series]."""
    planned_promo_vol: Tensor = field(default_factory=lambda: torch.zeros(()))
    """[series, origin, lag]."""

    @classmethod
    def of(cls, features: Features, origins: list[int], horizon: int) -> "Outcomes":
        actual = weeks_ahead(features.recorded, origins, horizon)
        return cls(
            actual=actual.masked_fill(~features.has_history(origins)[..., None], torch.nan),
            is_promo=weeks_ahead(features.is_promo, origins, horizon) > 0,
            week=torch.tensor(origins)[:, None] + torch.arange(horizon),
            product=features.panel.product,
            planned_promo_vol=features.planned_promo_vol(origins, horizon),
        )

    @property
    def is_scored(self) -> Tensor:
        return ~self.actual.isnan()

    @property
    def segments(self) -> dict[str, Tensor]:
        """Which cells each segment scores."""
        promo = self.is_scored & self.is_promo
        return {"all": self.is_scored, "promo": promo, "non-promo": self.is_scored & ~promo}

    def before(self, week: int) -> "Outcomes":
        """What had been seen by the start of that week."""
        return replace(self, actual=self.actual.masked_fill(self.week >= week, torch.nan))

    def total(self, values: Tensor) -> Tensor:
        """[series, origin, lag] summed to products, over the regions that are scored."""
        return group_totals(values * self.is_scored, self.product)

    def by_product(self) -> "Outcomes":
        """A product's week is a promotion week if it is one in any region."""
        is_unscored = self.total(torch.ones_like(self.actual)) == 0
        actual = self.total(self.actual).masked_fill(is_unscored, torch.nan)
        is_promo = group_totals(self.is_promo.float(), self.product) > 0
        planned = self.total(self.planned_promo_vol)
        return Outcomes(actual, is_promo, self.week, torch.arange(len(actual)), planned)
