"""The signal, its profile, its anomaly score and the marks, on one time axis."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from bokeh.core.properties import value
from bokeh.events import SelectionGeometry
from bokeh.models import (
    BasicTicker,
    BasicTickFormatter,
    BoxAnnotation,
    BoxSelectTool,
    BoxZoomTool,
    ColumnDataSource,
    CustomJS,
    DatetimeTicker,
    DatetimeTickFormatter,
    FixedTicker,
    HoverTool,
    PanTool,
    RadioButtonGroup,
    Range1d,
    WheelZoomTool,
)

from .calls import Signal
from .marks import Mark, Marks
from .session import Session
from .traces import Trace, read_signal
from .widgets import INK, button, caption, column, fit, on_change, plot, toolbar

LANES = ["Discords", "Motifs", "Matches", "Anomalies", "Gaps", "Segments", "Symbols"]
SHADED = LANES[:5]
LINES = {"Signal": (190, INK), "Profile": (105, "#0e9384"), "Score": (85, "#dc6803")}
DRAGS = {"Pan": PanTool, "Zoom": BoxZoomTool, "Select": BoxSelectTool}
CHOOSE_DRAG = "for (const {toolbar} of plots) toolbar.active_drag = toolbar.tools[cb_obj.active]"
# The whole signal is read once in this many buckets, so most zooms need no query. Closer ones read a detail.
OVERVIEW_BUCKETS = 100_000
DETAIL_BUCKETS = 30_000
REDRAW_MILLISECONDS = 60


class Timeline:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.signal: Signal | None = None
        self.on_select: Callable[[float, float], None] = lambda since, until: None
        self.marks = {lane: Marks() for lane in LANES}
        self._traces: dict[str, Trace] = {}
        self._detail: Trace | None = None
        self._whole = (0.0, 1.0)
        self._redraw_due = False

        self._range = Range1d(*self._whole)
        on_change(self._range, "start", self._redraw_soon)
        on_change(self._range, "end", self._redraw_soon)
        self._lane_sources = {lane: ColumnDataSource(Marks().between(0, 1), name=lane) for lane in LANES}
        self._line_sources = {name: ColumnDataSource({"x": [], "y": []}, name=name) for name in LINES}
        self._selection = BoxAnnotation(fill_color="#7a5af8", fill_alpha=0.15, visible=False)
        self._drag = RadioButtonGroup(labels=list(DRAGS), active=0)
        self._plots = {"Marks": self._lane_plot()} | {name: self._line_plot(name) for name in LINES}
        self._plots["Signal"].add_layout(self._selection)
        self._drag.js_on_change(
            "active", CustomJS(args={"plots": list(self._plots.values())}, code=CHOOSE_DRAG)
        )
        self._extent = caption()
        hint = caption("Scroll to zoom. Select a stretch to find where else it occurs.")
        controls = toolbar(
            caption("Drag to"), self._drag, button("Show all", self._show_all), self._extent, hint
        )
        hint.styles = {**hint.styles, "margin-left": "auto"}
        self.view = column(controls, *self._plots.values(), visible=False)

    def _plot(self, height: int, **options: Any) -> Any:
        made = plot(height, x_range=self._range, min_border_left=76, min_border_top=3, **options)
        wheel = WheelZoomTool(dimensions="width", maintain_focus=False)
        made.add_tools(*(tool(dimensions="width") for tool in DRAGS.values()), wheel)
        made.toolbar.update(active_scroll=wheel, active_drag=made.tools[0])
        made.select_one(BoxSelectTool).renderers = []
        made.on_event(SelectionGeometry, self._select)
        return made

    def _lane_plot(self) -> Any:
        made = self._plot(
            16 * len(LANES) + 42, y_range=Range1d(len(LANES) - 0.5, -0.5), x_axis_location="above"
        )
        made.yaxis.ticker = FixedTicker(ticks=list(range(len(LANES))))
        made.yaxis.major_label_overrides = dict(enumerate(LANES))
        bars = []
        for place, source in enumerate(self._lane_sources.values()):
            # The outline keeps a mark visible however short it is.
            bars.append(made.hbar(place, 0.7, "end", "start", color="color", fill_alpha=0.35, source=source))
            made.text(
                "anchor", place, "label", x_offset=3, source=source,
                text_baseline="middle", text_font_size=value("10px"), text_color=INK,
            )  # fmt: skip
        made.add_tools(HoverTool(renderers=bars, tooltips="@hint"))
        return made

    def _line_plot(self, name: str) -> Any:
        height, color = LINES[name]
        made = self._plot(height, y_axis_label=name, name=f"{name} plot")
        made.xaxis.visible = False
        for lane in SHADED:
            made.vstrip("start", "end", color="color", alpha=0.16, source=self._lane_sources[lane])
        made.line("x", "y", color=color, line_join="round", line_cap="round", source=self._line_sources[name])
        return made

    def open(self, signal: Signal, since: float, until: float) -> None:
        self.close()
        self.signal, self._whole = signal, (since, max(until, since + 1))
        for each in self._plots.values():
            each.xaxis.ticker = DatetimeTicker(desired_num_ticks=10) if signal.calendar else BasicTicker()
            each.xgrid.ticker = each.xaxis[0].ticker
        self._plots["Marks"].xaxis.formatter = (
            DatetimeTickFormatter(
                days="%b %d", months="%b %Y", hours="%H:%M", minutes="%H:%M",
                minsec="%H:%M:%S", seconds="%H:%M:%S",
                milliseconds="%S.%3Ns", context="%Y-%m-%d", context_which="start", context_location="above",
            )
            if signal.calendar
            else BasicTickFormatter(use_scientific=False)
        )  # fmt: skip
        self._range.update(bounds=self._whole, min_interval=0.01 if signal.calendar else 1)
        self._show_all()
        self.view.visible = True
        self._session.viewing.submit(
            "Reading the signal",
            lambda db: read_signal(db, signal, since, until, OVERVIEW_BUCKETS),
            partial(self.show_line, "Signal"),
        )

    def close(self) -> None:
        self.signal, self._detail, self._traces = None, None, {}
        self.marks = {lane: Marks() for lane in LANES}
        self.view.visible = self._selection.visible = False

    def show_line(self, name: str, trace: Trace | None) -> None:
        self._traces.pop(name, None)
        if trace:
            self._traces[name] = trace
        self._redraw_soon()

    def show_marks(self, lane: str, marks: Sequence[Mark]) -> None:
        self.marks[lane] = Marks(marks)
        self._redraw_soon()

    def focus(self, since: float, until: float) -> None:
        """Show a stretch with its surroundings."""
        margin = 3 * (until - since) or (self._whole[1] - self._whole[0]) / 1000
        self._range.update(start=max(since - margin, self._whole[0]), end=min(until + margin, self._whole[1]))

    def _show_all(self) -> None:
        self._range.update(start=self._whole[0], end=self._whole[1])

    def _select(self, event: SelectionGeometry) -> None:
        since, until = sorted([event.geometry["x0"], event.geometry["x1"]])
        if event.final and since < until:
            self._selection.update(left=since, right=until, visible=True)
            self.on_select(since, until)

    def _redraw_soon(self) -> None:
        if not self._redraw_due:
            self._redraw_due = True
            self._session.document.add_timeout_callback(self._redraw, REDRAW_MILLISECONDS)

    def _redraw(self) -> None:
        self._redraw_due = False
        since, until = self._range.start, self._range.end
        if self.signal is None or not since < until:
            return
        zone = " UTC" if self.signal.calendar else ""
        first, last = (round(x, -3) if zone and until - since > 6e4 else x for x in (since, until))
        self._extent.text = f"{self.signal.describe(first)} to {self.signal.describe(last)}{zone}"
        for lane, source in self._lane_sources.items():
            source.data = self.marks[lane].between(since, until)
        for name in LINES:
            self._plots[name].visible = name == "Signal" or name in self._traces
            self._draw_line(name, since, until)

    def _draw_line(self, name: str, since: float, until: float) -> None:
        if name not in self._traces:
            self._line_sources[name].data = {"x": [], "y": []}
            return
        whole = self._traces[name]
        sharp = self._sharpest(since, until) if name == "Signal" else whole
        x, y = shown = sharp.line(since, until)
        fit(self._plots[name].y_range, y)
        # The rest is drawn coarsely, so that the browser has something to show the moment the view moves.
        coarse = whole.line(*self._whole)
        before = np.fmax.accumulate(coarse[0]) < np.nanmin(x, initial=since)
        after = np.fmax.accumulate(coarse[0]) > np.nanmax(x, initial=until)
        x, y = np.hstack([coarse[:, before], shown, coarse[:, after]])
        self._line_sources[name].data = {"x": x, "y": y}

    def _sharpest(self, since: float, until: float) -> Trace:
        """The best that is at hand. If that is too coarse, a better one is read, and drawn when it comes."""
        overview, signal = self._traces["Signal"], self.signal
        if overview.grain == 0 or overview.is_sharp(since, until) or signal is None:
            return overview
        if self._detail and self._detail.is_sharp(since, until):
            return self._detail
        if not self._session.viewing.unfinished:
            width = until - since
            self._session.viewing.submit(
                "Reading the detail",
                lambda db: read_signal(db, signal, since - width, until + width, DETAIL_BUCKETS),
                self._keep_detail,
            )
        covered = self._detail and self._detail.since <= since and until <= self._detail.until
        return self._detail if self._detail and covered else overview

    def _keep_detail(self, detail: Trace) -> None:
        self._detail = detail
        self._redraw_soon()
