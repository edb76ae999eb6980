import polars as pl
import pytest

from assets.setup.init import init_project, retailer_name
from model_lib.errors import UserError
from tests.shops import before, between, shop, week


def init(site, *files, **settings):
    return "\n".join(init_project(site.root, "shop", {"sales": list(files), **settings}))


def test_init_says_what_it_took_each_column_and_format_to_be(site):
    file = site.deliver(
        "Week Ending;SKU;Qty;Revenue\n05.01.2024;A;1,5;3\n12.01.2024;A;2;4\n19.01.2024;A;2;4\n",
        "a.csv",
    )
    said = init(site, file)
    for line in (
        "<- Qty",
        "not used: Revenue",
        "day first",
        "decimal mark is ','",
        "weeks start on Saturday, dated by their end",
    ):
        assert line in said
    retailer = site.project.retailer("shop")
    assert (retailer.frequency, retailer.week_start, retailer.dates_end_week) == (
        "weekly",
        "saturday",
        True,
    )
    assert not retailer.sales[0].is_absolute()


def test_a_file_too_short_to_show_its_date_order_is_read_like_the_others(site):
    sold = shop(4)
    for name, rows in (("a.csv", before(sold, 1)), ("b.csv", between(sold, 1, 4))):
        folder = site.deliver(
            rows.with_columns(pl.col("sales_date").dt.strftime("%d/%m/%Y")), name
        ).parent
    assert f"{week(0)} to {week(3, 6)}" in init(site, folder)
    assert site.project.retailer("shop").sales_format.date_order == "dmy"


def test_an_unreadable_file_leaves_settings_to_correct_and_init_keeps_the_corrections(site):
    file = site.deliver("2024-01-01,A,3\n2024-01-08,A,4\n", "a.csv")
    with pytest.raises(UserError, match=r"header = .*shelfcast\.toml"):
        init(site, file)
    settings = site.root / "shelfcast.toml"
    with settings.open("a") as text:
        text.write('# mine\nsales_format = { header = ["sales_date", "product_code", "volume"] }\n')
    assert "weekly" in init(site, file)
    assert "# mine" in settings.read_text()


def test_a_covariate_that_no_file_has_is_reported(site):
    with pytest.raises(UserError, match="no sales or plan file has a column 'snap'"):
        init(site, site.deliver(shop(1), "a.csv"), covariates=["snap"])


def test_a_retailers_name_is_safe_as_a_path(tmp_path):
    assert retailer_name("../Joe's Shop", []) == "Joe-s-Shop"
    assert retailer_name(None, [tmp_path / "m5_states.csv.gz"]) == "m5_states"
