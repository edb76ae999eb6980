import os

import polars as pl
import pytest

from assets.ingest.load import load_new_files, withdraw
from assets.ingest.reading.names import SALES
from model_lib.errors import UserError
from tests.shops import before, between, shop, week

SOLD = shop(3)
TOTAL = SOLD["volume"].sum()


def load(site, **options):
    return load_new_files(site.project, "shop", SALES, **options)


def total(site):
    return site.value("SELECT sum(volume) FROM sales")


def scaled(rows, factor):
    return rows.with_columns(pl.col("volume") * factor)


@pytest.fixture
def loaded(site):
    load(site.add(SOLD))
    return site


def test_an_export_delivered_twice_is_counted_once(loaded):
    loaded.deliver(SOLD, "history (1).csv")
    assert load(loaded).is_empty()
    loaded.deliver(SOLD.reverse(), "reordered.csv")
    assert load(loaded).select("restated_volume", "changed_from").rows() == [(0, None)]
    assert total(loaded) == TOTAL


def test_an_overlapping_export_replaces_its_dates_and_regions_and_reports_what_it_restated(loaded):
    north = between(SOLD, 2, 3).filter(region_code="N")
    loaded.deliver(scaled(north, 2).slice(1), "correction.csv")
    dropped, rest = north["volume"][0], north["volume"][1:].sum()
    assert load(loaded).select("restated_volume", "changed_from").rows() == [
        (dropped + rest, week(2))
    ]
    assert total(loaded) == TOTAL - dropped + rest


def test_by_a_setting_a_delivery_replaces_only_its_own_rows(site):
    load(site.add(SOLD, sales_format={"replace": "rows"}))
    site.deliver(scaled(SOLD.filter(product_code="A"), 2), "only-a.csv")
    load(site)
    assert total(site) == TOTAL + SOLD.filter(product_code="A")["volume"].sum()
    assert site.value("SELECT count(*) FROM sales") == SOLD.height


def test_a_file_of_some_products_does_not_silently_wipe_out_the_rest(loaded):
    loaded.deliver(SOLD.filter(product_code="A"), "only-a.csv")
    with pytest.raises(
        UserError, match=r'only-a.csv would replace dates of history.csv.*replace = "rows"'
    ):
        load(loaded)
    assert total(loaded) == TOTAL
    load(loaded, is_accepted=True)
    assert total(loaded) == SOLD.filter(product_code="A")["volume"].sum()


@pytest.mark.parametrize("times", [(1000, 2000), (2000, 1000)])
def test_files_that_arrive_together_are_ordered_by_name_and_not_by_time(loaded, times):
    for name, factor, time in zip(("export-9.csv", "export-10.csv"), (2, 3), times, strict=True):
        os.utime(loaded.deliver(scaled(SOLD, factor), name), (time, time))
    load(loaded)
    assert total(loaded) == 3 * TOTAL


def test_history_survives_a_rolling_export_and_the_removal_of_old_ones(site):
    load(site.add(before(SOLD, 1)))
    site.deliver(between(SOLD, 1, 2), "history.csv")
    load(site)
    site.deliver(between(SOLD, 2, 3), "new.csv").with_name("history.csv").unlink()
    load(site)
    assert total(site) == TOTAL


def test_a_file_changed_back_to_an_earlier_version_counts_again(loaded):
    for factor in (2, 1):
        loaded.deliver(scaled(SOLD, factor), "history.csv")
        load(loaded)
        assert total(loaded) == factor * TOTAL
    assert load(loaded).is_empty()


def test_one_bad_file_loads_nothing_and_loses_nothing(loaded):
    loaded.deliver(scaled(SOLD, 2), "good.csv")
    bad = loaded.deliver("sales_date,product_code,volume\n2024-01-22,A,lots\n", "bad.csv")
    with pytest.raises(UserError, match=r"bad\.csv, line 2"):
        load(loaded)
    assert total(loaded) == TOTAL
    bad.unlink()
    load(loaded)
    assert total(loaded) == 2 * TOTAL


def test_rejected_rows_are_listed_with_file_line_and_reason(site):
    site.add(SOLD).deliver(SOLD.write_csv() + "2024-01-03,A,N,oops,2.0,0\n", "history.csv")
    load(site)
    assert site.query("SELECT file, line, reason FROM rejected_rows").rows() == [
        ("history.csv", SOLD.height + 2, "volume 'oops' is not a number")
    ]


def test_correcting_a_setting_reads_files_again_and_leaves_no_misread_rows(site):
    site.add(SOLD, sales_format={"date_order": "mdy"})
    site.deliver("date,sku,qty\n01/02/2024,A,5\n", "history.csv")
    load(site)
    settings = site.root / "shelfcast.toml"
    settings.write_text(settings.read_text().replace("mdy", "dmy"))
    load(site)
    assert site.query("SELECT sales_date FROM sales").rows() == [(week(4, 3),)]


def test_a_withdrawn_file_gives_back_what_it_replaced(loaded):
    wrong = loaded.deliver(scaled(SOLD, 100), "wrong.csv")
    load(loaded)
    wrong.unlink()
    assert withdraw(loaded.project, "shop", "wrong.csv") == SOLD.height
    assert total(loaded) == TOTAL


def test_a_plan_in_the_sales_folder_is_not_read_as_sales(site):
    plan = site.deliver("sales_date,product_code\n2024-01-22,A\n", "plan.csv")
    assert load(site.add(SOLD, plan=[plan]))["file"].to_list() == ["history.csv"]


def test_weekly_rows_for_a_daily_retailer_are_refused(loaded):
    loaded.deliver(shop(6, step=7), "weekly.csv")
    with pytest.raises(UserError, match='set frequency = "weekly"'):
        load(loaded)
