from datetime import date

import pytest

from model_lib.frames.calendar import Calendar
from tests.shops import WEEKLY, features_of, shop, week


def marked(name, year=2025, **settings):
    return sorted(Calendar(**settings).marked_days(range(year, year + 1))[name])


@pytest.mark.parametrize(
    ("country", "year", "feast", "day"),
    [
        ("US", 2012, "easter", date(2012, 4, 8)),
        ("ZA", 2025, "easter", date(2025, 4, 20)),
        ("GR", 2024, "easter", date(2024, 5, 5)),
        ("NG", 2024, "eid", date(2024, 4, 10)),
    ],
)
def test_the_ten_days_before_a_moving_feast_are_marked(country, year, feast, day):
    days = marked(f"event_{feast}", year, country=country)
    assert (day - days[0]).days == 10
    assert day in days


def test_black_friday_follows_the_fourth_thursday_of_november():
    fridays = [marked("event_black_friday", year, country="ZA")[0] for year in (2023, 2024)]
    assert fridays == [date(2023, 11, 24), date(2024, 11, 29)]


def test_payday_31_is_the_last_day_of_any_month():
    assert date(2025, 2, 28) in marked("event_payday", paydays=[31])


def test_holidays_and_own_events_are_known_through_the_horizon():
    calendar = Calendar("US", events={"fair": [week(27, 1)]})
    _, features = features_of(shop(25, step=7), 25, weeks=WEEKLY, calendar=calendar)
    known = features.panel.covariates
    assert (7 * known["is_public_holiday"][0, 25:, 0]).tolist() == pytest.approx(
        [0, 1, 0, 0]
    )  # 4 July
    assert (7 * known["event_fair"][0, 25:, 0]).tolist() == pytest.approx([0, 0, 1, 0])
