import polars as pl

from tests.shops import before, between, shop


def test_sales_that_outrun_every_forecast_raise_a_drift_warning_and_a_bias_exception(site):
    growth = 1.6 ** ((pl.int_range(pl.len()) // 14) - 7).clip(0)
    sold = shop(12, products="AB", regions="N").select(
        "sales_date", "product_code", volume=(20 * growth).round()
    )
    site.add(before(sold, 8))
    assert not site.run().warnings
    for number in range(8, 12):
        site.deliver(between(sold, number, number + 1), f"week-{number}.csv")
        outcome = site.run()
    assert "against sales over the last 3 weeks" in outcome.warnings[0]
    assert "persistent bias" in site.query("FROM forecast_exceptions")["reason"]
    assert not site.run(9).warnings  # An earlier week is not blamed for what came after it.
