"""Refuses a series whose rows come from several sensors, naming the column that tells them apart."""

import numpy as np
import orjson

from mppostgres_kernel.arrays import Ints
from mppostgres_kernel.errors import InputError
from mppostgres_kernel.series import sensor_column
from mppostgres_kernel.series.ticks import NO_TIME

from .request import Source
from .server import local_settings, query

SAMPLE_ROWS = 2000


class MixedSensorsError(InputError):
    pass


def _sample_range(times: Ints) -> tuple[int, int]:
    """Around the middle of the repeated times, where sensors would meet; or of all, if none repeats."""
    ordered = np.sort(times)
    repeats = np.flatnonzero(ordered[1:] == ordered[:-1])
    middle = repeats[len(repeats) // 2] if len(repeats) else len(ordered) // 2
    reach = np.clip([middle - SAMPLE_ROWS // 2, middle + SAMPLE_ROWS // 2], 0, len(ordered) - 1)
    return int(ordered[reach[0]]), int(ordered[reach[1]])


def repeats_often(times: Ints) -> bool:
    if (times[1:] > times[:-1]).all():
        return False
    return bool(np.count_nonzero(np.diff(np.sort(times)) == 0) > len(times) / 10)


def check_one_sensor(source: Source, sensor: str, times: Ints, search_path: str) -> None:
    spec = orjson.dumps(source.spec | {"survey": None}).decode()
    sample = query("SELECT * FROM mppostgres.label_sample($1)", ("jsonb", spec))[0]
    if sample["query"] is None or not len(times := times[~np.isin(times, NO_TIME)]):
        return
    first, last = _sample_range(times)
    with local_settings(search_path=search_path):
        found = query(sample["query"], ("pg_catalog.text[]", [sensor]), ("bigint", first), ("bigint", last))
    rows = [(row["tick"], row["value"], row["codes"]) for row in found]
    if not rows:
        return
    ticks, values, codes = (np.array(column) for column in zip(*rows, strict=True))
    column = sensor_column(ticks, values, dict(zip(sample["labels"], codes.T, strict=True)))
    if column is None:
        return
    register = query(
        "SELECT mppostgres.register_hint($1, $2, $3, $4) AS hint",
        ("oid", source.relation),
        ("text", source.time_column),
        ("text[]", source.value_columns),
        ("text", column),
    )[0]["hint"]
    raise MixedSensorsError(
        f'series "{source.name}" seems to hold several sensors, told apart by column "{column}"',
        detail="Their readings share times or alternate, so merging them would mine a signal that none gave.",
        hint=register
        if source.id_column is None
        else f'Register a view with one column that joins "{source.id_column}" and "{column}", as id_column.',
    )
