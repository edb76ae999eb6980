"""Forecast uplift against the simulator's truth, on the weeks that a plan lists as promotions."""

from benchmarks.common import HORIZON, arguments, fitted, unseen_shop
from model_lib.evaluation.backtest import rolling_origins
from model_lib.features import build_features
from model_lib.features.gaps import weeks_ahead


def main() -> None:
    given, totals = arguments(__doc__, shops=12), []
    for number in range(given.shops):
        shop = unseen_shop(number, ("is_promo", "price", "mailer", "display"))
        origins = rolling_origins(shop.panel.week_count, HORIZON)
        features = build_features(shop.panel, origins[0])
        forecast = fitted(given.model, features, origins)
        is_counted = weeks_ahead(features.is_promo, origins, HORIZON) > 0
        is_counted &= features.has_history(origins)[..., None]
        found = (forecast(features) - forecast(features.without_promotions(origins[0])))[
            is_counted
        ].sum()
        true = weeks_ahead(shop.demand - shop.baseline, origins, HORIZON)[is_counted].sum()
        # Shops count alike, whatever their size.
        size = weeks_ahead(shop.baseline, origins, HORIZON).sum()
        totals.append((found / size, true / size))
        print(f"shop {number}: uplift {true / size:+.1%} of baseline; forecast {found / size:+.1%}")
    found, true = map(sum, zip(*totals, strict=True))
    print(f"total uplift is {found / true - 1:+.1%} off the truth")


if __name__ == "__main__":
    main()
