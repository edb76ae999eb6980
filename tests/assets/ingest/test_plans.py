import polars as pl
import pytest

from assets.features.inputs import plan_for
from assets.ingest.load import load_new_files, load_quietly
from assets.ingest.reading.names import PLAN
from assets.week import Week
from model_lib.errors import UserError
from tests.shops import before, between, plan_text, shop, week

SOLD = shop(8)


@pytest.fixture
def planned(site):
    site.add(before(SOLD, 5)).plan(plan_text((4, "A", 1), (5, "A", 1), (6, "B", 1), (7, "C", 1)))
    load_quietly(site.project, "shop")
    return site


def promoted(site, origin=5):
    load_quietly(site.project, "shop")
    rows = plan_for(Week(site.project, "shop", week(origin))).rows
    number = (pl.col("sales_date") - week(0)).dt.total_days() // 7
    return sorted(rows.select(number, "product_code").unique().rows())


def test_a_newer_plan_replaces_the_dates_that_it_covers_and_no_others(planned):
    planned.plan(plan_text((6, "C", 1)), "update.csv")
    assert promoted(planned) == [(4, "A"), (5, "A"), (6, "C"), (7, "C")]


@pytest.mark.parametrize("kept", [[(5, "A"), (6, "B")], [(6, "B"), (7, "C")], []])
def test_deleting_a_plans_first_last_or_every_line_cancels_it_and_keeps_the_past(planned, kept):
    planned.plan(plan_text(*((*line, 1) for line in kept)))
    assert promoted(planned) == [(4, "A"), *kept]


def test_a_backfill_sees_the_plan_that_was_known_at_its_origin(planned):
    planned.deliver(between(SOLD, 5, 6), "week-5.csv")
    planned.plan(plan_text((6, "007", 1), (7, "007", 1)))
    assert promoted(planned, 6) == [(4, "A"), (5, "A"), (6, "007"), (7, "007")]
    assert promoted(planned, 5) == [(4, "A"), (5, "A"), (6, "B"), (7, "C")]


def test_a_plan_is_complete_through_the_last_week_in_which_a_line_starts(site):
    site.add(before(SOLD, 5)).plan(f"start_date,end_date,sku\n{week(6, 2)},{week(20)},A\n")
    load_quietly(site.project, "shop")
    assert plan_for(Week(site.project, "shop", week(5))).complete_through == week(6, 6)


@pytest.mark.parametrize("replace", ["dates", "rows"])
def test_a_plan_split_over_files_is_never_silently_halved(site, replace):
    site.add(before(SOLD, 5), plan_format={"replace": replace})
    site.plan(plan_text((5, "A", 1)), "tea.csv")
    site.plan(plan_text((5, "B", 1)), "rice.csv")
    if replace == "rows":
        assert promoted(site) == [(5, "A"), (5, "B")]
    else:
        with pytest.raises(UserError, match='replace = "rows" under plan_format'):
            load_new_files(site.project, "shop", PLAN)
