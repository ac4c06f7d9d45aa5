"""The tab for cycles: the odd ones, the common ones, and any of them beside its nearest."""

from bokeh.models import TextInput

from .calls import Row, end, start, typed
from .comparison import Comparison, Stretch
from .groups import Groups
from .session import Session
from .timeline import Timeline
from .widgets import Table, button, column, heading, row

MOST_ROWS = 1000


class Cycles:
    def __init__(self, session: Session, timeline: Timeline, groups: Groups) -> None:
        self._session, self._timeline, self._groups = session, timeline, groups
        self._wanted = False
        self._by_id: dict[int, Row] = {}
        groups.on_change = self._follow_groups
        self._gap = TextInput(title="Shortest rest between cycles", placeholder="from the data", width=180)
        self._odd = Table(
            {"Odd cycle": 100, "Symbols": 340, "Edit distance": 95, "Nearest": 65}, 150, self._show_odd
        )
        self._common = Table({"Times seen": 100, "Symbols": 500}, 150, self._show_common)
        self._comparison = Comparison(session, timeline)
        self._summary = heading()
        self._body = row(column(self._summary, self._odd.view, self._common.view), self._comparison.view)
        self.view = column(row(button("Find cycles", self._find, "primary"), self._gap), self._body)
        self.clear()

    def clear(self) -> None:
        self._wanted = self._body.visible = False

    def _find(self) -> None:
        self._wanted = True
        if self._groups.m:
            self._session.clear_messages()
            self._follow_groups()
        else:
            self._groups.find()

    def _follow_groups(self) -> None:
        if self._wanted and (signal := self._timeline.signal):
            statement = signal.call("discoverCycles", self._groups.m, min_gap=typed(self._gap.value))
            self._session.mining.submit("Cycles", lambda db: db.rows(statement), self._draw)

    def _draw(self, cycles: list[Row]) -> None:
        self._by_id = {cycle["cycle_id"]: cycle for cycle in cycles}
        odd = [cycle for cycle in cycles if cycle["occurrences"] == 1 or cycle["deviates"]]
        words = {tuple(cycle["symbols"]): cycle for cycle in cycles if cycle["occurrences"] > 1}
        common = sorted(words.values(), key=lambda cycle: -cycle["occurrences"])
        deviating = sum(bool(cycle["deviates"]) for cycle in cycles)
        self._summary.text = f"Cycles: {len(cycles)}. Deviating: {deviating}."
        self._odd.show(
            odd[:MOST_ROWS],
            lambda cycle: [
                _name(cycle),
                " ".join(cycle["symbols"]),
                cycle["edit_distance"],
                cycle["nn_cycle_id"],
            ],
        )
        self._common.show(
            common[:MOST_ROWS], lambda cycle: [cycle["occurrences"], " ".join(cycle["symbols"])]
        )
        self._comparison.clear()
        self._body.visible = True

    def _show_odd(self) -> None:
        for cycle in self._odd.selection()[:1]:
            nearest = self._by_id.get(cycle["nn_cycle_id"])
            self._comparison.show(
                [_stretch(cycle), *([_stretch(nearest, "Its nearest: ")] if nearest else [])]
            )

    def _show_common(self) -> None:
        for cycle in self._common.selection()[:1]:
            self._comparison.show([_stretch(cycle)])


def _name(cycle: Row) -> str:
    return f"Cycle {cycle['cycle_id']}"


def _stretch(cycle: Row, prefix: str = "") -> Stretch:
    return Stretch(prefix + _name(cycle), start(cycle), end(cycle))
