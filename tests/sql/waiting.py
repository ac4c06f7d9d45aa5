"""Calls that run beside the test, and waiting for what they do."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.sql.tables import value


def in_background(connection, sql):
    """A future of the statement's rows."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(lambda: connection.execute(sql).fetchall())
    pool.shutdown(wait=False)
    return future


def wait_for(db, sql, *arguments, seconds=90):
    deadline = time.monotonic() + seconds
    while not value(db, sql, *arguments):
        if time.monotonic() > deadline:
            pytest.fail(f"still false after {seconds} s: {sql}")
        time.sleep(0.02)


def wait_until_computing(db, connection):
    wait_for(
        db, "SELECT EXISTS (SELECT FROM mppostgres.progress WHERE pid = %s)", connection.info.backend_pid
    )


def noise_table(db, name, rows):
    db.execute(f"CREATE TABLE {name} AS SELECT i, random() AS value FROM generate_series(1, {rows}) i")
