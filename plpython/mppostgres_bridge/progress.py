"""Lets a cancel in while the kernel runs, and tells the caller how far it is."""

import ctypes
import time

import plpy

from .server import query

QUIET_SECONDS = 1.0
NOTICE_SECONDS = 5.0  # the first comes after this long, and later ones ever more seldom


class ClientGoneError(Exception):
    pass


class Progress:
    """The callback for the kernel's execution.configure."""

    def __init__(self) -> None:
        self.started = self.noticed = time.monotonic()
        self.application_name: str | None = None
        self.has_client = False

    def __call__(self, done: float) -> None:
        now = time.monotonic()
        elapsed = now - self.started
        if elapsed < QUIET_SECONDS:
            query("SELECT 1")  # any query raises a pending cancel
            return
        if self.application_name is None:
            self._begin()
        left = f", {elapsed * (1 - done) / done:.0f} s left" if done > 0.001 else ""
        # Every role can read application_name, so it names no series.
        self._show(f"mppostgres {done:.0%}{left}")
        if now - self.noticed >= max(NOTICE_SECONDS, elapsed / 5):
            self.noticed = now
            plpy.info(f"{done:.0%} done{left}")
        # The server makes this check only if client_connection_check_interval was set before the statement.
        if self.has_client and not ctypes.PyDLL(None).pq_check_connection() & 0xFF:
            raise ClientGoneError

    def _begin(self) -> None:
        session = query(
            "SELECT current_setting('application_name') AS name, EXISTS ("
            "SELECT FROM pg_stat_get_activity(pg_backend_pid()) WHERE backend_type = 'client backend'"
            ") AS has_client"
        )[0]
        self.application_name, self.has_client = session["name"], session["has_client"]

    def _show(self, name: str) -> None:
        query("SELECT set_config('application_name', $1, true)", ("text", name))

    def finish(self) -> None:
        if self.application_name is not None:
            self._show(self.application_name)
