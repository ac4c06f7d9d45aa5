"""A series as it is mined, with the record of what was done to its rows."""

from dataclasses import dataclass

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Spans:
    """Stretches of time, both ends included, and how many points or rows each concerns."""

    first: Ints
    last: Ints
    count: Ints


@dataclass(frozen=True)
class Points:
    """Evenly spaced points, one column per channel.

    A long gap of absent rows is one all-NaN separator at position 0; other positions count from 1.
    `issues` holds only the kinds that occur:

    - no_time: rows with a NULL or infinite time (one span, whose times mean nothing)
    - stray: rows far outside the rest
    - out_of_range: rows with a value outside the valid range
    - repeated: rows merged into an earlier one
    - resampled: rows averaged into buckets (one span)
    - bridged: missing points that were interpolated
    - gap: missing points that were not
    """

    times: Ints
    values: Floats
    positions: Ints
    step: float
    issues: dict[str, Spans]
