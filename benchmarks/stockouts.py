"""Bias against true demand on simulated shops, with stock-outs flagged and without."""

from dataclasses import replace

import torch

from benchmarks.common import HORIZON, arguments, fitted, unseen_shop
from model_lib.evaluation.backtest import rolling_origins
from model_lib.features import build_features
from model_lib.features.gaps import trailing_sum, weeks_ahead


def main() -> None:
    given = arguments(__doc__, shops=30)
    shops = unseen_shop(0, ("is_promo", "price", "is_closed", "is_stockout"), shops=given.shops)
    origins, known = rolling_origins(shops.panel.week_count, HORIZON), shops.panel.covariates
    days_out = known["is_stockout"].nan_to_num().sum(-1)
    demand = weeks_ahead(shops.demand, origins, HORIZON)
    was_out = trailing_sum(days_out, 8)[:, [origin - 1 for origin in origins], None] > 0
    unflagged = {name: values for name, values in known.items() if name != "is_stockout"}

    for label, covariates in (("flagged", known), ("not flagged", unflagged)):
        features = build_features(replace(shops.panel, covariates=covariates), origins[0])
        forecast = fitted(given.model, features, origins)(features)
        is_stocked = (weeks_ahead(days_out, origins, HORIZON) == 0) & features.has_history(origins)[
            ..., None
        ]
        # Shops count alike, whatever their size.
        size = torch.bincount(shops.panel.retailer, demand.sum((1, 2)))[
            shops.panel.retailer, None, None
        ]
        every, recovering = (
            (forecast / size)[cells].sum() / (demand / size)[cells].sum() - 1
            for cells in (is_stocked, is_stocked & was_out)
        )
        print(f"{label}: bias {every:+.1%}; {recovering:+.1%} within eight weeks of a stock-out")


if __name__ == "__main__":
    main()
