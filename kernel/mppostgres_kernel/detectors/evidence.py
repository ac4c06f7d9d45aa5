"""Putting views on one scale, by their own peaks, and finding the stretch that a peak stands for."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask
from ..series.runs import find_runs, run_mask

BLOCKS, HEALTHY_BLOCKS = 32, 16
TYPICAL_SAMPLE = 4096
# A view's limit is this many times its median peak, and at least this far above it.
PEAK_RATIO, PEAK_MARGIN = 2.0, 2.2
HEALTHY_HEADROOM = 1.3
# One anomaly can make the peaks of two blocks, so the third highest is the first that is surely another.
RIVAL = 3
PROMINENCE_LIMIT, LEAST_RIVALRY = 2.5, 0.05


class Evidence(NamedTuple):
    """Each is 0 at an ordinary peak and 1 at the limit."""

    excess: Floats  # against the median peak: finds what is large, however often it happens
    prominence: Floats  # against the highest other peaks: finds what is unique, however small

    @property
    def strength(self) -> Floats:
        return np.maximum(self.excess, self.prominence)


def typical(measure: Floats, healthy: int) -> float:
    """The mean, with the top tenth held down; taken in the healthy part where that has values."""
    for part in measure[:healthy], measure:
        part = part[~np.isnan(part)]
        if len(part):
            part = part[:: len(part) // TYPICAL_SAMPLE + 1]
            return float(np.minimum(part, np.quantile(part, 0.9)).mean())
    return np.nan


def weigh(measure: Floats, healthy: int, window: int) -> Evidence:
    """`measure` is about 1 at a typical point, and NaN where the view cannot tell."""
    known = ~np.isnan(measure)
    peaks = _peaks(measure[known], BLOCKS)
    base = ordinary = peaks[len(peaks) // 2]
    limit = _limit(ordinary)
    trusted = measure[:healthy][known[:healthy]]
    if len(trusted) >= max(4 * window, HEALTHY_BLOCKS):
        healthy_peaks = _peaks(trusted, HEALTHY_BLOCKS)
        base = min(base, healthy_peaks[HEALTHY_BLOCKS // 2])
        limit = min(
            limit, max(_limit(healthy_peaks[HEALTHY_BLOCKS // 2]), HEALTHY_HEADROOM * healthy_peaks[-1])
        )
    rivalry = peaks[-RIVAL] - ordinary + LEAST_RIVALRY * ordinary
    return Evidence(
        np.fmax(measure - base, 0) / (limit - base),
        np.fmax(measure - ordinary, 0) / (PROMINENCE_LIMIT * rivalry),
    )


def _peaks(measure: Floats, blocks: int) -> Floats:
    """The highest value of each block, from lowest to highest."""
    starts = np.unique(np.arange(blocks) * len(measure) // blocks)
    return np.sort(np.maximum.reduceat(measure, starts))


def _limit(peak: float) -> float:
    return max(PEAK_RATIO * peak, peak + PEAK_MARGIN)


def stretches(evidence: Evidence, window: int, explained: Floats) -> tuple[Mask, Floats]:
    """The points that a view flags, and each point's height as a share of the highest near it.

    A peak past the limit flags its surroundings down to half its height. `explained` is the excess of
    the points that shorter windows flagged, and -1 elsewhere: a long window that echoes them would blur them.
    """
    from scipy.ndimage import maximum_filter1d

    strength = evidence.strength
    starts, stops = find_runs(strength > 0.5)
    seeded = _run_maxima(strength, starts, stops) > 1
    share = strength / np.maximum(maximum_filter1d(strength, 2 * window + 3), 1)
    starts, stops = find_runs(run_mask(starts[seeded], stops[seeded], len(strength)) & (share >= 0.5))
    stronger = _run_maxima(evidence.excess, starts, stops) > _run_maxima(explained, starts, stops)
    kept = stronger | (stops - starts > 2 * window)
    return run_mask(starts[kept], stops[kept], len(strength)), share


def _run_maxima(values: Floats, starts: np.ndarray, stops: np.ndarray) -> Floats:
    return np.maximum.reduceat(np.append(values, 0), np.column_stack([starts, stops]).ravel())[::2]
