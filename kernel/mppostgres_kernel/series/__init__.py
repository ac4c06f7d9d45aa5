"""From the rows of a sensor table to evenly spaced points, and what to know about them before mining."""

from .idle import idle_spans, idle_windows, wholly_idle_windows
from .points import Points, Spans
from .regular import regularize
from .sensors import sensor_column
from .stuck import stuck_spans
from .window import choose_window

__all__ = [
    "Points",
    "Spans",
    "choose_window",
    "idle_spans",
    "idle_windows",
    "regularize",
    "sensor_column",
    "stuck_spans",
    "wholly_idle_windows",
]
