"""Reads what an earlier call stored for one sensor. Its owner can edit it, so none of it is trusted."""

from dataclasses import dataclass

import numpy as np
import orjson

from .packing import grouping_sql, packed_sql, unpack
from .request import Json, Source
from .server import query

# How a column is read: the SQL for it, and its type in numpy. NULL reads as 0 or NaN.
PACKING = {
    "int4": ("coalesce({}, 0)::int4", np.int32),
    "float8": ("coalesce({}, 'NaN')::float8", np.float64),
    "ticks": ("coalesce({ticks}, 0)", np.int64),
}


@dataclass(frozen=True)
class StoredPart:
    source: Source
    sensor: str
    table: str
    fingerprint: str
    row_count: int
    covers: Json
    state: Json

    @property
    def depths(self) -> Json:
        """How deep each list was asked for, to rank as deep again."""
        return dict(self.state.get("depths", {}))

    def columns(self, **types: str) -> dict[str, np.ndarray]:
        """The sensor's rows in the order of idx. Each argument names a column and gives its PACKING."""
        types = {"idx": "int4"} | types
        sql = query(
            "SELECT mppostgres.sensor_filter_sql('sensor', $1) AS filter,"
            " mppostgres.to_ticks_sql('ts', $2) AS ticks",
            ("text", self.source.id_type),
            ("text", self.source.time_type),
        )[0]
        packed = packed_sql(**{name: PACKING[kind][0].format(name, **sql) for name, kind in types.items()})
        grouping = grouping_sql([], self.row_count * len(types), "idx")
        select = f"SELECT {packed} FROM {self.table} WHERE {sql['filter']} {grouping}"
        parts = list(query(select, ("text[]", [self.sensor])))
        found = {name: unpack(parts, name, PACKING[kind][1]) for name, kind in types.items()}
        order = np.argsort(found["idx"], kind="stable")
        return {name: column.take(order) for name, column in found.items()}


def stored_part(table: int | None, source: Source, sensor: str) -> StoredPart | None:
    if table is None:
        return None
    # Only a caller's own parts are found by their key; a search of the readable ones visits every sensor.
    for row in query(
        "SELECT result_table::text AS table, fingerprint, row_count, covers, state FROM ("
        "TABLE mppostgres.own_part UNION ALL SELECT * FROM mppostgres.readable_part"
        " WHERE NOT pg_has_role(mppostgres.owner_of($1), 'USAGE')"
        ") part WHERE result_table = $1 AND sensor = $2 AND NOT summary ? 'problem'",
        ("regclass", table),
        ("text", sensor),
    ):
        return StoredPart(
            source, sensor, **row | {name: orjson.loads(row[name]) for name in ("covers", "state")}
        )
    return None
