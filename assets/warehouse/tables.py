"""The stored tables: where each lives, and its columns."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from polars import Boolean, Date, Float64, Int32, Int64, String

from model_lib.columns import KNOWN_COVARIATES

INSTANT = pl.Datetime("us", "UTC")
LOADS, PUBLISHED, SCENARIOS = "loads", "published", "scenarios"
SQL_TYPES: dict[object, str] = {
    Boolean(): "BOOLEAN",
    Date(): "DATE",
    Float64(): "DOUBLE",
    Int32(): "INTEGER",
    Int64(): "BIGINT",
    String(): "VARCHAR",
    pl.List(String): "VARCHAR[]",
    INSTANT: "TIMESTAMPTZ",
}


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    area: str
    """The folder under `data/` whose subfolders are this table's commits."""
    schema: pl.Schema
    is_open: bool = False
    """Whether its columns are the input file's: any of these, and the named covariates."""

    def write(self, folder: Path, rows: pl.DataFrame, part: str = "") -> None:
        if not self.is_open:
            rows = rows.select(self.schema.names()).cast(self.schema)
        rows.write_parquet(self.path(folder, part))

    def path(self, folder: Path, part: str = "") -> Path:
        return folder / ".".join(filter(None, (self.name, part, "parquet")))

    @property
    def pattern(self) -> str:
        """A load has a part for each of its files. A whole name is far quicker to find."""
        has_parts = self.area == LOADS and self is not DELIVERIES
        return f"{self.area}/*/{self.name}.{'*' if has_parts else ''}parquet"

    def empty(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.schema)


def _table(name: str, area: str, is_open: bool = False, /, **columns: pl.DataType | type) -> Table:
    key = {LOADS: "delivery_id", PUBLISHED: "publication_id", SCENARIOS: "scenario_id"}[area]
    return Table(name, area, pl.Schema({key: String, **columns}), is_open)


def _numbers(names: str) -> dict[str, type]:
    return dict.fromkeys(names.split(), Float64)


_SERIES = {"product_code": String, "region_code": String}
_COVARIATES = {**dict.fromkeys(KNOWN_COVARIATES, Float64), "category": String}
_WEEK = {"lag": Int32, "week_start": Date}
_FORECAST = {
    "forecast": Float64,
    "promo_status": String,
    **_numbers("baseline uplift q05 q10 q50 q90 q95 promo_share planned_promo_vol"),
    "basis": String,
}

DELIVERIES = _table(
    "deliveries",
    LOADS,
    retailer=String,
    kind=String,
    file=String,
    position=Int64,
    first_date=Date,
    last_date=Date,
    row_count=Int64,
    rejected_count=Int64,
    restated_volume=Float64,
    changed_from=Date,
    replaces=String,
    is_withdrawn=Boolean,
    sales_through=Date,
    column_names=pl.List(String),
    source=String,
    source_stamp=String,
    content_hash=String,
    settings_hash=String,
    load_id=String,
    load_number=Int64,
    visible_at=INSTANT,
)
SALES = _table("sales", LOADS, True, sales_date=Date, **_SERIES, volume=Float64, **_COVARIATES)
COVERAGE = _table("coverage", LOADS, sales_date=Date, region_code=String)
PLAN_LINES = _table(
    "plan_lines", LOADS, True, start_date=Date, end_date=Date, **_SERIES, **_COVARIATES
)
PRODUCT_LIST = _table(
    "product_list",
    LOADS,
    True,
    **dict.fromkeys(("product_code", "product_name", "category", "like_product", "sku"), String),
)
REJECTED_ROWS = _table("rejected_rows", LOADS, line=Int64, reason=String)

COMMIT = _table(
    "commit",
    PUBLISHED,
    retailer=String,
    origin=Date,
    revision=Int32,
    run_kind=String,
    model=String,
    horizon_weeks=Int32,
    step_days=Int32,
    trained_through=Date,
    plan_complete_through=Date,
    notes=pl.List(String),
    load_number=Int64,
    settings_hash=String,
    published_at=INSTANT,
    visible_at=INSTANT,
)
DAILY_FORECAST = _table("daily_forecast", PUBLISHED, sales_date=Date, **_SERIES, forecast=Float64)
REGION_FORECAST = _table(
    "region_forecast", PUBLISHED, **_WEEK, **_SERIES, **_FORECAST, naive=Float64
)
WEEKLY_FORECAST = _table("weekly_forecast", PUBLISHED, **_WEEK, product_code=String, **_FORECAST)
MODEL_FORECAST = _table(
    "model_forecast",
    PUBLISHED,
    model=String,
    **_WEEK,
    product_code=String,
    **_numbers("forecast blend_weight"),
)
METRICS = _table(
    "metrics",
    PUBLISHED,
    origin=Date,
    model=String,
    level=String,
    lag=Int32,
    segment=String,
    **_numbers("wmape bias mase crps wmae coverage_80 abs_error actual forecast error cells"),
    **_numbers("scaled_error scaled_cells quantile_loss weighted_error weight covered"),
    planned_promo_vol=Float64,
)
LEADERBOARD = _table(
    "leaderboard",
    PUBLISHED,
    model=String,
    **_numbers("wmape bias wmape_promo wmape_non_promo wmape_all_lags mase crps coverage_80"),
    **_numbers("training_seconds forecast_seconds"),
    fallback_series=Int64,
    failure=String,
)
MODEL_COMPARISON = _table(
    "model_comparison",
    PUBLISHED,
    model=String,
    segment=String,
    **_numbers("wmape wmape_low wmape_high bias bias_low bias_high"),
    is_tied_with_best=Boolean,
)
SERIES_QUANTILES = _table(
    "series_quantiles",
    PUBLISHED,
    model=String,
    **_SERIES,
    week_start=Date,
    **_numbers("actual forecast q05 q10 q20 q30 q40 q50 q60 q70 q80 q90 q95"),
)
SCORES = (METRICS, LEADERBOARD, MODEL_COMPARISON, SERIES_QUANTILES)
"""A backtest's tables, in the order of `model_lib.evaluation.scores.Scores`."""
PRODUCTS = _table(
    "products",
    PUBLISHED,
    **dict.fromkeys(("product_code", "product_name", "category", "sku"), String),
)
PRODUCT_HISTORY = _table(
    "product_history",
    PUBLISHED,
    product_code=String,
    week_start=Date,
    is_promo=Boolean,
    **_numbers("actual baseline taken_from_category"),
)
SUSPECTED_STOCKOUTS = _table(
    "suspected_stockouts",
    PUBLISHED,
    **_SERIES,
    first_date=Date,
    last_date=Date,
    is_ongoing=Boolean,
    lost_units=Float64,
)

SCENARIO_COMMIT = _table(
    "scenarios", SCENARIOS, retailer=String, scenario=String, origin=Date, visible_at=INSTANT
)
SCENARIO_FORECAST = _table(
    "scenario_forecast",
    SCENARIOS,
    **_WEEK,
    product_code=String,
    **_FORECAST,
    published_forecast=Float64,
)

TABLES = [table for table in list(globals().values()) if isinstance(table, Table)]


def read_commits(data: Path, table: Table, retailer: str | None = None) -> pl.DataFrame:
    """A commit table as it is on disk, whether or not its rows are visible to readers yet."""
    files = [str(path) for path in data.glob(table.pattern)]
    rows = pl.read_parquet(files, glob=False, hive_partitioning=False) if files else table.empty()
    return rows if retailer is None else rows.filter(retailer=retailer)
