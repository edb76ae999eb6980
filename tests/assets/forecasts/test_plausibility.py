import polars as pl
import pytest

from assets.forecasts.plausibility import implausibility
from tests.shops import week

HISTORY = pl.DataFrame(
    {"week_start": [week(n) for n in range(4)], "actual": [100.0, 300, 100, 120]}
)


@pytest.mark.parametrize(
    ("forecast", "cause"),
    [
        (110.0, None),
        (900.0, None),
        (2000.0, "the year's best"),
        (2.0, "no week"),
        (float("nan"), "finite"),
        (-1.0, "finite"),
    ],
)
def test_only_a_forecast_wildly_out_of_line_is_stopped(forecast, cause):
    weekly = pl.DataFrame(
        {"week_start": week(4), "forecast": forecast, "q05": 0.0, "q95": 9.0, "basis": "history"}
    )
    found = implausibility(weekly, HISTORY)
    assert found is None if cause is None else cause in found
