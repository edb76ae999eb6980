"""Walmart around Easter 2012, 16 days earlier than in 2011, with and without a country."""

from dataclasses import replace
from datetime import date

from benchmarks.common import HORIZON, arguments, fitted, held_out, public_set
from model_lib.evaluation.outcomes import Outcomes
from model_lib.frames.calendar import Calendar
from model_lib.frames.weeks import Weeks

END = date(2012, 5, 11)
"""At lag 3 this scores the eight weeks that end from 16 March to 4 May."""
EASTER_WEEK = 3


def main() -> None:
    given = arguments(__doc__)
    walmart = replace(
        public_set(given.data, "walmart"), weeks=Weeks(5, is_daily=False, dates_end_week=True)
    )
    for country in (None, "US"):
        features, origins = held_out(replace(walmart, calendar=Calendar(country)), END)
        outcomes = Outcomes.of(features, origins, HORIZON)
        forecast = outcomes.total(fitted(given.model, features, origins)(features))[..., -1]
        actual = outcomes.total(outcomes.actual)[..., -1]
        error = (forecast - actual).abs()
        every = error.sum() / actual.sum()
        week = error[:, EASTER_WEEK].sum() / actual[:, EASTER_WEEK].sum()
        print(f"country {country}: WMAPE {every:.2%}; {week:.2%} in the week before Easter")


if __name__ == "__main__":
    main()
