"""The administrator's settings, and refusing a job that is past them."""

from dataclasses import dataclass

from mppostgres_kernel.errors import LimitError

from .request import Source
from .server import query

BYTES_PER_ROW = 200
BYTES_PER_EXTRA_CHANNEL = 60
MOST_ROWS = 1_000_000_000  # positions are integers, and bridging adds points
RAISE_IT = "An administrator can raise the limit: UPDATE mppostgres.settings SET {} = ..."
SMALLER = "Mine a range with since => and until =>, or a view that downsamples."


@dataclass(frozen=True)
class Settings:
    threads: int | None
    max_memory_mb: int
    max_pairs: float
    scheduler: str | None


def settings() -> Settings:
    return Settings(**query("SELECT * FROM mppostgres.settings")[0])


def check_memory(needed_bytes: float, what: str, remedy: str = SMALLER) -> None:
    limit, needed = settings().max_memory_mb, needed_bytes / 2**20
    if needed > limit:
        raise LimitError(
            f"{what} would need about {needed:,.0f} MB, and the limit is {limit:,} MB",
            detail=RAISE_IT.format("max_memory_mb"),
            hint=remedy,
        )


def check_pairs(
    pairs: float, remedy: str = "Downsample with every =>, or mine a range with since =>."
) -> None:
    limit = settings().max_pairs
    if pairs > limit:
        raise LimitError(
            f"this call would compare about {pairs:.1e} pairs of windows, and the limit is {limit:.1e}",
            detail=RAISE_IT.format("max_pairs"),
            hint=remedy,
        )


def check_size(source: Source) -> None:
    """Sensors are mined one at a time, so the longest decides."""
    rows = max((max(seen["rows"], seen["points"]) for seen in source.survey.values()), default=0)
    per_row = BYTES_PER_ROW + BYTES_PER_EXTRA_CHANNEL * (len(source.value_columns) - 1)
    check_memory(rows * per_row, f'the {rows:,} rows or points of series "{source.name}"')
    if rows > MOST_ROWS:
        raise LimitError(f'series "{source.name}" has {rows:,} rows; the most is {MOST_ROWS:,}', hint=SMALLER)
