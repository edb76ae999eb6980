"""`shelfcast backtest`: the benchmark protocol on one file, with no project."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from assets.export import check_suffix, write_table
from assets.features.inputs import calendar_of
from assets.ingest.reading.names import SALES
from assets.ingest.reading.reader import Reader
from assets.settings import Retailer
from model_lib import catalog
from model_lib.errors import UserError
from model_lib.evaluation.protocol import run_protocol
from model_lib.evaluation.scores import Scores
from model_lib.frames.inputs import Inputs
from model_lib.frames.lines import KEY
from model_lib.frames.weeks import Weeks
from model_lib.options import Options

DEFAULT_MODELS = (catalog.DEFAULT, *catalog.BLENDED, catalog.ZERO_SHOT, *catalog.BASELINES)


def backtest_file(
    retailer: Retailer, models: Sequence[str], options: Options, out: Path | None
) -> Scores:
    """`retailer` describes the one file."""
    [path] = retailer.sales
    models = [catalog.check_name(name) for name in dict.fromkeys(models or DEFAULT_MODELS)]
    if out:
        check_suffix(out)
    if not path.is_file():
        raise UserError(f"{path} is not a file")
    reader = Reader(SALES, retailer.sales_format, retailer.covariates, retailer.time_zone)
    parts = [reading.rows for reading in reader.read(path)]
    sales = (
        parts[0] if len(parts) == 1 else pl.concat(parts, how="diagonal").unique(KEY, keep="last")
    )
    if absent := [name for name in retailer.covariates if name not in sales]:
        raise UserError(f"{path.name} has no column {absent[0]!r}; correct --covariates")
    if sales.is_empty():
        raise UserError(f"{path.name} has no rows")

    calendar = calendar_of(retailer)
    inputs = Inputs(sales, Weeks.infer(sales["sales_date"]), retailer.covariates, calendar=calendar)
    try:
        backtest = run_protocol(inputs, models, options)
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from error
    if out:
        write_table(pl.concat(map(backtest.frame, models)), out)
    return Scores.of(backtest, models)
