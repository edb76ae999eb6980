"""Which files in a retailer's folders are new or changed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assets.ingest.deliveries import Deliveries
from assets.ingest.reading.containers import list_files
from assets.ingest.reading.names import PLAN, PRODUCTS, SALES, Kind
from assets.ingest.reading.reader import Reader
from assets.project import Project, weeks_of
from assets.settings import Retailer
from assets.storage import fingerprint
from assets.warehouse.tables import LOADS, PUBLISHED, SCENARIOS

KINDS = (SALES, PLAN, PRODUCTS)
OWN_AREAS = (LOADS, PUBLISHED, SCENARIOS, "staging", "models", "features")


@dataclass(frozen=True)
class Arrival:
    path: Path
    source: str
    """The path, relative to the project where it is inside it."""
    stamp: str
    content_hash: str


def reader_for(retailer: Retailer, kind: Kind) -> Reader:
    named = () if kind is PRODUCTS else retailer.covariates
    return Reader(
        kind, getattr(retailer, kind.setting), named, retailer.time_zone, weeks_of(retailer)
    )


def source_paths(root: Path, retailer: Retailer, kind: Kind) -> list[Path]:
    paths: dict[str, Sequence[Path | None]] = {
        "sales": retailer.sales,
        "plan": retailer.plan,
        "products": [retailer.products],
    }
    return [root / path.expanduser() for path in paths[kind.name] if path]


def source_files(root: Path, retailer: Retailer, kind: Kind) -> list[Path]:
    """A folder may also hold another kind's files, or the project itself. Those are left out."""
    own = source_paths(root, retailer, kind)
    others = [
        path for other in KINDS if other is not kind for path in source_paths(root, retailer, other)
    ]
    others += [root / "dagster", *(root / "data" / area for area in OWN_AREAS)]

    def depth(file: Path, places: list[Path]) -> int:
        return max((len(place.parts) for place in places if file.is_relative_to(place)), default=0)

    return [file for file in list_files(own) if depth(file, own) >= depth(file, others)]


def stamp_of(path: Path) -> str:
    """Only spares hashing a file that has not been touched. It never decides an order."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def find_arrivals(project: Project, name: str, kind: Kind, held: Deliveries) -> list[Arrival]:
    """Files not yet read under today's settings. A copy of one that was is no arrival."""
    retailer = project.retailer(name)
    known = held.standing(kind.name).filter(settings_hash=fingerprint(reader_for(retailer, kind)))
    arrivals: dict[str, Arrival] = {}
    for path in source_files(project.root, retailer, kind):
        source = str(path.relative_to(project.root) if path.is_relative_to(project.root) else path)
        versions, stamp = known.filter(source=source), stamp_of(path)
        if versions.height and versions["source_stamp"][-1] == stamp:
            continue
        with path.open("rb") as file:
            content_hash = hashlib.file_digest(file, "sha256").hexdigest()
        is_reverted = (
            content_hash in versions["content_hash"]
            and versions["content_hash"][-1] != content_hash
        )
        if is_reverted or content_hash not in known["content_hash"]:
            arrivals.setdefault(content_hash, Arrival(path, source, stamp, content_hash))
    return list(arrivals.values())
