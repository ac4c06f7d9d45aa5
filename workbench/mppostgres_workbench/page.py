"""The page: one for each browser tab."""

from bokeh.document import Document
from bokeh.events import ValueSubmit
from bokeh.models import Spinner, TabPanel, Tabs, TextInput

from .calls import Signal, typed
from .cycles import Cycles
from .findings import Findings
from .groups import Groups
from .layers import Settings
from .picker import Picker
from .session import Session
from .timeline import Timeline
from .widgets import INK, button, column, row, text

TEMPLATE = """
{% block postamble %}
<link rel="icon" href="data:,">
<style>
  body { height: auto; padding: 0 12px; }
  body > div:first-of-type {
    display: block !important; position: sticky; top: 0; z-index: 200; background: white;
  }
</style>
{% endblock %}"""


class Page:
    def __init__(self, dsn: str, document: Document) -> None:
        self._session = session = Session(dsn, document)
        self._m = TextInput(title="m: points or an interval", placeholder="from the data", width=150)
        self._m.on_event(ValueSubmit, lambda: self._mine())
        self._k = Spinner(title="k", value=3, low=1, high=1000, mode="int", width=65)
        self._timeline = Timeline(session)
        self._findings = Findings(session, self._timeline, self._settings)
        self._groups = Groups(session, self._timeline, self._settings)
        self._cycles = Cycles(session, self._timeline, self._groups)
        panels = {"Findings": self._findings.view, "Groups": self._groups.view, "Cycles": self._cycles.view}
        self._timeline.on_select = self._search
        self._tabs = Tabs(
            tabs=[TabPanel(title=title, child=view) for title, view in panels.items()],
            sizing_mode="stretch_width",
            visible=False,
        )
        self._picker = Picker(session, self._leave, self._enter)

        name = text("mppostgres", color=INK, font_size="20px", font_weight="700", margin="0 16px 7px 5px")
        name.align = "end"
        mine = button("Mine", self._mine, "primary")
        header = row(name, *self._picker.widgets, self._m, self._k, mine, session.progress_view)
        document.title, document.template = "mppostgres workbench", TEMPLATE
        # Bokeh lays a root out again when any part of it changes, so the progress bar has no plot beside it.
        for part in (
            column(header, session.messages_view),
            self._timeline.view,
            self._tabs,
            session.sql_view,
        ):
            document.add_root(part)

    def _settings(self) -> Settings:
        return Settings(typed(self._m.value), self._k.value or 3)

    def _leave(self) -> None:
        self._session.cancel()
        self._session.clear_messages()
        for panel in (self._findings, self._groups, self._cycles):
            panel.clear()
        self._timeline.close()
        self._tabs.visible = False

    def _enter(self, signal: Signal, since: float, until: float) -> None:
        self._timeline.open(signal, since, until)
        self._tabs.visible = True

    def _mine(self) -> None:
        if self._timeline.signal:
            self._session.mining.cancel()
            self._session.clear_messages()
            self._tabs.active = 0
            self._findings.mine()

    def _search(self, since: float, until: float) -> None:
        self._tabs.active = 0
        self._findings.search(since, until)
