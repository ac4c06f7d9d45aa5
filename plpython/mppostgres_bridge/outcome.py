"""What a kind gives for one sensor, and its way back to SQL."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson

from mppostgres_kernel.arrays import Ints

from .request import Json, Request

Column = np.ndarray | Sequence[Any]
BATCH_ROWS = 32_768
NULL_MARK = np.iinfo(np.int64).min


@dataclass
class Outcome:
    # Batches of rows, each a column by its name in the row type. Times are ticks; NaN and masked are NULL.
    rows: Iterable[Mapping[str, Column]] = ()
    # Lists of small results by name. Each item has the fields of a SQL type.
    findings: dict[str, list[Json]] = field(default_factory=dict)
    # For the NOTICE: what was done and how often, and other things to say.
    counts: dict[str, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    # How much of each list was computed, where a request can want more.
    covers: Json = field(default_factory=dict)
    # Kept for the next refresh.
    state: Json = field(default_factory=dict)
    # How many stored rows stay, and then the idx and ts of the others. By default `rows` replaces them all.
    kept_rows: int = 0
    discard: Sequence[Ints] = ()


def to_json(value: object) -> str:
    """NaN and infinity become null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY, default=np.ndarray.tolist).decode()


def _element(value: Any) -> str:
    if value is None:
        return "null"
    text = array_literal(value) if isinstance(value, list | tuple | np.ndarray) else str(value)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def array_literal(column: Column) -> str:
    """JSON spells numbers, booleans and null as PostgreSQL's arrays do, and is far faster than a list."""
    if not isinstance(column, np.ndarray) or column.ndim > 1 or column.dtype.kind not in "biuf":
        return "{" + ",".join(map(_element, column)) + "}"
    if isinstance(column, np.ma.MaskedArray):
        return array_literal(column.filled(NULL_MARK)).replace(str(NULL_MARK), "null")
    return "{" + to_json(np.ascontiguousarray(column))[1:-1] + "}"


def piece(**given: object) -> Json:
    """A value of the SQL type mppostgres.piece."""
    return dict.fromkeys(("sensor", "discard", "columns", "part", "error")) | given


def to_pieces(
    request: Request, sensor: str, fingerprint: str, outcome: Outcome, summary: Json
) -> Iterator[Json]:
    row_count = outcome.kept_rows
    if request.row_columns:
        if not outcome.kept_rows or any(map(len, outcome.discard)):
            yield piece(sensor=sensor, discard=[array_literal(column) for column in outcome.discard])
        for batch in outcome.rows:
            size = len(batch["idx"])
            row_count += size
            for start in range(0, size, BATCH_ROWS):
                columns = [batch[name][start : start + BATCH_ROWS] for name in request.row_columns]
                yield piece(sensor=sensor, columns=[array_literal(column) for column in columns])
    part = {
        "fingerprint": fingerprint,
        "row_count": row_count,
        "covers": request.wanted | outcome.covers,
        "summary": summary,
        "findings": outcome.findings,
        "state": outcome.state,
    }
    yield piece(sensor=sensor, part=to_json(part))
