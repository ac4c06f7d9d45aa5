"""A stretch of the signal beside another, on the same scales."""

from typing import NamedTuple

import numpy as np
from bokeh.models import ColumnDataSource, LabelSet, Range1d

from .calls import Signal
from .marks import Marks
from .session import Session
from .timeline import Timeline
from .traces import STEPS, Trace, read_signal
from .widgets import INK, column, fit, heading, plot


class Stretch(NamedTuple):
    title: str
    start: float
    end: float


class _Half:
    """One stretch, from its start, with the symbols in it."""

    def __init__(self, x_range: Range1d, y_range: Range1d) -> None:
        self._title = heading()
        self._line = ColumnDataSource({"x": [], "y": []})
        self._symbols = ColumnDataSource(Marks().between(0, 1))
        drawing = plot(115, x_range=x_range, y_range=y_range, min_border_left=50)
        drawing.xaxis.visible = drawing.xgrid.visible = False
        drawing.vstrip("start", "end", color="color", alpha=0.18, source=self._symbols)
        drawing.line("x", "y", color=INK, line_join="round", line_cap="round", source=self._line)
        labels = LabelSet(x="anchor", y=2, y_units="screen", text="label", source=self._symbols)
        labels.update(x_offset=3, text_font_size="11px", text_color=INK)
        drawing.add_layout(labels)
        self.view = column(self._title, drawing, visible=False)

    def show(self, signal: Signal, stretch: Stretch, trace: Trace, symbols: Marks) -> None:
        title, start, end = stretch
        self._title.text = f"{title}, from {signal.describe(start)}"
        x, y = trace.line(start, end)
        self._line.data = {"x": x - start, "y": y}
        inside = symbols.between(start, end)
        self._symbols.data = inside | {
            name: [x - start for x in inside[name]] for name in ("start", "end", "anchor")
        }
        self.view.visible = True


class Comparison:
    def __init__(self, session: Session, timeline: Timeline) -> None:
        self._session, self._timeline = session, timeline
        self._x_range, self._y_range = Range1d(0, 1), Range1d(0, 1)
        self._halves = [_Half(self._x_range, self._y_range) for _ in range(2)]
        self.view = column(*(half.view for half in self._halves))

    def clear(self) -> None:
        for half in self._halves:
            half.view.visible = False

    def show(self, stretches: list[Stretch]) -> None:
        """One stretch or two. The timeline moves to the first."""
        if signal := self._timeline.signal:
            self._session.viewing.submit(
                "Reading the stretches",
                lambda db: [read_signal(db, signal, each.start, each.end, STEPS) for each in stretches],
                lambda traces: self._draw(signal, stretches, traces),
            )

    def _draw(self, signal: Signal, stretches: list[Stretch], traces: list[Trace]) -> None:
        self._halves[1].view.visible = len(stretches) > 1
        for half, stretch, trace in zip(self._halves, stretches, traces, strict=False):
            half.show(signal, stretch, trace, self._timeline.marks["Symbols"])
        fit(self._x_range, [0, *(each.end - each.start for each in stretches)], margin=0.005)
        fit(self._y_range, np.hstack([[trace.low, trace.high] for trace in traces]), margin=0.18)
        self._timeline.focus(stretches[0].start, stretches[0].end)
