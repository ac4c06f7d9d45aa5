"""The sampling clock behind a column of times: its step, and how many steps lie between two rows.

Everything here works on spacings, the differences of the sorted distinct times.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .phase import estimate_jitter, estimate_step
from .runs import find_runs, run_offsets

# Rows closer than this share of a step are copies of one reading.
NEAR_REPEAT = 0.05
# A spacing this far from a whole number of steps may have been rounded the wrong way.
DOUBTFUL = 0.35
# The longest spacing, in steps, that is bridged by default.
ORDINARY = 4
SAMPLE = 16_384


@dataclass(frozen=True)
class Clock:
    """`advances[i]` steps lie between row i and the next: 0 for a repeat, 2 where one row is absent."""

    step: float
    advances: Floats


def wide_spacing(spacings: Floats) -> float:
    """The spacing that nine in ten do not exceed."""
    sample = _sorted_sample(spacings)
    return float(sample[(len(sample) - 1) * 9 // 10])


def usual_spacing(spacings: Floats) -> float:
    """A first guess at the step, which neither near-repeats nor absent rows mislead."""
    sample = _sorted_sample(spacings)
    sample = sample[sample >= NEAR_REPEAT * wide_spacing(spacings)]
    median = sample[(len(sample) - 1) // 2]
    return float(sample[np.abs(sample - median) < 0.55 * median].mean())


def fit_clock(spacings: Floats, guess: float) -> Clock | None:
    """The clock that ticks about every `guess`, or None if the rows keep to no such clock."""
    steps = spacings / guess
    advances = _round_steps(steps)
    odd = advances != 1
    if (np.abs(steps[odd] - advances[odd]) > DOUBTFUL).any():
        tracked = _track_phase(steps)
        # Rounding is right where errors add up, as in a loop that sleeps; tracking, where they do not.
        if np.count_nonzero(tracked != 1) <= 1.05 * np.count_nonzero(odd) + 1:
            advances = tracked
    if _crowded_rows(steps, advances) > 0.05 * len(steps) + 1:
        return None
    short = advances <= max(ORDINARY, advances.min())
    ticks = advances.sum(where=short)
    return Clock(max(1.0, float(spacings.sum(where=short) / ticks)) if ticks else guess, advances)


def is_patchy(clock: Clock) -> bool:
    """Whether so many ticks have no row that gaps would cut the series to shreds."""
    advances = clock.advances
    long = advances > ORDINARY
    if np.count_nonzero(long) <= 0.015 * len(advances) + 2:
        return False
    lone_rows = np.mean(long[1:] & long[:-1])
    return bool(lone_rows > 0.1 or np.mean((advances > 1) & ~long) > 0.2)


def _sorted_sample(spacings: Floats) -> Floats:
    if len(spacings) > SAMPLE:
        # Multiples of the golden ratio fall in step with no pattern in the rows.
        spacings = spacings[(np.arange(SAMPLE) * 0.6180339887498949 % 1 * len(spacings)).astype(np.int64)]
    return np.sort(spacings)


def _round_steps(steps: Floats) -> Floats:
    """Round each spacing. Short ones add up first, so that a burst of rows takes as long as it did."""
    advances = np.rint(steps)
    starts, stops = find_runs(advances == 0)
    stops = np.minimum(stops + 1, len(steps))
    rows = run_offsets(starts, stops)
    elapsed = _sums_within(np.minimum(steps[rows], 1e6), stops - starts)
    before = elapsed - np.minimum(steps[rows], 1e6)
    advances[rows] = np.where(steps[rows] < 1e6, np.rint(elapsed) - np.rint(before), advances[rows])
    return _spread_collisions(steps, advances)


def _track_phase(steps: Floats) -> Floats:
    """Round each spacing after taking out the jitter of the rows at its ends."""
    steps = steps / estimate_step(steps, NEAR_REPEAT)
    jitter = estimate_jitter(steps, NEAR_REPEAT)
    return _spread_collisions(steps, np.maximum(np.rint(steps - np.diff(jitter)), 0))


def _spread_collisions(steps: Floats, advances: Floats) -> Floats:
    """Two rows on one tick beside a tick with none are a late or early row, not a repeat and a loss."""
    for shift in (-1, 1, -2, 2):
        collisions = np.flatnonzero((advances == 0) & (steps >= NEAR_REPEAT))
        holes = np.clip(collisions + shift, 0, len(steps) - 1)
        found = (advances[holes] >= 2) & (advances[holes] - steps[holes] > NEAR_REPEAT / 2)
        found &= holes == collisions + shift
        advances[collisions[found]] = 1
        advances[holes[found]] -= 1
    return advances


def _crowded_rows(steps: Floats, advances: Floats) -> int:
    """How many rows share a tick with an earlier row, yet came too long after it to be its copy."""
    starts, stops = find_runs(advances == 0)
    delays = _sums_within(steps[run_offsets(starts, stops)], stops - starts)
    return int(np.count_nonzero(delays >= NEAR_REPEAT))


def _sums_within(terms: Floats, lengths: Ints) -> Floats:
    """Running sums that start afresh in each of these consecutive groups."""
    sums = np.cumsum(terms)
    firsts = np.cumsum(lengths) - lengths
    return sums - np.repeat(sums[firsts] - terms[firsts], lengths)
