"""Chooses a window length from the data."""

import numpy as np

from ..arrays import Floats
from .runs import find_runs

SHORTEST = 8
SAMPLE = 65_536


def choose_window(values: Floats) -> int:
    """The dominant period where there is one, kept short enough to fit between the gaps."""
    starts, stops = find_runs(~np.isnan(values))
    longest = max(4, min(len(values) // 4, int((stops - starts).max(initial=0)) // 2))
    sample = values[:SAMPLE]
    centred = np.nan_to_num(sample - np.nanmean(sample))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(centred))) ** 2)[: longest + 1]
    negative = np.flatnonzero(correlation < 0)
    period = negative[0] + correlation[negative[0] :].argmax() if len(negative) else 64
    return int(min(max(period, SHORTEST), longest))
