"""The paper's protocol on one table of sales: train once, then forecast from eight origins."""

import time
from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from model_lib.catalog import BLENDED, DEFAULT, MINIMUM_TRAINING_WEEKS, make_model
from model_lib.errors import UserError, blaming
from model_lib.evaluation.backtest import ORIGIN_COUNT, Backtest, rolling_origins
from model_lib.frames.inputs import Inputs
from model_lib.options import Options

HORIZON = 4


def run_protocol(inputs: Inputs, names: Sequence[str], options: Options) -> Backtest:
    """`default` blends its own two members and no other model, whichever others are compared."""
    members = BLENDED if DEFAULT in names else ()
    wanted = dict.fromkeys([*members, *(name for name in names if name != DEFAULT)])
    # Missing weights are found out before any model has trained.
    models = [make_model(name, options) for name in wanted]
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

    backtest = Backtest(grid, features, origins, HORIZON)
    for model in models:
        started = time.perf_counter()
        if model.learns:
            with blaming(model.name):
                model.fit(features, origins[0], HORIZON)
        backtest.add(model, time.perf_counter() - started)
    if members:
        backtest.add_default(members)
    return backtest
