"""The page's look. Whatever comes from the database goes through these, which show it as plain text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    Button,
    Column,
    ColumnDataSource,
    DataTable,
    Div,
    Range1d,
    Row,
    StringFormatter,
    TableColumn,
)
from bokeh.palettes import Category10_10, Category20_20
from bokeh.plotting import figure
from numpy.typing import ArrayLike

INK, MUTED, RULE = "#1f3a5f", "#667085", "#d9dee5"
PALETTE = [*Category10_10, *Category20_20[1::2]]


def text(content: str = "", **styles: str) -> Div:
    styles = {name.replace("_", "-"): value for name, value in styles.items()}
    return Div(text=content, render_as_text=True, disable_math=True, styles=styles, margin=(2, 5))


def caption(content: str = "") -> Div:
    return text(content, color=MUTED, align_self="center")


def heading(content: str = "") -> Div:
    return text(content, color=INK, font_weight="600")


def button(label: str, action: Callable[[], None], kind: str = "default") -> Button:
    widget = Button(label=label, button_type=kind, align="end")
    widget.on_click(lambda: action())
    return widget


def on_change(model: Any, name: str, action: Callable[[], None]) -> None:
    model.on_change(name, lambda attr, old, new: action())


def row(*children: Any, **options: Any) -> Row:
    return Row(children=list(children), **{"sizing_mode": "stretch_width"} | options)


def toolbar(*children: Any) -> Row:
    return row(*children, styles={"flex-wrap": "wrap"})


def column(*children: Any, **options: Any) -> Column:
    return Column(children=list(children), **{"sizing_mode": "stretch_width"} | options)


def plot(height: int, **options: Any) -> Any:
    defaults = {"sizing_mode": "stretch_width", "tools": "", "toolbar_location": None}
    defaults |= {"x_range": Range1d(0, 1), "y_range": Range1d(0, 1)}
    made = figure(height=height, outline_line_color=RULE, **defaults | options)
    made.grid.grid_line_color = "#f0f2f5"
    for axis in made.axis:
        axis.update(
            axis_line_color=None,
            major_tick_line_color=RULE,
            minor_tick_line_color=None,
            major_label_text_color=MUTED,
            axis_label_text_color=MUTED,
            axis_label_text_font_style="normal",
            axis_label_text_font_size="12px",
        )
    made.yaxis.ticker.desired_num_ticks = 3
    return made


def fit(axis_range: Range1d, values: ArrayLike, margin: float = 0.07) -> None:
    """Make a range show these values, with a share of it free at each end."""
    finite = np.extract(np.isfinite(values), values)
    if finite.size:
        low, high = float(finite.min()), float(finite.max())
        free = (high - low) * margin if high > low else abs(high) / 10 or 1
        axis_range.update(start=low - free, end=high + free)


class Table:
    """Rows of text, each standing for an item that can be picked."""

    def __init__(self, widths: dict[str, int], height: int, picked: Callable[[], None]) -> None:
        self._titles = list(widths)
        self._items: Sequence[Any] = []
        self._source = ColumnDataSource({title: [] for title in widths})
        on_change(self._source.selected, "indices", picked)
        self.view = DataTable(
            source=self._source,
            columns=[
                TableColumn(field=title, title=title, width=width, formatter=StringFormatter())
                for title, width in widths.items()
            ],
            height=height,
            sizing_mode="stretch_width",
            autosize_mode="none",
            index_position=None,
            sortable=False,
            reorderable=False,
        )

    def show(self, items: Sequence[Any], cells: Callable[[Any], Sequence[object]]) -> None:
        self._source.selected.indices = []
        self._items = items
        rows = [[_cell(value) for value in cells(item)] for item in items]
        self._source.data = {title: [each[i] for each in rows] for i, title in enumerate(self._titles)}

    def selection(self) -> list[Any]:
        return [self._items[i] for i in self._source.selected.indices if i < len(self._items)]


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
