from datetime import date, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from model_lib.frames.weeks import Weeks


def test_a_week_dated_by_its_end_has_its_last_day_as_origin():
    fridays = Weeks(5, is_daily=False, dates_end_week=True)
    assert (
        fridays.origin_of(date(2025, 3, 1))
        == fridays.origin_of(date(2025, 3, 7))
        == date(2025, 3, 7)
    )
    assert fridays.origin_after(date(2025, 3, 7)) == date(2025, 3, 14)


@given(
    st.dates(date(1990, 1, 1), date(2040, 1, 1)),
    st.builds(Weeks, st.integers(0, 6), st.booleans(), st.booleans()),
)
def test_every_day_is_in_the_week_of_its_origin(day, weeks):
    origin = weeks.origin_of(day)
    start = origin - weeks.dating
    assert start.weekday() == weeks.first_weekday
    assert start <= day < start + timedelta(7)
    assert pl.select(weeks.origins_of(pl.lit(day))).item() == origin
