"""A project folder: its settings, and where everything in it lives."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock

from assets.settings import SETTINGS_FILE, WEEKDAYS, Retailer, Settings
from assets.storage import replacing
from model_lib.errors import UserError
from model_lib.frames.weeks import Weeks
from model_lib.options import Options

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, root: Path) -> Project:
        project = cls(root.resolve(), Settings.load(root / SETTINGS_FILE))
        marker = project.data / "FORMAT"
        if not marker.exists():
            with replacing(marker) as draft:
                draft.write_text(f"{FORMAT_VERSION}\n")
        elif (stored := marker.read_text().strip()) != str(FORMAT_VERSION):
            raise UserError(
                f"{marker}: this data has format {stored}; upgrade Shelfcast to open it"
            )
        return project

    def retailer(self, name: str) -> Retailer:
        if name not in self.settings.retailers:
            known = ", ".join(self.settings.retailers) or "none"
            raise UserError(
                f"{self.root / SETTINGS_FILE} has no retailer {name!r}; it has: {known}"
            )
        return self.settings.retailers[name]

    def lock(self, name: str) -> BaseFileLock:
        """Held by one process at a time, and freed by the system if that process dies."""
        return FileLock(self.data / "locks" / f"{name}.lock")

    @property
    def options(self) -> Options:
        return self.settings.options(self.root)

    @cached_property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def staging(self) -> Path:
        return self.data / "staging"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse.duckdb"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"


def weeks_of(retailer: Retailer) -> Weeks:
    is_daily = retailer.frequency == "daily"
    return Weeks(WEEKDAYS.index(retailer.week_start), is_daily, retailer.dates_end_week)
