"""One sensor's points, and the way from the kernel's offsets to the caller's positions and times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mppostgres_kernel.arrays import Floats, Ints, Mask
from mppostgres_kernel.errors import DataError
from mppostgres_kernel.series import Points
from mppostgres_kernel.series.ticks import describe

from .request import Json, Source

EPOCH = np.datetime64("2000-01-01", "us")


@dataclass(frozen=True)
class Series:
    source: Source
    sensor: str  # '' unless the series is a fleet
    fingerprint: str
    points: Points

    @cached_property
    def values(self) -> Floats:
        """The first channel."""
        return np.ascontiguousarray(self.points.values[:, 0])

    @cached_property
    def offsets(self) -> Ints:
        """offsets[idx - 1] is where that point is in the arrays, which also hold a NaN for each long gap."""
        return np.flatnonzero(self.points.positions)

    def window_offsets(self, m: int) -> Ints:
        """The offset of each window that has a position, whether or not it holds a gap."""
        if m > len(self.offsets):
            raise DataError(
                f'm is {m} points, but series "{self.source.name}" has only {len(self.offsets)}',
                hint="Pass a smaller m, or leave it out to have it chosen from the data.",
            )
        return self.offsets[: len(self.offsets) - m + 1]

    def windows_within(self, m: int, since: int | None, until: int | None) -> Mask:
        """The windows that lie wholly in this range of ticks."""
        times, inside = self.points.times, np.ones(len(self.values) - m + 1, bool)
        if since is not None:
            inside &= times[: len(inside)] >= since
        if until is not None:
            inside &= times[m - 1 :] < until
        return inside

    def idx(self, offsets: Ints) -> np.ma.MaskedArray:
        """Positions for a row column. An offset of -1 becomes NULL."""
        return np.ma.masked_array(self.points.positions[offsets], offsets < 0)

    def moment(self, tick: int, time_field: str, key_field: str) -> Json:
        """One time as a finding's field. A time with no zone takes the reader's, as a cast would."""
        if not self.source.calendar:
            return {key_field: int(tick)}
        zone = "Z" if self.source.time_type == "timestamptz" else ""
        return {time_field: f"{EPOCH + np.timedelta64(int(tick), 'us')}{zone}"}

    def between(self, first_tick: int, last_tick: int, prefix: str = "") -> Json:
        starts = self.moment(first_tick, f"{prefix}starts_at", f"{prefix}start_key")
        return starts | self.moment(last_tick, f"{prefix}ends_at", f"{prefix}end_key")

    def place(self, offset: int, length: int, prefix: str = "") -> Json:
        """The fields idx, starts_at and ends_at (or start_key and end_key) for a stretch of points."""
        times = self.points.times
        position = {f"{prefix}idx": int(self.points.positions[offset])}
        return position | self.between(times[offset], times[offset + length - 1], prefix)

    def step_text(self) -> str:
        return describe(self.points.step, self.source.calendar)
