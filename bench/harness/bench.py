"""A topic's own server, and the ways to fill it and to time it."""

import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from psycopg import Connection, sql

from devserver.server import Server, temporary_server
from mppostgres_kernel.arrays import Floats

Size = TypeVar("Size")

BINARY_COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
BINARY_COPY_TRAILER = b"\xff\xff"


class Bench(ExitStack):
    """The server starts on first use, with PostgreSQL's default durability, and goes when the topic ends."""

    def __init__(self, threads: int, quick: bool, environment: dict[str, str] | None = None) -> None:
        super().__init__()
        self.threads, self.quick, self._environment = threads, quick, environment

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    @cached_property
    def server(self) -> Server:
        server = self.enter_context(temporary_server(self._environment))
        threads = f"UPDATE mppostgres.settings SET threads = {self.threads}"
        server.psql("CREATE EXTENSION mppostgres CASCADE", threads)
        return server

    @cached_property
    def db(self) -> Connection:
        return self.warm_connection()

    def warm_connection(self) -> Connection:
        """A connection that has already paid for starting Python and loading the kernels."""
        db = self.connect()
        db.execute("CREATE TEMP TABLE warm AS SELECT i, sin(i * i) AS value FROM generate_series(1, 2000) i")
        db.execute("SELECT FROM matrixProfile('warm', 16, store => false)")
        db.execute("SELECT FROM discoverDiscords('warm', 16, store => false)")
        db.execute("DROP TABLE warm")
        return db

    def connect(self) -> Connection:
        connection = Connection.connect(self.server.dsn("postgres"), autocommit=True)
        self.callback(connection.close)
        return connection

    def load(self, table: str, values: Floats | dict[str, Floats]) -> None:
        """Make `table (ts, value)`, or with the given columns, a row a second from 2000. NaN becomes NULL."""
        columns = values if isinstance(values, dict) else {"value": values}
        name, names = sql.Identifier(table), [sql.Identifier(column) for column in columns]
        declared = sql.SQL(", ").join(sql.SQL("{} float8").format(column) for column in names)
        self.db.execute(sql.SQL("CREATE TABLE {} (ts timestamptz NOT NULL, {})").format(name, declared))
        with self.db.cursor().copy(sql.SQL("COPY {} FROM STDIN (FORMAT binary)").format(name)) as copy:
            copy.write(BINARY_COPY_HEADER + _binary_rows(list(columns.values())) + BINARY_COPY_TRAILER)
        for column, array in zip(names, columns.values(), strict=True):
            if np.isnan(array).any():
                self.db.execute(sql.SQL("UPDATE {0} SET {1} = NULL WHERE {1} = 'NaN'").format(name, column))
        self.db.execute(sql.SQL("CREATE INDEX ON {} (ts)").format(name))
        self.db.execute(sql.SQL("VACUUM ANALYZE {}").format(name))

    def time_sql(self, query: str, parameters: Any = None, db: Connection | None = None) -> float:
        """Seconds until the client has all the rows."""
        return timed((db or self.db).execute, query, parameters)

    def time_profile(self, table: str, m: int) -> float:
        """Seconds to compute and store a profile, and to read it back within the server."""
        return self.time_sql("SELECT count(*) FROM matrixProfile(quote_ident(%s)::regclass, %s)", (table, m))


def _binary_rows(columns: list[Floats]) -> bytes:
    count = len(columns[0])
    rows = np.empty(
        count, [("fields", ">i2"), ("cells", [("size", ">i4"), ("bits", ">i8")], 1 + len(columns))]
    )
    rows["fields"], rows["cells"]["size"] = 1 + len(columns), 8
    microseconds = np.arange(count) * 10**6
    bits = [np.asarray(column, np.float64).view(np.int64) for column in columns]
    rows["cells"]["bits"] = np.column_stack([microseconds, *bits])
    return rows.tobytes()


def timed(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def peak_memory(db: Connection) -> int:
    """The most bytes that this connection's backend has held, with the shared buffers it has touched."""
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
