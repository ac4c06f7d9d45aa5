"""One browser tab's work: its connections, its progress, its messages and the SQL that it has run."""

import logging
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psycopg
from bokeh.document import Document
from psycopg.errors import Diagnostic

from .calls import Row
from .database import SET_ZONE, Job, Lane, Listener
from .widgets import INK, MUTED, RULE, button, caption, column, heading, row, text

KEPT_LINES = 200
BAR = "#2f7ed8"


class Session:
    def __init__(self, dsn: str, document: Document) -> None:
        self.document = document
        self._lines = deque([f"{SET_ZONE};"], KEPT_LINES)
        self._build()
        listener = Listener(
            statement=lambda statement: self._later(self._log, f"{statement};"),
            notice=self._hear,
            finished=partial(self._later, self._draw),
            failed=partial(self._later, self._fail),
        )
        # Separate connections let the view be zoomed, and progress be read, while a long call runs.
        self.mining, self.viewing = Lane(dsn, listener), Lane(dsn, listener)
        self.quiet = Lane(dsn, Listener(_ignore, _ignore, listener.finished, listener.failed))
        self._progress: tuple[Job | None, list[Row]] = (None, [])
        document.add_periodic_callback(self._show_progress, 250)
        document.on_session_destroyed(self._close)

    def _build(self) -> None:
        self._activity = caption()
        self._bar = text(width="160px", height="8px", border_radius="4px", align_self="center")
        self._busy = row(self._bar, button("Cancel", self._cancel_by_hand, "danger"), sizing_mode=None)
        self._busy.visible = False
        self.progress_view = row(self._activity, self._busy, styles={"justify-content": "flex-end"})
        self.progress_view.align = "end"

        self._error = text(color="#912018", background="#fef3f2", white_space="pre-wrap", padding="6px 10px")
        self._error.update(css_classes=["error"], sizing_mode="stretch_width")
        # One line, always there, so that the plots do not move under the pointer. The log has it all.
        self._notice = text(color=MUTED, height="16px", overflow="hidden")
        self.messages_view = column(self._notice, self._error)
        self.clear_messages()

        self._sql = text(font_family="monospace", font_size="12px", white_space="pre-wrap", color=INK)
        self._sql.css_classes = ["sql"]
        scrolling = column(self._sql, styles={"max-height": "130px", "overflow-y": "auto"})
        self.sql_view = column(
            heading("SQL, newest first"), scrolling, styles={"border-top": f"1px solid {RULE}"}
        )

    def cancel(self) -> None:
        self.mining.cancel()
        self.viewing.cancel()

    def clear_messages(self) -> None:
        self._notice.text = ""
        self._error.update(text="", visible=False)

    def complain(self, message: str) -> None:
        """Several calls on one series often have the same thing to say."""
        if message not in self._error.text:
            self._error.update(text=f"{self._error.text}\n{message}".strip(), visible=True)

    def tell(self, message: str) -> None:
        if message not in self._notice.text:
            self._notice.text = f"{message} · {self._notice.text}".removesuffix(" · ")

    def _cancel_by_hand(self) -> None:
        self.cancel()
        self.tell("Cancelled.")

    def _close(self, context: object) -> None:
        for lane in (self.mining, self.viewing, self.quiet):
            lane.close()

    def _later(self, action: Callable[..., None], *arguments: Any) -> None:
        with suppress(AttributeError):  # the tab was closed, and Bokeh has taken the document apart
            self.document.add_next_tick_callback(partial(action, *arguments))

    def _hear(self, notice: Diagnostic) -> None:
        if notice.severity_nonlocalized != "INFO":  # progress, which the bar shows
            self._later(self._note, notice.message_primary)

    def _note(self, message: str) -> None:
        self._log(f"-- NOTICE: {' '.join(message.splitlines())}")
        for remark in reversed(re.sub(r'^series ".*?": ', "", message).split("; ")):
            self.tell(remark)

    def _log(self, line: str) -> None:
        self._lines.appendleft(line)
        self._sql.text = "\n".join(self._lines)

    def _draw(self, job: Job, result: object) -> None:
        if not job.cancelled:
            job.draw(result)

    def _fail(self, job: Job, error: Exception) -> None:
        if job.cancelled:
            return
        if not isinstance(error, psycopg.Error):
            logging.error("%s failed", job.label, exc_info=error)
        elif error.diag.message_primary:
            said = error.diag
            parts = {"ERROR": said.message_primary, "DETAIL": said.message_detail, "HINT": said.message_hint}
            self.complain("\n".join(f"{name}: {part}" for name, part in parts.items() if part))
            return
        self.complain(f"ERROR: {error}")

    def _show_progress(self) -> None:
        job = self.mining.running or self.viewing.running
        self._busy.visible = job is not None
        if job is None:
            self._activity.text = ""
            return
        if job is self.mining.running and not self.quiet.unfinished:
            query = (
                f"SELECT percent_done, seconds_left FROM mppostgres.progress WHERE pid = {self.mining.pid}"
            )
            self.quiet.submit("", lambda db: db.rows(query), partial(self._keep_progress, job))
        watched, found = self._progress
        percent, left = found[0].values() if found and watched is job else (0, None)
        self._activity.text = f"{job.label}: " + (
            f"{time.monotonic() - job.started:.0f} s"
            if left is None
            else f"{percent:.0f}%, {left:.0f} s left"
        )
        fill = f"linear-gradient(to right, {BAR} {percent}%, {RULE} {percent}%)"
        self._bar.styles = {**self._bar.styles, "background": fill}

    def _keep_progress(self, job: Job, found: list[Row]) -> None:
        self._progress = job, found


def _ignore(*arguments: object) -> None:
    pass
