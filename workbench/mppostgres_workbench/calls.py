"""SQL calls as the text that is both run and shown, and places on the time axis."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.sql import Literal

Row = dict[str, Any]
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def literal(value: object) -> str:
    if isinstance(value, list):
        return f"ARRAY[{', '.join(map(literal, value))}]"
    return Literal(value).as_string().strip()


def typed(entry: str) -> int | str | None:
    """What a person typed, as an argument. The database judges all that is no whole number."""
    return int(entry) if re.fullmatch(r"\s*[+-]?\d{1,18}\s*", entry) else entry.strip() or None


def call(function: str, *arguments: object, **named: object) -> str:
    """Named arguments that are None keep their defaults."""
    given = [f"{name} => {literal(value)}" for name, value in named.items() if value is not None]
    return f"SELECT * FROM {function}({', '.join([*map(literal, arguments), *given])})"


@dataclass(frozen=True)
class Signal:
    """One channel of one sensor. Its axis counts milliseconds since 1970, or its integer key."""

    series: str
    channel: str | None
    sensor: str | None
    calendar: bool

    def call(self, function: str, *arguments: object, **named: object) -> str:
        return call(function, self.series, *arguments, **named, channel=self.channel, sensor=self.sensor)

    def moment(self, x: float) -> str | int:
        """A place on the axis, as an argument."""
        return str(EPOCH + x * MILLISECOND) if self.calendar else round(x)

    def after(self, x: float) -> str | int:
        """The `until` that includes x."""
        return self.moment(x + (0.001 if self.calendar else 1))

    def describe(self, x: float) -> str:
        moment = str(self.moment(x)).removesuffix("+00:00")
        return moment.rstrip("0") if "." in moment else moment


def start(row: Row, prefix: str = "") -> float:
    return _place(row[f"{prefix}starts_at"], row[f"{prefix}start_key"])


def end(row: Row, prefix: str = "") -> float:
    return _place(row[f"{prefix}ends_at"], row[f"{prefix}end_key"])


def _place(time: datetime | None, key: int) -> float:
    return float(key) if time is None else (time - EPOCH) / MILLISECOND


def place_sql(time_column: str, key_column: str) -> str:
    return f"coalesce(date_part('epoch', {time_column}) * 1000, {key_column})"
