"""A call, as SQL has checked and described it."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import orjson

Json = dict[str, Any]
Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Source:
    """How to read a series. The queries come from mppostgres.with_queries."""

    relation: int
    name: str
    time_column: str
    time_type: str
    id_column: str | None
    id_type: str | None
    value_columns: list[str]
    grid: Json
    survey: dict[str, Json]
    sensors: list[str] | None
    rows_sql: str
    sensor_sql: str
    fingerprint_sql: str
    spec: Json = field(repr=False)

    @property
    def calendar(self) -> bool:
        return self.time_type in ("timestamptz", "timestamp", "date")


@dataclass(frozen=True)
class Request:
    kind: str
    source: Source
    search_path: str
    options: Json  # all that shapes the result, besides the series and m
    wanted: Json  # how much of the result is needed, such as {"discords": 3}
    m: int = 0  # 0 where the kind needs no window and none was given
    other: Source | None = None
    only: list[str] | None = None  # the sensors to mine, if not all that were surveyed
    row_columns: list[str] | None = None  # None if the rows are not needed
    previous: int | None = None  # the table with this kind's last result
    profile: int | None = None  # the table with the series' matrix profile
    storing: bool = False
    span: Json | None = None  # m as it was given, while it is being turned into a count
    refresh: int | None = None
    version: str = ""

    @property
    def sensors(self) -> list[str]:
        mined = self.source.survey.keys() if self.only is None else set(self.only)
        return [sensor for sensor in self.source.survey if sensor in mined]

    @property
    def normalize(self) -> bool:
        return bool(self.options.get("normalize", True))


def _build(shape: type[Shape], given: Json) -> Shape:
    names = {each.name for each in fields(shape)}  # type: ignore[arg-type]
    return shape(**{name: value for name, value in given.items() if name in names})


def parse(text: str) -> Request:
    given = {name: value for name, value in orjson.loads(text).items() if value is not None}
    for side in {"source", "other"} & given.keys():
        given[side] = _build(Source, given[side] | {"spec": given[side]})
    return _build(Request, given)
