"""What the benchmarks share: the public sets, simulated shops, and a fitted blend."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import torch
from torch import Tensor

from model_lib.blend import Blend
from model_lib.catalog import DEFAULT, make_model, members
from model_lib.evaluation.backtest import rolling_origins
from model_lib.features import Features
from model_lib.forecaster import Forecaster
from model_lib.frames.inputs import Inputs
from model_lib.frames.weeks import Weeks
from model_lib.options import Options
from model_lib.running.shelf import run_models
from model_lib.simulator import Market, Simulation, simulate

HORIZON, DEFAULTS = 4, Options()
COVARIATES = {
    "orange_juice": ["feature"],
    "complete_journey": ["mailer_share", "display_share"],
    "pasta": [],
    "walmart": ["is_holiday"],
    "m5_states": ["snap", "is_event"],
}


def arguments(description: str, shops: int = 0) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    if shops:
        parser.add_argument("--shops", type=int, default=shops, help="how many to simulate")
    else:
        parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--model", default=DEFAULT)
    return parser.parse_args()


def public_set(folder: Path, name: str) -> Inputs:
    sales = pl.read_parquet(folder / f"{name}.parquet")
    return Inputs(sales, Weeks.infer(sales["sales_date"]), COVARIATES[name])


def held_out(inputs: Inputs, end: date | None = None) -> tuple[Features, list[int]]:
    """Features and eight origins, as `shelfcast backtest` has them for data that stops at `end`."""
    end = end or inputs.weeks.origin_after(inputs.sales["sales_date"].max())
    grid, features = inputs.features(
        end - timedelta(weeks=HORIZON), HORIZON, end - timedelta(weeks=11)
    )
    return features, rolling_origins(grid.week(end), HORIZON)


def unseen_shop(number: int, columns: tuple[str, ...], shops: int = 1) -> Simulation:
    """Pretraining used other seeds, and never this size of shop or length of history."""
    market = Market(shops, 5, 7, 5, 115, date(2025, 1, 6), is_daily=True, columns=columns)
    return simulate(
        replace(market, daily_units=(2, 60)), torch.Generator().manual_seed(1000 + number)
    )


def trained(
    name: str, features: Features, until: int, options: Options = DEFAULTS
) -> list[Forecaster]:
    """The models that publishing under that name needs."""
    models = [make_model(member, options) for member in members(name)]
    for model in models:
        if model.learns:
            model.fit(features, until, HORIZON)
    return models


def fitted(name: str, features: Features, origins: list[int]) -> Callable[[Features], Tensor]:
    """The model's mean forecast, [series, origin, lag], for these features or an altered copy."""
    models = trained(name, features, origins[0])
    return lambda given: Blend.starting(name).mean(run_models(models, given, origins, HORIZON))
