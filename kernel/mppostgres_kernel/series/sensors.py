"""Notices when the rows of one series come from several sensors."""

import re

import numpy as np

from ..arrays import Floats, Ints

# Sensors that share their times make at least this share of the rows conflict with the one before.
MANY_CONFLICTS = 0.1
SENSOR_NAME = re.compile(
    r"(sensor|device|meter|machine|station|channel|tag)_?(id|name|no)?|.*_id", re.IGNORECASE
)


def sensor_column(times: Ints, values: Floats, labels: dict[str, Ints]) -> str | None:
    """The column that seems to tell several sensors apart, if any.

    The rows are a sample in time order, and `labels` holds a code per row for each other column.
    """
    values = values.reshape(len(times), -1) if len(times) else np.empty((0, 1))
    usable = np.any(np.isfinite(values), axis=1)
    # Ranks put channels on one scale, and error codes in their place.
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in values[usable].T])
    merits = {}
    for name, codes in labels.items():
        named = bool(SENSOR_NAME.fullmatch(name))
        if merit := _merit(times[usable], ranks, codes[usable], named):
            merits[name] = (round(merit, 1), named)
    return max(merits, key=merits.__getitem__, default=None)


def _merit(times: Ints, ranks: Ints, codes: Ints, named: bool) -> float:
    """Above 1 if the column resolves conflicting repeats, above 0 if it untangles interleaved rows."""
    # Ties go by code, so that the order in which they were stored says nothing.
    order = np.lexsort((codes, times))
    times, ranks, codes = times[order], ranks[order], codes[order]
    by_sensor = np.argsort(codes, kind="stable")
    same = codes[by_sensor][1:] == codes[by_sensor][:-1]
    earlier, later = by_sensor[:-1][same], by_sensor[1:][same]
    sensors = len(codes) - len(later)
    # Sensors report side by side all through the sample. Serial ids, batches and arrival times do not.
    if sensors < 2 or (later - earlier).sum() < 0.4 * sensors * len(codes):
        return 0.0

    moves, own_moves = _distance(ranks[1:], ranks[:-1]), _distance(ranks[later], ranks[earlier])
    switches = codes[1:] != codes[:-1]
    smoothing = max(0.0, 1 - own_moves.mean() / max(moves[switches].mean(), 1e-9))
    conflicts = np.count_nonzero((times[1:] == times[:-1]) & (moves > 0))
    if conflicts > MANY_CONFLICTS * len(times):
        resolved = 1 - np.count_nonzero((times[later] == times[earlier]) & (own_moves > 0)) / conflicts
        # Any column with many values parts most repeats by chance; sensors fill most of their times.
        fills_times = len(times) / len(np.unique(times)) > 0.6 * sensors
        if resolved > 0.8 and (fills_times or smoothing > 0.3):
            return resolved + smoothing + 1

    # A status that follows the value also makes smooth groups, but does not take turns.
    turns = later - earlier
    takes_turns = switches.mean() > 0.6 and np.quantile(turns, 0.9) <= 2 * np.median(turns)
    # An hour or weekday column takes turns, but then one row resembles the next more than any other.
    shuffled = ranks[np.random.default_rng(0).permutation(len(ranks))]
    jumbled = moves.mean() > 0.9 * _distance(ranks, shuffled).mean()
    plausible = switches.mean() > 0.15 if named else takes_turns and jumbled
    return smoothing if plausible and smoothing > 0.5 else 0.0


def _distance(one: Ints, other: Ints) -> Ints:
    return np.abs(one - other).sum(axis=1)
