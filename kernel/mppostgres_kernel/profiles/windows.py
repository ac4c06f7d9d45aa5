"""What the engine knows of each window of a series."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import execution
from ..arrays import Floats, Mask
from ..errors import DataError, InputError
from ..jit import inlined, inner, leaf
from .simd import ROWS, VECTOR_BYTES, filled, fma, leading, load_block, total

SHORTEST_WINDOW = 3
BLOCK = ROWS * VECTOR_BYTES // 8  # float64 values in a block of vectors

# Squares of very large or small values leave float64's range. Such a window is multiplied by a power
# of two, which changes no digit. Its magnitude is an index into GAINS.
TINY, ORDINARY, HUGE = range(3)
GAINS = np.array([2.0**600, 1.0, 2.0**-600])
_LARGEST_ORDINARY = 2.0**400
_MOST_CANCELLATION = 64.0
_CHUNK = 1 << 17
_BRIEF_WORK = 1 << 25


class Windows(NamedTuple):
    values: Floats  # gaps hold the last known value, and a block of padding follows
    m: int
    normalize: bool
    usable: Mask  # has no gap, and is not flat if the distance is z-normalised
    magnitude: NDArray[np.int8]
    offset: Floats  # gain * (mean - first value)
    norm: Floats  # gain * the length of the centred window
    z_terms: Floats  # two a window, filled in by `exact_distance` when it first meets the window


def describe(values: Floats, m: int, normalize: bool = True) -> Windows:
    """Check the arguments, and measure every window in time linear in the series."""
    values = _checked(values, m)
    m, count, known = int(m), len(values) - m + 1, np.isfinite(values)
    windows = Windows(
        np.concatenate([values if known.all() else _held(values, known), np.zeros(BLOCK)]),
        m,
        bool(normalize),
        np.empty(count, np.bool_),
        np.empty(count, np.int8),
        np.empty(count),
        np.empty(count),
        np.zeros(2 * count),
    )
    chunk = max(_CHUNK, 4 * m)

    def measure(start: int) -> None:
        _measure(windows, known, start, min(start + chunk, count), execution.stop_flag())

    list(execution.parallel_map(measure, range(0, count, chunk), brief=count * m < _BRIEF_WORK))
    return windows


def coarsened(windows: Windows, factor: int) -> Windows:
    """Every factor-th window, in a series of the means of `factor` points."""
    m = windows.m // factor
    length = (len(windows.usable) - 1) // factor + m
    return describe(
        (windows.values[: length * factor] / factor).reshape(length, factor).sum(axis=1), m, windows.normalize
    )


def _checked(values: Floats, m: int) -> Floats:
    values = np.asarray(values, np.float64)
    if values.ndim != 1:
        raise InputError(
            f"the series has {values.ndim} dimensions, not 1", hint="Pass one channel at a time."
        )
    if not isinstance(m, int | np.integer) or m < SHORTEST_WINDOW:
        raise InputError(
            f"m is {m}, but must be a whole number of at least {SHORTEST_WINDOW} points",
            detail="A shorter window has no shape to compare.",
            hint="Use about the length of one cycle, or of the event that you look for.",
        )
    if m > len(values):
        raise DataError(
            f"m is {m}, but the series has only {len(values)} points",
            detail="Not one window fits in it.",
            hint="Use a shorter window, or a longer series.",
        )
    return values


def _held(values: Floats, known: Mask) -> Floats:
    """Gaps take the last known value, so that they add no jump for the rounding error to feed on."""
    if not known.any():
        return np.zeros(len(values))
    return values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]


@leaf
def _measure(windows: Windows, known: Mask, start: int, end: int, stop: Mask) -> None:
    for pivot in range(start + windows.m - 1, end + windows.m - 1, windows.m):
        _sum_around(windows, pivot, end)
    values, m = windows.values, windows.m
    last_gap = last_change = last_huge = last_sizeable = -1
    for newest in range(start, end + m - 1):
        size = abs(values[newest])
        last_gap = last_gap if known[newest] else newest
        last_change = newest if newest and values[newest] != values[newest - 1] else last_change
        last_huge = newest if size > _LARGEST_ORDINARY else last_huge
        last_sizeable = newest if size > 1 / _LARGEST_ORDINARY else last_sizeable
        i = newest - m + 1
        if i < start:
            continue
        flat, magnitude = last_change <= i, (last_sizeable >= i) + (last_huge >= i)
        windows.usable[i] = last_gap < i and not (flat and windows.normalize)
        windows.magnitude[i] = magnitude
        if not flat and (magnitude != ORDINARY or windows.norm[i] < 0):
            windows.offset[i], windows.norm[i] = moments(values, i, m, GAINS[magnitude])
            if stop[0]:
                return


@inner
def _sum_around(windows: Windows, pivot: int, end: int) -> None:
    """Measure the m windows that hold `pivot`, by sums that grow outward from it.

    Nothing is ever subtracted from a sum, so a loud value leaves no trace in a window that lacks it.
    A norm of -1 means that too many digits cancelled.
    """
    values, m, offset, norm = windows.values, windows.m, windows.offset, windows.norm
    sums = squares = 0.0
    for i in range(pivot, pivot - m, -1):
        centred = values[i] - values[pivot]
        sums, squares = sums + centred, squares + centred * centred
        if i < end:
            offset[i], norm[i] = sums, squares
    sums = squares = 0.0
    for i in range(pivot - m + 1, min(pivot + 1, end)):
        centred = values[i + m - 1] - values[pivot]
        sums, squares = sums + centred, squares + centred * centred
        mean = (offset[i] + sums) * (1 / m)
        spread = norm[i] + squares - m * mean * mean
        offset[i] = values[pivot] - values[i] + mean
        norm[i] = np.sqrt(spread) if spread * _MOST_CANCELLATION >= norm[i] + squares else -1.0


@inner
def moments(values: Floats, i: int, m: int, gain: float) -> tuple[float, float]:
    """A window's offset and norm from its values alone: the same bits wherever it lies."""
    first, sums, squares = values[i] * gain, filled(values, 0.0), filled(values, 0.0)
    for k in range(0, m, BLOCK):
        sums = sums + up_to(fma(load_block(values, i + k), gain, -first), m - k)
    offset = total(sums) / m
    for k in range(0, m, BLOCK):
        centred = up_to(fma(load_block(values, i + k), gain, -first) - offset, m - k)
        squares = fma(centred, centred, squares)
    return offset, np.sqrt(total(squares))


@inlined
def inverse_gain(magnitude: int) -> float:
    return 1.0 if magnitude == ORDINARY else GAINS[HUGE] if magnitude == TINY else GAINS[TINY]


@inlined
def up_to(block: Floats, remaining: int) -> Floats:
    return block if remaining >= BLOCK else leading(block, remaining)
