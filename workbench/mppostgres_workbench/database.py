"""Connections that work in the background, so that the page stays alive."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import numpy as np
import psycopg
from psycopg.errors import Diagnostic, QueryCanceled
from psycopg.rows import dict_row

from .calls import Row

# The axis is in UTC. In that zone a timestamp without one also shows as it is stored.
SET_ZONE = "SET timezone = 'UTC'"
FIND_EXTENSION = """
    SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''),
        CASE WHEN nspname <> ALL (current_schemas(false)) THEN quote_ident(nspname) END), false)
    FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace WHERE extname = 'mppostgres'"""


def connect(dsn: str) -> psycopg.Connection[Row]:
    connection = psycopg.connect(dsn, autocommit=True, row_factory=dict_row, client_encoding="UTF8")
    connection.execute(f"{SET_ZONE}; SET datestyle = ISO; SET intervalstyle = postgres")
    if not connection.execute(FIND_EXTENSION).fetchone():
        name = connection.info.dbname
        connection.close()
        raise psycopg.OperationalError(
            f'database "{name}" lacks the extension. In it, run: CREATE EXTENSION mppostgres CASCADE;'
        )
    return connection


@dataclass
class Job:
    """`work` runs on the lane's thread, and `draw` gets its result where the page may be changed."""

    label: str
    work: Callable[["Lane"], Any]
    draw: Callable[[Any], None]
    cancelled: bool = False
    started: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Listener:
    """Called on a lane's thread."""

    statement: Callable[[str], None]
    notice: Callable[[Diagnostic], None]
    finished: Callable[[Job, Any], None]
    failed: Callable[[Job, Exception], None]


class Lane:
    """One connection, running jobs in order."""

    def __init__(self, dsn: str, listener: Listener) -> None:
        self._dsn, self._listener = dsn, listener
        self._connection: psycopg.Connection[Row] | None = None
        self._queue: SimpleQueue[Job | None] = SimpleQueue()
        self.unfinished: list[Job] = []
        self.running: Job | None = None
        self._turn = threading.Lock()
        self.pid = 0
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, label: str, work: Callable[["Lane"], Any], draw: Callable[[Any], None]) -> None:
        job = Job(label, work, draw)
        self.unfinished.append(job)
        self._queue.put(job)

    def cancel(self) -> None:
        """Drop the waiting jobs, and stop the running one."""
        for job in list(self.unfinished):
            job.cancelled = True
        threading.Thread(target=self._interrupt, args=[self.running], daemon=True).start()

    def close(self) -> None:
        self.cancel()
        self._queue.put(None)

    def rows(self, statement: str) -> list[Row]:
        return self._execute(statement, statement).fetchall()

    def columns(self, statement: str, *expressions: str) -> np.ndarray:
        """Numbers from millions of rows, in order of the first; NULL is NaN. They travel as one value."""
        row = " || ".join(f"float8send(coalesce(({each})::float8, 'NaN'))" for each in expressions)
        packing = f"SELECT string_agg({row}, '') AS packed FROM ({statement}) found"
        packed = self._execute(statement, packing, binary=True).fetchall()[0]["packed"] or b""
        table = np.frombuffer(packed, ">f8").reshape(-1, len(expressions)).astype(float)
        return np.ascontiguousarray(table[np.argsort(table[:, 0], kind="stable")].T)

    def _execute(self, shown: str, statement: str, binary: bool = False) -> psycopg.Cursor[Row]:
        if self._connection is None or self._connection.closed:
            self._connection = connect(self._dsn)
            self._connection.add_notice_handler(self._listener.notice)
            self.pid = self._connection.info.backend_pid
        if self.running and self.running.cancelled:
            raise QueryCanceled
        self._listener.statement(shown)
        return self._connection.execute(statement.encode(), binary=binary)

    def _serve(self) -> None:
        while job := self._queue.get():
            with self._turn:
                job.started, self.running = time.monotonic(), job
            try:
                self._listener.finished(job, job.work(self))
            except Exception as error:  # the lane outlives any one job
                self._listener.failed(job, error)
            self.running = None
            self.unfinished.remove(job)
        if self._connection:
            self._connection.close()

    def _interrupt(self, job: Job | None) -> None:
        """A cancel that arrives just before its statement is lost, so it is repeated."""
        while job and job.cancelled:
            with self._turn:  # keeps the next job from starting, and being hit
                if self.running is not job:
                    return
                if self._connection and not self._connection.closed:
                    self._connection.cancel_safe()
            time.sleep(0.2)
