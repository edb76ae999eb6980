"""Where trained things are kept, and when they are made again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import polars as pl

from assets.project import Project
from assets.storage import discard, fingerprint, staged
from model_lib.errors import DamagedModelError
from model_lib.lag_llama.checkpoint import SHIPPED_WEIGHTS

FIRST_RETRAINING = date(2024, 1, 1)
POOLED = "all.retailers"
"""The pooled model's folder, under a name that no retailer can have."""
LEARNED_FROM = {"frequency", "week_start", "dates_end_week", "country", "paydays", "covariates"}


def retraining_week(project: Project, monday: date) -> date:
    """The last retraining Monday. Counted from a fixed day, it is the same in any order of runs."""
    weeks = (monday - FIRST_RETRAINING).days // 7
    return monday - timedelta(weeks=weeks % project.settings.training.retrain_weeks)


def pool_members(project: Project) -> list[str]:
    members = sorted(
        name for name, retailer in project.settings.retailers.items() if retailer.pooling
    )
    return members if len(members) > 1 else []


def models_folder(project: Project, name: str, monday: date) -> Path:
    """Named by the settings that shape the models, so that changing one retrains them."""
    settings, members = project.settings, pool_members(project)
    sources = members if name == POOLED or name in members else [name]
    retailers = {
        source: (
            project.retailer(source).model_dump(include=LEARNED_FROM),
            list(project.retailer(source).events),
        )
        for source in sources
    }
    key = fingerprint(
        retailers,
        settings.training.model_dump(exclude={"retrain_weeks"}),
        settings.models,
        settings.horizon_weeks,
        release(),
    )
    return project.data / "models" / name / f"{monday}-{key}"


def kept[T](
    project: Project, folder: Path, load: Callable[[Path], T], make: Callable[[Path], None]
) -> T:
    """Load from the folder, having made it first if it is missing or damaged."""
    with project.lock(f"models/{fingerprint(folder.relative_to(project.data))}"):
        if folder.exists():
            with suppress(DamagedModelError, OSError, ValueError, pl.exceptions.PolarsError):
                return load(folder)
            discard(project.staging, folder)
        with staged(project.staging, folder) as draft:
            make(draft)
        return load(folder)


@cache
def release() -> str:
    """Models are trained again after an upgrade, which may have changed what they read."""
    return version("shelfcast") + sha256(SHIPPED_WEIGHTS.read_bytes()).hexdigest()
