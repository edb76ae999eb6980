"""A simulated panel as the rows that its retailer would export."""

from datetime import timedelta

import numpy as np
import polars as pl

from model_lib.frames.grid import as_column
from model_lib.panel import Panel


def panel_rows(panel: Panel) -> pl.DataFrame:
    """One row per series and date, with codes made from its numbers. Unobserved volume is null."""
    series, step = np.indices(panel.volume.flatten(1).shape).reshape(2, -1)
    days = timedelta(1 if panel.is_daily else 7)
    dates = pl.Series([panel.first_day + n * days for n in range(step.max() + 1)])
    codes = pl.DataFrame(
        {
            "product_code": [f"{number + 1:04}" for number in panel.product.tolist()],
            "region_code": [f"R{number + 1}" for number in panel.region.tolist()],
            "category": [str(number) for number in panel.category.tolist()],
        }
    )
    columns = {"volume": panel.volume, **panel.covariates}
    rows = codes[series].insert_column(0, dates[step].alias("sales_date"))
    return rows.with_columns(**{name: as_column(values) for name, values in columns.items()})
