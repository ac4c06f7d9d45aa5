"""Queries to the server that runs this code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import plpy


def query(sql: str, *arguments: tuple[str, Any]) -> Sequence[dict[str, Any]]:
    """Each argument is a pair of its SQL type and its value."""
    return plpy.prepare(sql, [kind for kind, _ in arguments]).execute([value for _, value in arguments])


def _set(name: str, value: str) -> None:
    query("SELECT pg_catalog.set_config($1, $2, true)", ("pg_catalog.text", name), ("pg_catalog.text", value))


@contextmanager
def local_settings(**values: str) -> Iterator[None]:
    """Change settings for the block. An error ends the transaction, which puts them back."""
    before = {
        name: query("SELECT pg_catalog.current_setting($1) AS value", ("pg_catalog.text", name))[0]["value"]
        for name in values
    }
    for name, value in values.items():
        _set(name, value)
    yield
    for name, value in before.items():
        _set(name, value)
