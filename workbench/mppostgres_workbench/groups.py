"""The tab for motif groups: finding them, cutting their tree, and editing them."""

from collections.abc import Callable
from functools import partial

from bokeh.models import Checkbox, CheckboxButtonGroup, Slider

from .calls import Row, end, start
from .cards import Cards
from .editor import Editor
from .edits import Selection
from .grouping import Grouping, GroupSet, discover, read_grouping
from .layers import Settings
from .marks import Mark
from .mixture import Mixture
from .session import Session
from .timeline import Timeline
from .widgets import PALETTE, Table, button, caption, column, on_change, row

REST_MILLISECONDS = 400
SLIDER_RANGE = 16
NOT_STORED = "These groups cannot be stored, and so not shown or edited here. That takes CREATE on a schema."


class Groups:
    def __init__(self, session: Session, timeline: Timeline, settings: Callable[[], Settings]) -> None:
        self._session, self._timeline, self._settings = session, timeline, settings
        self.on_change: Callable[[], None] = lambda: None
        self.m: int | None = None
        self._set: GroupSet | None = None
        self._shown: list[Row] = []
        self._colors: dict[str, str] = {}

        self._count_shown = 1
        self._count = Slider(title="Groups", start=1, end=2, value=1, width=260)
        on_change(self._count, "value", self._cut_soon)
        self._components = CheckboxButtonGroup(align="center")
        self._replace = Checkbox(label="Replace my edits", align="center")
        self._choices = row(self._count, caption("Components"), self._components, self._replace)
        self._mixture = Mixture()
        self._cards = Cards(self._list_patterns)
        self._patterns = Table({"Pattern": 65, "Group": 80, "Deviation": 70}, 350, self._show_patterns)
        self._editor = Editor(session, self._selection, self._edit)
        listed = column(self._patterns.view, width=240, height=360, sizing_mode="fixed")
        self._body = column(self._editor.view, row(self._mixture.view, self._cards.view, listed))
        self.view = column(row(button("Find groups", self.find, "primary"), self._choices), self._body)
        self.clear()

    def clear(self) -> None:
        self._set, self.m, self._colors = None, None, {}
        self._cards.selection, self._components.active = [], []
        self._body.visible = self._choices.visible = False

    def find(self) -> None:
        self._discover(self._settings().m)

    def _cut_soon(self) -> None:
        self._session.document.add_timeout_callback(partial(self._cut, self._count.value), REST_MILLISECONDS)

    def _cut(self, count: int) -> None:
        """If the slider has come to rest there, and was not just set to what the groups are."""
        if count == self._count.value and count != self._count_shown:
            self._count_shown = count
            self._discover(self.m, k=int(count))

    def _discover(self, m: int | str | None, k: int | None = None) -> None:
        if signal := self._timeline.signal:
            self._session.clear_messages()
            components = [place + 1 for place in sorted(self._components.active)] or None
            choices = {"k": k, "components": components, "replace": self._replace.active or None}
            self._replace.active = False
            self._session.mining.submit("Groups", lambda db: discover(db, signal, m, **choices), self._open)

    def _open(self, found: tuple[GroupSet, int] | None) -> None:
        if found is None:
            self._session.complain(NOT_STORED)
            return
        self._set, self.m = found
        self._read()

    def _edit(self, function: str, /, **arguments: object) -> None:
        if self._set:
            self._session.clear_messages()
            statement = self._set.call(function, **arguments)
            self._session.mining.submit(function, lambda db: db.rows(statement), lambda _: self._read())

    def _read(self) -> None:
        if groups := self._set:
            self._session.mining.submit(
                "Reading the groups", lambda db: read_grouping(db, groups), self._draw
            )

    def _draw(self, grouping: Grouping) -> None:
        labels = [part.group for part in grouping.sizes if not part.subgroup]
        self._choose_colors(labels)
        self._shown = grouping.shown
        self._cards.show(grouping.sizes, grouping.shown, self._colors)
        # The slider's range grows with its value, which keeps small counts easy to hit.
        scores = [score for score in grouping.scores if score["k"] <= max(SLIDER_RANGE, 2 * len(labels))]
        self._mixture.show(grouping.histogram, grouping.components, scores, len(labels))
        most = max(2, len(labels), *(score["k"] for score in scores))
        self._count_shown = max(len(labels), 1)
        self._count.update(end=most, value=self._count_shown)
        names = [str(each["component"]) for each in grouping.components]
        self._components.update(labels=names, active=[i for i in self._components.active if i < len(names)])
        self._editor.show_last_edit(grouping.last_edit)
        self._timeline.show_marks("Symbols", [self._mark(symbol) for symbol in grouping.symbols])
        self._body.visible = self._choices.visible = True
        self.on_change()

    def _choose_colors(self, labels: list[str]) -> None:
        """A group keeps its colour from one edit to the next."""
        self._colors = {label: color for label, color in self._colors.items() if label in labels}
        for label in labels:
            self._colors.setdefault(label, min(PALETTE, key=list(self._colors.values()).count))

    def _mark(self, symbol: Row) -> Mark:
        label = symbol["symbol"]
        hint = f"{label} / {symbol['subgroup_label']}, pattern {symbol['pattern_id']}"
        return Mark(start(symbol), end(symbol), self._colors[label], label, hint)

    def _selection(self) -> Selection:
        return Selection(self._cards.selection, [each["pattern_id"] for each in self._patterns.selection()])

    def _list_patterns(self) -> None:
        parts = self._cards.selection
        patterns = [each for each in self._shown if not parts or any(part.holds(each) for part in parts)]
        self._patterns.show(
            patterns,
            lambda each: [
                f"#{each['pattern_id']}",
                f"{each['group_label']} / {each['subgroup_label']}",
                each["distance"],
            ],
        )

    def _show_patterns(self) -> None:
        self._cards.highlight(self._selection().pattern_ids)
        for pattern in self._patterns.selection()[-1:]:
            self._timeline.focus(start(pattern), end(pattern))
