"""Spans in which a machine is idle or a sensor stuck.

Z-normalisation blows a reading that only jitters up into a shape like no other, so mining leaves it out.
Idle means both tiny beside the series' activity, and shapeless.
"""

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..execution import checkpoint
from .runs import find_runs, run_mask, run_offsets

# As shares of the activity's range: an idle span's windows reach QUIET at most, and TINY on average.
QUIET = 1 / 3
TINY = 1 / 5
# A window that covers this many of its span's typical moves holds an event, not just jitter.
EVENT = 12
# Jitter of two counts either way.
COUNTS = 4
# Fewer points can be quiet, or equal, by chance.
SHORTEST_SPAN = 20
FEWEST_RESTS = 5


def idle_windows(values: Floats, m: int) -> Mask:
    """The windows that lie in an idle span or at its edge."""
    count = max(len(values) - m + 1, 0)
    starts, stops = idle_spans(values, m)
    if not len(starts):
        return np.zeros(count, dtype=np.bool_)
    # Keep the windows inside each stretch of activity. A brief pause may be the very fault, so windows
    # may reach halfway into one.
    reach = np.where(stops - starts < 2 * m, m // 2, 0)
    inside = run_mask(np.append(0, stops - reach), np.append(starts + reach - m + 1, count), count)
    # A burst too short to fill many windows keeps those that are roughly centred on it.
    begins, ends = np.append(0, stops), np.append(starts, len(values))
    centred = (begins + ends - m) // 2
    bursts = run_mask(centred - m // 4, centred + m // 4 + 1, count)
    return ~(inside | bursts) | run_mask(starts, stops - m + 1, count)


def idle_spans(values: Floats, m: int) -> tuple[Ints, Ints]:
    """The starts and stops of the idle spans of at least m points, in order."""
    if len(values) < m:
        return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    with np.errstate(all="ignore"):
        ranges = _window_ranges(values, m)
        activity = _activity(values, m)
        idle = np.zeros(len(ranges), dtype=np.bool_)
        starts, stops = find_runs(ranges <= QUIET * activity)
        count = _resolution(values) if len(starts) else 0.0
        while len(starts):
            checkpoint()
            windows, lengths = run_offsets(starts, stops), stops - starts
            firsts = np.cumsum(lengths) - lengths
            own = ranges[windows]
            widest = np.maximum.reduceat(own, firsts)
            tiny = np.add.reduceat(own, firsts) / lengths <= TINY * activity
            # In a span of integers, a count is 1 whatever the rest of the series does.
            coarse = _is_few_counts(own, firsts, count) | _is_few_counts(own, firsts, 1)
            shapeless = coarse | _is_noise(values, starts, stops + m - 1, widest, m)
            found = np.repeat(tiny & shapeless & (lengths + m > SHORTEST_SPAN), lengths)
            idle[windows[found]] = True
            # The other spans hold something real, such as a run-down or a quiet signal: look beside it.
            quieter = np.zeros(len(ranges), dtype=np.bool_)
            quieter[windows[~found & (own < np.repeat(widest / 2, lengths))]] = True
            starts, stops = find_runs(quieter)
    starts, stops = find_runs(idle)
    return starts, stops + m - 1


def stuck_spans(values: Floats) -> tuple[Ints, Ints]:
    """The starts and stops of the runs of one value that are long for this series."""
    starts, stops = find_runs(values[1:] == values[:-1])
    lengths = stops + 1 - starts
    # A coarse or slow sensor repeats itself all the time, and a switch rests: neither is stuck.
    readings = np.count_nonzero(~np.isnan(values))
    others = (readings - lengths) / max(readings - (lengths - 1).sum() - 1, 1)
    stuck = lengths >= np.maximum(SHORTEST_SPAN, 20 * others)
    # Nor is an appliance that is off, time and again.
    at_rest = values[starts] == np.fmin.reduce(values, initial=np.inf)
    if np.count_nonzero(stuck & at_rest) >= FEWEST_RESTS:
        stuck &= ~at_rest
    return starts[stuck], stops[stuck] + 1


def _window_ranges(values: Floats, m: int) -> Floats:
    """Each window's maximum less its minimum, or NaN. Unlike running sums, this forgets an error code."""
    high, low, width = values, values, 1
    while width < m:
        shift = min(width, m - width)
        high, low = np.maximum(high[:-shift], high[shift:]), np.minimum(low[:-shift], low[shift:])
        width += shift
    return high - low


def _activity(values: Floats, m: int) -> float:
    """The range of a loud window. The series' two extreme values may be error codes, and do not count."""
    extreme = (values == np.fmax.reduce(values)) | (values == np.fmin.reduce(values))
    values = np.where(extreme, np.nan, values)
    blocks = np.arange(0, len(values), m)
    ranges = np.nan_to_num(np.fmax.reduceat(values, blocks) - np.fmin.reduceat(values, blocks))
    ranges.sort()
    # Rare activity counts for less, so that a few spikes do not make all else idle.
    return float(max(ranges[(len(ranges) - 1) * 97 // 100], ranges[-2:][0] / 4))


def _resolution(values: Floats) -> float:
    """One count of the sensor: about the smallest move it makes, though a bridged point makes smaller."""
    moves = np.abs(np.diff(values))
    moves = moves[moves > 0]
    return float(np.partition(moves, len(moves) // 50)[len(moves) // 50]) if len(moves) else 0.0


def _is_few_counts(ranges: Floats, firsts: Ints, count: float) -> Mask:
    """Whether each window of each span covers a small whole number of counts."""
    whole = np.rint(ranges / count)
    few = (whole <= COUNTS) & (np.abs(ranges / count - whole) <= 0.01 * whole)
    return np.logical_and.reduceat(few, firsts)


def _is_noise(values: Floats, starts: Ints, stops: Ints, widest: Floats, m: int) -> Mask:
    """Whether each span's points differ as much from their neighbours as from points further off."""
    lengths = stops - starts
    firsts = np.cumsum(lengths) - lengths
    points = values[run_offsets(starts, stops)] / np.repeat(widest, lengths)

    def differences(lag: int) -> Floats:
        moves = np.empty(len(points))
        np.subtract(points[lag:], points[:-lag], out=moves[:-lag])
        moves[run_offsets(firsts + lengths - lag, firsts + lengths)] = 0
        return moves

    moves = np.abs(differences(1))
    eventless = EVENT * np.add.reduceat(moves, firsts) >= np.add.reduceat(moves > 0, firsts)
    if not eventless.any():
        return eventless
    lags = {round(max(m // 2, 1) ** (power / 5)) for power in range(6)}
    variogram = [np.add.reduceat(differences(lag) ** 2, firsts) / (lengths - lag) for lag in lags]
    return eventless & (np.max(variogram, axis=0) <= (2 + 4 / np.sqrt(lengths)) * np.min(variogram, axis=0))
