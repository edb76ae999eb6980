"""The paper's protocol on one table of sales: train once, then forecast from eight origins."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from model_lib.backtest import ORIGIN_COUNT, Backtest, rolling_origins
from model_lib.catalog import BLENDED, DEFAULT, MINIMUM_TRAINING_WEEKS, Budget, make_model
from model_lib.errors import UserError
from model_lib.frames.inputs import Inputs

HORIZON = 4


@dataclass(frozen=True)
class Comparison:
    forecasts: pl.DataFrame
    """One row per model, origin, lag, product and region."""
    metrics: pl.DataFrame
    leaderboard: pl.DataFrame


def compare(inputs: Inputs, names: Sequence[str], budget: Budget) -> Comparison:
    """`default` blends its own two members and no other model, whichever others are compared."""
    first, last = inputs.sales.select(
        pl.min("sales_date").alias("first"), pl.max("sales_date")
    ).row(0)
    end, held_out = inputs.weeks.origin_after(last), HORIZON + ORIGIN_COUNT - 1
    if (weeks := (end - first).days // 7) < held_out + MINIMUM_TRAINING_WEEKS:
        needed = held_out + MINIMUM_TRAINING_WEEKS
        raise UserError(
            f"{weeks} whole weeks of sales are too little history; a backtest needs {needed}"
        )
    grid, features = inputs.features(
        end - timedelta(weeks=HORIZON), HORIZON, end - timedelta(weeks=held_out)
    )
    origins = rolling_origins(grid.week(end), HORIZON)

    members = BLENDED if DEFAULT in names else ()
    backtest = Backtest(grid, features, origins, HORIZON)
    for name in dict.fromkeys([*members, *(name for name in names if name != DEFAULT)]):
        model = make_model(name, budget)
        started = time.perf_counter()
        model.fit(features, origins[0], HORIZON)
        backtest.add(name, model, time.perf_counter() - started)
    if members:
        backtest.add_default(members)
    metrics = backtest.metrics().filter(pl.col("model").is_in(names))
    return Comparison(
        forecasts=pl.concat(backtest.frame(name) for name in dict.fromkeys(names)),
        metrics=metrics,
        leaderboard=backtest.leaderboard(metrics),
    )
