"""Series forecast a second, for 28 days of daily sales, from a frame in to a frame out."""

import argparse
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from benchmarks.common import HORIZON, public_set, trained
from benchmarks.timing import seconds
from model_lib import catalog
from model_lib.blend import Blend
from model_lib.forecaster import Forecaster
from model_lib.frames.inputs import Inputs
from model_lib.options import Options
from model_lib.running.shelf import run_models

MODELS = (
    catalog.FINE_TUNED,
    catalog.DEFAULT,
    "chronos-2",
    "tft",
    "deepar",
    "lag-llama-retail-paper",
)
OPTIONS = Options(fine_tune_steps=1, baseline_steps=1, paper_decoder="greedy")
"""A network is as fast after one step as after a thousand. Trees are grown in full."""


def forecast(inputs: Inputs, name: str, models: list[Forecaster]) -> pl.DataFrame:
    grid, features = inputs.features(last_origin(inputs), HORIZON)
    origins = [grid.week_count - HORIZON]
    mean = Blend.starting(name).mean(run_models(models, features, origins, HORIZON))
    return grid.to_frame(origins, forecast=mean)


def last_origin(inputs: Inputs) -> date:
    return inputs.weeks.origin_after(inputs.sales["sales_date"].max()) - timedelta(weeks=HORIZON)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--set", default="m5_states")
    given = parser.parse_args()
    inputs = public_set(given.data, given.set)
    grid, features = inputs.features(last_origin(inputs), HORIZON)
    for name in given.models:
        models = trained(name, features, grid.week_count - HORIZON, OPTIONS)
        taken = seconds(forecast, inputs, name, models)
        print(f"{name}: {grid.series.height / taken:,.0f} series a second", flush=True)


if __name__ == "__main__":
    main()
