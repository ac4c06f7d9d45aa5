"""Rows to arrays. Each column comes as one packed value, with the fingerprint of the same scan."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mppostgres_kernel.arrays import Floats, Ints
from mppostgres_kernel.series import regularize

from .limits import check_size
from .mixed_sensors import check_one_sensor
from .request import Json, Request, Source
from .series import Series
from .server import local_settings, query

BATCH_VALUES = 1_000_000  # a fleet is read this much at a time, so memory does not grow with its size


@dataclass
class Rows:
    """One sensor's rows, as they are in the source."""

    source: Source
    sensor: str
    fingerprint: str
    times: Ints
    values: Floats

    def release(self) -> None:
        """Frees the arrays, which the generators that handed these rows on would keep alive."""
        self.times, self.values = self.times[:0].copy(), self.values[:0].copy()


def _batches(source: Source, sensors: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for sensor in sensors:
        batch.append(sensor)
        size += source.survey[sensor]["rows"] * len(source.value_columns)
        if size >= BATCH_VALUES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _unpack(source: Source, row: Json) -> Rows:
    times = np.frombuffer(row.pop("ticks"), ">i8").astype(np.int64)
    values = np.empty((len(times), len(source.value_columns)))
    for channel in range(values.shape[1]):
        values[:, channel] = np.frombuffer(row.pop(f"v{channel + 1}"), ">f8")
    return Rows(source, row["id"], row["fingerprint"], times, values)


def _read_batch(source: Source, sensors: list[str], search_path: str) -> list[Rows]:
    channels = ", ".join(
        f"pg_catalog.string_agg(pg_catalog.float8send(v{place}), '') AS v{place}"
        for place in range(1, len(source.value_columns) + 1)
    )
    sql = (
        f"SELECT {source.sensor_sql} AS id, {source.fingerprint_sql} AS fingerprint,"
        f" pg_catalog.string_agg(pg_catalog.int8send(tick), '') AS ticks, {channels}"
        f" FROM ({source.rows_sql} OFFSET 0) source {source.group_sql}"
    )
    # Room to group a whole batch by hashing: a sort would take several times as long.
    with local_settings(search_path=search_path, work_mem="64MB"):
        return [_unpack(source, row) for row in query(sql, ("pg_catalog.text[]", sensors))]


def read_rows(request: Request, source: Source, sensors: list[str]) -> Iterator[Rows]:
    check_size(source)
    checked = False
    for batch in _batches(source, sensors):
        found = sorted(
            _read_batch(source, batch, request.search_path), key=lambda rows: rows.sensor, reverse=True
        )
        if found and not checked:
            checked = True
            check_one_sensor(source, found[-1].sensor, found[-1].times, request.search_path)
        while found:
            yield found.pop()


def to_series(rows: Rows) -> Series:
    """Puts the rows on their grid. Raises DataError if that leaves nothing to mine."""
    grid = rows.source.grid
    every = grid.get("every", {})
    bounded = "min_value" in grid or "max_value" in grid
    points = regularize(
        rows.times,
        rows.values,
        calendar=rows.source.calendar,
        every=every.get("ticks", every.get("count")),
        max_gap=grid["max_gap"].get("count", 0),
        max_gap_ticks=grid["max_gap"].get("ticks"),
        valid_range=(grid.get("min_value", -np.inf), grid.get("max_value", np.inf)) if bounded else None,
    )
    return Series(rows.source, rows.sensor, rows.fingerprint, points)


def read_other(request: Request) -> Series:
    """The second series of a join."""
    assert request.other is not None
    return to_series(next(read_rows(request, request.other, list(request.other.survey))))
