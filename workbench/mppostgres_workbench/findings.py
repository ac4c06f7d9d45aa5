"""The layers that are switched on, as marks on the timeline and as a table."""

from collections.abc import Callable
from functools import partial

from bokeh.models import CheckboxGroup

from .comparison import Comparison, Stretch
from .layers import LAYERS, MATCH_COLOR, Finding, Found, Settings, find_matches
from .marks import Mark
from .session import Session
from .timeline import Timeline
from .widgets import Table, column, row

TABLE_ORDER = ["Matches", "Discords", "Anomalies", "Motifs", "Segments", "Gaps"]
MOST_ROWS = 1000


class Findings:
    def __init__(self, session: Session, timeline: Timeline, settings: Callable[[], Settings]) -> None:
        self._session, self._timeline, self._settings = session, timeline, settings
        self._found: dict[str, Found] = {}
        self._mined_with: Settings | None = None
        self._switches = CheckboxGroup(labels=list(LAYERS), active=list(range(len(LAYERS))), inline=True)
        self._switches.on_change("active", self._switch)
        self._table = Table({"Finding": 100, "From": 175, "To": 175, "Measure": 150}, 250, self._compare)
        self._comparison = Comparison(session, timeline)
        self.view = row(column(self._switches, self._table.view), self._comparison.view)

    def clear(self) -> None:
        self._found, self._mined_with = {}, None
        self._comparison.clear()
        self._draw()

    def mine(self) -> None:
        self.clear()
        self._mined_with = self._settings()
        for name in self._switched_on():
            self._find(name)

    def search(self, since: float, until: float) -> None:
        if signal := self._timeline.signal:
            query = Stretch("The selection", since, until)
            work = partial(find_matches, signal=signal, query=query, k=self._settings().k)
            self._session.clear_messages()
            self._session.mining.submit("Matches", work, partial(self._keep, "Matches"))

    def _switched_on(self) -> list[str]:
        return [name for place, name in enumerate(LAYERS) if place in self._switches.active]

    def _switch(self, attr: str, old: list[int], new: list[int]) -> None:
        for place, name in enumerate(LAYERS):
            if place in new and place not in old and name not in self._found:
                self._find(name)
        self._draw()

    def _find(self, name: str) -> None:
        signal, settings = self._timeline.signal, self._mined_with
        if signal and settings:
            find = LAYERS[name].find
            self._session.mining.submit(
                name, lambda db: find(db, signal, settings), partial(self._keep, name)
            )

    def _keep(self, name: str, found: Found) -> None:
        self._found[name] = found
        self._draw()

    def _draw(self) -> None:
        on = ["Matches", *self._switched_on()]
        shown = {name: found for name, found in self._found.items() if name in on}
        for name, layer in LAYERS.items():
            if layer.line:
                self._timeline.show_line(layer.line, shown[name].trace if name in shown else None)
        listed: list[Finding] = []
        for name in TABLE_ORDER:
            findings = shown[name].findings if name in shown else []
            listed += findings[:MOST_ROWS]
            color = LAYERS[name].color if name in LAYERS else MATCH_COLOR
            self._timeline.show_marks(name, [mark for each in findings for mark in _marks(each, color)])
        self._table.show(listed, self._cells)

    def _cells(self, finding: Finding) -> list[str]:
        title, start, end = finding.stretches[0]
        assert self._timeline.signal
        return [title, *map(self._timeline.signal.describe, (start, end)), finding.measure]

    def _compare(self) -> None:
        for finding in self._table.selection()[:1]:
            self._comparison.show(finding.stretches)


def _marks(finding: Finding, color: str) -> list[Mark]:
    hint = f"{finding.stretches[0].title}: {finding.measure}"
    return [
        Mark(each.start, each.end, color, finding.label, hint) for each in finding.stretches[: finding.marked]
    ]
