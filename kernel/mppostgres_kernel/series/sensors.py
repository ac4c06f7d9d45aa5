"""Notices when the rows of one series come from several sensors."""

import numpy as np

from ..arrays import Floats, Ints

FEWEST_ROWS_PER_SENSOR = 4
# Within its own sensor, a reading moves by less than this share of the move from row to row.
SMOOTHER = 0.5


def sensor_column(times: Ints, values: Floats, labels: dict[str, Ints]) -> str | None:
    """The column that seems to tell several sensors apart, if any.

    The rows are a sample in time order, and `labels` holds a code per row for each other column.
    """
    values = values if values.ndim == 2 else values[:, None]
    usable = np.isfinite(values).any(axis=1)
    times, values = times[usable], values[usable]
    best, best_merit = None, (0.0, 0.0)
    for name, codes in labels.items():
        merit = _merit(times, values, codes[usable])
        if merit > best_merit:
            best, best_merit = name, merit
    return best


def _merit(times: Ints, values: Floats, codes: Ints) -> tuple[float, float]:
    """The share of conflicting repeats that the column resolves, and how much smoother it makes the rows."""
    # Sort ties by code, so that the order in which they were stored says nothing.
    by_time = np.lexsort((codes, times))
    times, values, codes = times[by_time], values[by_time], codes[by_time]
    order = np.argsort(codes, kind="stable")
    same = codes[order][1:] == codes[order][:-1]
    groups = len(codes) - np.count_nonzero(same)
    # Sensors report again and again, and side by side. Serial ids do not; batches take turns.
    alternation = np.mean(codes[1:] != codes[:-1]) if groups > 1 else 0
    if groups * FEWEST_ROWS_PER_SENSOR > len(codes) or alternation < 0.2:
        return 0.0, 0.0
    earlier, later = order[:-1][same], order[1:][same]
    with np.errstate(all="ignore"):
        moves = np.nansum(np.abs(np.diff(values, axis=0)), axis=1)
        own_moves = np.nansum(np.abs(values[later] - values[earlier]), axis=1)
    switches = moves[codes[1:] != codes[:-1]]
    across, within = np.quantile(switches, 0.75, method="lower"), np.quantile(own_moves, 0.75, method="lower")
    smoothing = float(1 - within / across) if across > within else 0.0
    conflicts = np.count_nonzero((times[1:] == times[:-1]) & (moves > 0))
    remaining = np.count_nonzero((times[later] == times[earlier]) & (own_moves > 0))
    if conflicts > 0.1 * len(times):
        resolved = 1 - remaining / conflicts
        return (round(resolved, 1), smoothing) if resolved > 0.5 else (0.0, 0.0)
    return (0.0, smoothing) if smoothing > 1 - SMOOTHER else (0.0, 0.0)
