"""Features as Parquet: a cache that is rebuilt when it is missing or its inputs have changed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor

from assets.features.inputs import blocks_of, inputs_for
from assets.storage import discard, fingerprint, staged
from assets.week import Week
from model_lib.columns import SERIES
from model_lib.features import Features
from model_lib.features.build import SALES_LEVELS, Planned
from model_lib.features.drivers import driver_names
from model_lib.features.scaling import Factors
from model_lib.frames.grid import Grid
from model_lib.frames.to_panel import make_panel

KEPT_WEEKS = 4
SALES_COLUMNS = [f"{level}_sales" for level in SALES_LEVELS]
SCALE_COLUMNS = ["level", "spread", "median"]


def features_folder(week: Week) -> Path:
    inputs = (
        week.held.history["delivery_id"].sort().to_list(),
        week.retailer,
        week.project.settings.horizon_weeks,
        blocks_of(week),
    )
    key = fingerprint(*inputs, version("shelfcast"))
    return week.project.data / "features" / week.name / f"{week.origin}-{key}"


def every_block(week: Week) -> Iterator[tuple[Grid, Features]]:
    """One at a time, so that a retailer's size does not set the memory that it takes."""
    return (_block(week, number) for number in range(len(blocks_of(week))))


def first_block(week: Week) -> tuple[Grid, Features]:
    """What models are trained and backtested on: all of most retailers, a sample of a large one."""
    return _block(week, 0)


def store_features(week: Week) -> Path:
    folder = features_folder(week)
    with week.project.lock(f"features-{week.name}"):
        if not folder.exists():
            with staged(week.project.staging, folder) as draft:
                for number, block in enumerate(every_block(week)):
                    _write(draft / str(number), *block)
        by_age = sorted(folder.parent.iterdir(), key=lambda path: path.stat().st_mtime)
        for old in by_age[:-KEPT_WEEKS]:
            discard(week.project.staging, old)
    return folder


@lru_cache(maxsize=1)
def _block(week: Week, number: int) -> tuple[Grid, Features]:
    with suppress(OSError, ValueError, pl.exceptions.PolarsError):
        return _read(features_folder(week) / str(number), week)
    return inputs_for(week, number).features(week.origin, week.project.settings.horizon_weeks)


def _write(folder: Path, grid: Grid, features: Features) -> None:
    folder.mkdir()
    panel = features.panel
    weekly = {
        **dict(zip(SALES_COLUMNS, features.sales.unbind(-1), strict=True)),
        **dict(zip(SCALE_COLUMNS, features.scale.unbind(-1), strict=True)),
        "recorded_sales": features.recorded,
        **dict(zip(_driver_columns(features.factors), features.drivers.unbind(-1), strict=True)),
    }
    codes = grid.series.select(
        pl.col(name).cast(pl.Enum(grid.series[name].unique().sort())) for name in SERIES
    )
    for name, dates, columns in (
        ("days", grid.dates, {"volume": panel.volume, **panel.covariates}),
        ("weeks", grid.dates.gather_every(grid.shape[2]), weekly),
    ):
        series, step = np.indices((codes.height, len(dates)), np.uint32).reshape(2, -1)
        values = {name: pl.Series(tensor.flatten().numpy()) for name, tensor in columns.items()}
        codes[series].with_columns(sales_date=dates[step]).hstack(
            pl.DataFrame(values)
        ).write_parquet(folder / f"{name}.parquet", statistics=False)
    grid.series.write_parquet(folder / "series.parquet")
    factors = [[name, asdict(factors)] for name, factors in features.factors.items()]
    about = {
        "first_origin": str(grid.first_origin),
        "week_count": grid.week_count,
        "factors": factors,
    }
    (folder / "scaling.json").write_text(json.dumps(about, indent=1))


def _read(folder: Path, week: Week) -> tuple[Grid, Features]:
    about = json.loads((folder / "scaling.json").read_text())
    factors = {name: Factors(**values) for name, values in about["factors"]}
    series, days, weeks = (
        pl.scan_parquet(folder / f"{name}.parquet", glob=False, hive_partitioning=False)
        for name in ("series", "days", "weeks")
    )
    grid = Grid(
        series.collect(), week.weeks, date.fromisoformat(about["first_origin"]), about["week_count"]
    )

    def weekly(columns: list[str]) -> Tensor:
        values = weeks.select(columns).collect().to_numpy(order="c", writable=True)
        return torch.from_numpy(values).view(*grid.shape[:2], -1)

    daily = {
        column.name: torch.from_numpy(column.to_numpy(writable=True)).view(grid.shape)
        for column in days.drop("sales_date", *SERIES).collect()
    }
    drivers = weekly(_driver_columns(factors))
    return grid, Features(
        panel=make_panel(grid, daily.pop("volume"), daily),
        sales=weekly(SALES_COLUMNS),
        scale=weekly(SCALE_COLUMNS),
        drivers=drivers,
        plan=Planned(daily, drivers),
        recorded=weekly(["recorded_sales"])[..., 0],
        factors=factors,
    )


def _driver_columns(factors: dict[str, Factors]) -> list[str]:
    return [f"scaled_{name}" for name in driver_names(factors)]
