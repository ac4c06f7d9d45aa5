"""Rows to arrays. Each column comes packed, with the fingerprint of the same scan."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mppostgres_kernel.arrays import Floats, Ints
from mppostgres_kernel.series import regularize

from .limits import check_size
from .mixed_sensors import check_one_sensor, repeats_often
from .packing import grouping_sql, packed_sql, unpack
from .request import Json, Request, Source
from .series import Series
from .server import local_settings, query

# A fleet is read in batches of so many times and values, which bounds the memory. Without an index each
# batch costs a scan, so batches grow from the least size to the greatest before they grow in number.
BATCH_VALUES = 2_000_000, 16_000_000
USUAL_SCANS = 16
MOST_CHECKS = 16  # of sensors that may be several; each can cost a scan too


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


def _values(source: Source, sensor: str) -> int:
    return source.survey[sensor]["rows"] * (1 + len(source.value_columns))


def _batches(source: Source, sensors: list[str]) -> Iterator[list[str]]:
    total = sum(_values(source, sensor) for sensor in sensors)
    limit = np.clip(total // USUAL_SCANS, *BATCH_VALUES)
    batch: list[str] = []
    size = 0
    for sensor in sensors:
        batch.append(sensor)
        size += _values(source, sensor)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _joint_fingerprint(parts: list[Json]) -> str:
    """A fingerprint ends in an array of sums over the rows, so those of parts add up."""
    grid, _, sums = parts[0]["fingerprint"].partition("{")
    if len(parts) == 1 or not sums:
        return parts[0]["fingerprint"]
    terms = (map(int, part["fingerprint"][len(grid) + 1 : -1].split(",")) for part in parts)
    return f"{grid}{{{','.join(str(sum(each)) for each in zip(*terms, strict=True))}}}"


def _unpack(source: Source, sensor: str, parts: list[Json]) -> Rows:
    times = unpack(parts, "tick", np.int64)
    values = np.empty((len(times), len(source.value_columns)))
    for channel in range(values.shape[1]):
        unpack(parts, f"v{channel + 1}", np.float64, values[:, channel])
    return Rows(source, sensor, _joint_fingerprint(parts), times, values)


def _read_batch(source: Source, sensors: list[str], search_path: str) -> list[Rows]:
    columns = ["tick", *(f"v{place}" for place in range(1, len(source.value_columns) + 1))]
    longest = max(_values(source, sensor) for sensor in sensors)
    sql = (
        f"SELECT {source.sensor_sql} AS id, {source.fingerprint_sql} AS fingerprint,"
        f" {packed_sql(**{name: name for name in columns})} FROM ({source.rows_sql} OFFSET 0) source"
        f" {grouping_sql(['sensor'] if source.id_type else [], longest, 'tick')}"
    )
    parts = defaultdict(list)
    # Grouping by a sort would take several times as long as by hashing.
    with local_settings(search_path=search_path, work_mem="1GB", jit="off"):
        for row in query(sql, ("pg_catalog.text[]", sensors)):
            parts[row["id"]].append(row)
    return [_unpack(source, *each) for each in parts.items()]


def read_rows(request: Request, source: Source, sensors: list[str]) -> Iterator[Rows]:
    check_size(source)
    checks = 0
    for batch in _batches(source, sensors):
        found = sorted(
            _read_batch(source, batch, request.search_path), key=lambda rows: rows.sensor, reverse=True
        )
        while found:
            if not checks or checks < MOST_CHECKS and repeats_often(found[-1].times):
                checks += 1
                check_one_sensor(source, found[-1].sensor, found[-1].times, request.search_path)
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
