"""Columns travel from SQL as the bytes of arrays, which numpy reads as they are."""

from collections.abc import Sequence

import numpy as np

from .request import Json

ARRAY_HEADER_BYTES = 20  # of one dimension with no NULL, less the length word
PART_VALUES = 32_000_000  # a row of a query's result holds at most 1 GB


def packed_sql(**expressions: str) -> str:
    """A select list with each expression, which is never NULL, packed under its name."""
    return ", ".join(
        f"mppostgres.bytes_of(pg_catalog.array_agg({sql})) AS {name}" for name, sql in expressions.items()
    )


def grouping_sql(keys: list[str], values: int, integer: str) -> str:
    """One row for each key; or several parts, dealt by that integer column, if one could not hold so many."""
    if (parts := -(-values // PART_VALUES)) > 1:
        keys = [*keys, f"pg_catalog.mod(pg_catalog.abs(pg_catalog.hashint8({integer})::bigint), {parts})"]
    return f"GROUP BY {', '.join(keys)}" if keys else "HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>) 0"


def unpack(parts: Sequence[Json], name: str, dtype: type, out: np.ndarray | None = None) -> np.ndarray:
    """Takes that column out of the rows, so that its bytes are freed."""
    arrays: list[np.ndarray] = [
        np.frombuffer(part.pop(name), dtype, offset=ARRAY_HEADER_BYTES) for part in parts
    ]
    return np.concatenate(arrays or [np.empty(0, dtype)], out=out)
