"""One partition's worth of work: a retailer, and the calendar week that holds its origin."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from assets.ingest.completeness import Verdict, check_last_week, newest_origin
from assets.ingest.deliveries import Deliveries
from assets.project import Project, weeks_of
from assets.settings import Retailer
from model_lib.catalog import MINIMUM_WEEKS
from model_lib.frames.weeks import Weeks


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def partition_week(weeks: Weeks, day: date) -> date:
    """The Monday of the partition whose origin is the retailer's week that holds the day."""
    return monday_of(weeks.origin_of(day) - weeks.dating)


@dataclass(frozen=True, eq=False)
class Week:
    project: Project
    name: str
    monday: date
    is_backfill: bool = False
    is_accepted: bool = False
    """Whether the engineer has overridden the checks that make a run wait."""
    load_number: int | None = None
    """The last load to be seen. By default, the last one there is when data is first asked for."""

    def __str__(self) -> str:
        return f"{self.name}, week of {self.origin - self.weeks.dating}"

    @property
    def retailer(self) -> Retailer:
        return self.project.retailer(self.name)

    @property
    def weeks(self) -> Weeks:
        return weeks_of(self.retailer)

    @property
    def origin(self) -> date:
        return self.monday + timedelta(self.weeks.first_weekday) + self.weeks.dating

    @cached_property
    def held(self) -> Deliveries:
        return Deliveries.of(self.project, self.name, self.load_number)

    @cached_property
    def is_past(self) -> bool:
        """Whether the sales of the origin's own week are already in."""
        newest = newest_origin(self.held, self.retailer)
        return newest is not None and self.origin < newest

    @property
    def history_weeks(self) -> int:
        return max(0, (self.origin - self.held.span[0]).days) // 7 if self.held.span else 0

    @property
    def skip_reason(self) -> str | None:
        """Why a backfill passes over this week: it lies outside the retailer's data."""
        span = self.held.span
        if not self.is_backfill:
            return None
        if span is None or self.origin - timedelta(weeks=1) > span[1]:
            return f"the data ends on {span[1]}, before this week" if span else "there are no sales"
        return self._too_little_history

    @cached_property
    def verdict(self) -> Verdict:
        if self.skip_reason:
            return Verdict(warnings=[self.skip_reason])
        if self._too_little_history:
            return Verdict(self._too_little_history)
        verdict = check_last_week(self.held, self.retailer, self.origin)
        if verdict.problem is None:
            return verdict
        if self.is_accepted:
            return Verdict(warnings=[*dict.fromkeys([*verdict.warnings, verdict.problem])])
        advice = "deliver it in full, or run with --accept to forecast from what there is"
        return Verdict(f"waiting: {verdict.problem}; {advice}", verdict.warnings)

    def at(self, monday: date) -> Week:
        """Another week of the same retailer, on the same deliveries."""
        if monday != self.monday and monday not in self._others:
            self._others[monday] = replace(self, monday=monday, load_number=self.held.load_number)
        return self._others.get(monday, self)

    @cached_property
    def failures(self) -> dict[str, str]:
        """Why each optional model has been left out of this run."""
        return {}

    @cached_property
    def _others(self) -> dict[date, Week]:
        return {}

    @property
    def _too_little_history(self) -> str | None:
        if self.history_weeks >= MINIMUM_WEEKS:
            return None
        span = self.held.span
        held = f"sales run from {span[0]} to {span[1]}" if span else "there are no sales"
        needed = f"a forecast needs {MINIMUM_WEEKS} weeks before {self.origin}"
        return f"too little history: {held}, and {needed}"
