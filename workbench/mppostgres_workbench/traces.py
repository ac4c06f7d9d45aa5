"""Long lines, reduced to what a screen can show. Each step keeps its lowest and its highest value."""

from dataclasses import dataclass

import numpy as np

from .calls import Signal, place_sql
from .database import Lane

STEPS = 1500
GAP_IN_STEPS = 5


@dataclass(frozen=True)
class Trace:
    """Buckets in order of x, covering `since` to `until`. `grain` is their width; 0 where each is a point."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray
    since: float = -np.inf
    until: float = np.inf
    grain: float = 0.0

    def is_sharp(self, since: float, until: float) -> bool:
        return self.since <= since and until <= self.until and self.grain * STEPS <= until - since

    def line(self, since: float, until: float, count: int = STEPS) -> np.ndarray:
        """The x and y of a line through a range, and one bucket beyond each end. NaN breaks it at a gap."""
        first, stop = np.searchsorted(self.x, since), np.searchsorted(self.x, until, "right")
        inside = np.searchsorted(self.x, np.linspace(since, until, count, endpoint=False))
        steps = np.unique(np.r_[max(first - 1, 0), inside, stop])
        end = min(int(stop) + 1, len(self.x))
        steps = steps[steps < end]
        if len(steps) == 0:
            return np.empty((2, 0))
        x = self.x[steps]
        low, high = np.fmin.reduceat(self.low[:end], steps), np.fmax.reduceat(self.high[:end], steps)
        # Entering each step at its nearer end keeps a slope from becoming a saw.
        falling = np.diff(low + high, prepend=np.nan) < 0
        y = np.column_stack([np.where(falling, high, low), np.where(falling, low, high)])
        spacing = np.diff(x)
        gaps = np.flatnonzero(spacing > GAP_IN_STEPS * np.median(spacing)) if len(spacing) else spacing[:0]
        return np.insert([np.repeat(x, 2), y.ravel()], 2 * gaps.astype(int) + 2, np.nan, axis=1)


def read_signal(db: Lane, signal: Signal, since: float, until: float, buckets: int) -> Trace:
    statement = signal.call("seriesEnvelope", buckets, since=signal.moment(since), until=signal.after(until))
    start, end = place_sql("starts_at", "start_key"), place_sql("ends_at", "end_key")
    x, last, low, high = db.columns(statement, start, end, "low", "high")
    return Trace(x, low, high, since, until, (until - since) / buckets if np.any(last > x) else 0.0)


def read_points(db: Lane, statement: str, value_column: str) -> Trace:
    """A result with one row a point."""
    x, y = db.columns(statement, place_sql("ts", "key"), value_column)
    return Trace(x, y, y)
