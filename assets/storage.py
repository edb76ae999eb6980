"""Writing so that a crash at any point leaves the old state or the new one, and never a mix."""

import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

VISIBILITY_DELAY = timedelta(seconds=1)
"""Readers ignore a commit this long, so that a query sees it in every view or in none."""
ABANDONED_AFTER_SECONDS = 24 * 3600


@contextmanager
def staged(staging: Path, target: Path) -> Iterator[Path]:
    """A new folder that becomes `target`, whole, if the block ends well, and vanishes if not."""
    folder = staging / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder
        flush(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(target)
        _sync(target.parent)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def discard(staging: Path, folder: Path) -> None:
    """Remove a folder in one step, as far as anyone reading it can tell."""
    staging.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(staging / uuid.uuid4().hex), ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        _sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def sweep(staging: Path) -> None:
    """Remove what killed runs left behind."""
    for folder in staging.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def flush(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        _sync(path)


def fingerprint(*values: object) -> str:
    text = json.dumps(values, default=str, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"


def visible_from() -> datetime:
    """When a commit that is made now is to appear."""
    return datetime.now(UTC) + VISIBILITY_DELAY


def wait_until(moment: datetime) -> None:
    time.sleep(max(0, (moment - datetime.now(UTC)).total_seconds()))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
