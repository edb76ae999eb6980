"""The largest input that is read. Anything past a limit is refused before it is unpacked."""

from model_lib.errors import UserError

UNPACKED_BYTES = 2 * 1024**3
CELLS = 500_000_000
SHEET_CELLS = 60_000_000
COLUMNS = 20_000
LINE_BYTES = 1024**2
YEARS_OF_PLAN_AHEAD = 3
PLAN_LINE_DAYS = 800
PLAN_DAYS = 100_000_000
EARLIEST_YEAR = 1970
REJECTED_SHARE = 0.01


def enforce(name: str, found: int, limit: int, what: str) -> None:
    if found > limit:
        raise UserError(
            f"{name}: more than the limit of {limit:,} {what}; split it into smaller files"
        )
