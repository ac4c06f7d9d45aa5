"""Tells jitter from a real signal, whatever its size."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Floats, Ints, Mask
from ..execution import checkpoint
from .runs import run_offsets

# A window that covers this many typical moves holds an event, not just jitter.
EVENT = 12
# Jitter of two counts either way.
COUNTS = 4
# Any steady tone correlates more than this with itself within four points.
CORRELATED = 0.65
BATCH_POINTS = 1 << 20


def resolution(values: Floats) -> float:
    """One count of the sensor: about the smallest move it makes, though a bridged point makes smaller."""
    moves = np.abs(np.diff(values))
    moves = moves[moves > 0]
    return float(np.partition(moves, len(moves) // 50)[len(moves) // 50]) if len(moves) else 0.0


def is_few_counts(ranges: Floats, firsts: Ints, count: float) -> Mask:
    """Whether each window of each span covers a small whole number of counts."""
    whole = np.rint(ranges / count)
    few = (whole <= COUNTS) & (np.abs(ranges / count - whole) <= 0.01 * whole)
    return np.logical_and.reduceat(few, firsts)


def is_noise(values: Floats, starts: Ints, stops: Ints, widest: Floats, m: int) -> Mask:
    """Whether each span's points differ as much from their neighbours as from points further off."""
    lengths = stops - starts
    firsts = np.cumsum(lengths) - lengths
    points = values[run_offsets(starts, stops)] / np.repeat(widest, lengths)

    def differences(lag: int) -> Floats:
        checkpoint()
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


def are_rough(values: Floats, offsets: Ints, m: int) -> Mask:
    """Whether each of these windows, on its own, holds neither an event nor a smooth or periodic course."""
    rough = np.empty(len(offsets), dtype=np.bool_)
    batch = max(BATCH_POINTS // m, 1)
    for first in range(0, len(offsets), batch):
        checkpoint()
        windows = sliding_window_view(values, m)[offsets[first : first + batch]]
        windows = (windows - windows[:, :1]) / np.ptp(windows, axis=1, keepdims=True)
        windows -= windows.mean(axis=1, keepdims=True)
        products = [
            np.abs((windows[:, lag:] * windows[:, : m - lag]).mean(axis=1)) for lag in range(min(5, m))
        ]
        eventless = EVENT * np.abs(np.diff(windows)).mean(axis=1) >= 1
        rough[first : first + batch] = eventless & (np.max(products[1:], axis=0) < CORRELATED * products[0])
    return rough
