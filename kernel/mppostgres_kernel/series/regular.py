"""Turns rows as they are into evenly spaced points."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..errors import DataError, InputError
from ..execution import checkpoint
from .clock import SAME_STEP, find_clock, is_patchy, slower_spacing, usual_spacing, wide_spacing
from .gaps import close_gaps
from .merging import blank_conflicts, distinct_means, group_means
from .points import Points, Spans
from .rows import usable_rows
from .runs import find_runs
from .ticks import bucket_numbers, describe, round_step, spacings


def regularize(
    times: Ints,
    values: Floats,
    *,
    calendar: bool,
    every: int | None = None,
    max_gap: int = 3,
    max_gap_ticks: int | None = None,
    valid_range: tuple[float, float] | None = None,
) -> Points:
    """Evenly spaced points from rows in any order, with one column of `values` per channel.

    `max_gap_ticks` gives the longest bridged gap as a length of time, in place of `max_gap` points.
    The result may share memory with the arguments, which are never changed.
    """
    _check_options(every, max_gap if max_gap_ticks is None else max_gap_ticks, valid_range)
    times, values, issues = usable_rows(
        np.asarray(times, dtype=np.int64), np.asarray(values, dtype=np.float64), calendar, valid_range
    )
    checkpoint()
    apart = spacings(times)
    distinct = apart if apart.all() else apart[apart > 0]
    clock = find_clock(distinct, every, calendar)

    def gap_limit(step: float) -> int:
        return max_gap if max_gap_ticks is None else int(max_gap_ticks / step + SAME_STEP)

    if clock and not every and (slower := slower_spacing(clock, distinct, gap_limit(clock.step))):
        every = round_step(0.9 * slower, calendar)
    if clock and not every and is_patchy(clock, distinct, gap_limit(clock.step)):
        clock = None
    checkpoint()

    # With a finer `every`, rows between the ticks of their usual clock are readings in their own right.
    moves = apart > 0
    if clock and not (every and every < clock.step * (1 - SAME_STEP)):
        moves[moves.copy()] = clock.advances > 0
    if not moves.all():
        starts, stops = find_runs(~moves)
        issues["repeated"] = Spans(*_join_repeats(times, starts, stops))
        firsts = np.flatnonzero(np.concatenate([[True], moves]))
        merged = distinct_means(values, firsts)
        blank_conflicts(merged, values, firsts, gap_limit(clock.step) if clock else max_gap)
        times, values = times[firsts], merged

    if clock and (not every or clock.ticks_every(every)):
        step, advances = clock.step, clock.advances
        advances = advances if advances.all() else advances[advances > 0]
    else:
        step = every or round_step(0.9 * wide_spacing(distinct), calendar)
        issues["resampled"] = Spans(times[:1], times[-1:], np.array([len(times)]))
        times, values, advances = _resample(times, values, step, calendar)
    checkpoint()

    max_gap = gap_limit(step)
    holes = np.flatnonzero(advances > 1)
    absent = advances[holes] - 1
    if every and np.count_nonzero(absent > max_gap) > 0.75 * len(advances) > 0:
        raise _too_fine(every, usual_spacing(distinct), max_gap, calendar)
    points = close_gaps(times, values, holes, absent, float(step), max_gap, calendar)
    issues |= points.issues
    return replace(points, issues={kind: spans for kind, spans in issues.items() if len(spans.count)})


def _check_options(every: int | None, max_gap: int, valid_range: tuple[float, float] | None) -> None:
    if every is not None and every <= 0:
        raise InputError("every must be positive", hint="Leave it out to use the rows' own step.")
    if max_gap < 0:
        raise InputError("max_gap must not be negative", hint="Use 0 to bridge nothing.")
    if valid_range and not valid_range[0] <= valid_range[1]:
        raise InputError(
            f"the valid range from {valid_range[0]:g} to {valid_range[1]:g} is empty",
            hint="Give the lower bound first.",
        )


def _join_repeats(times: Ints, starts: Ints, stops: Ints) -> tuple[Ints, Ints, Ints]:
    """One span for repeats of consecutive points, such as the hour that daylight saving doubles."""
    opens = np.flatnonzero(np.concatenate([[True], starts[1:] > stops[:-1] + 1]))
    closes = np.append(opens[1:], len(starts)) - 1
    return times[starts[opens]], times[stops[closes]], np.add.reduceat(stops - starts, opens)


def _resample(times: Ints, values: Floats, width: int, calendar: bool) -> tuple[Ints, Floats, Floats]:
    """The first time and the mean of each bucket that has rows, and the steps from one to the next."""
    advances = spacings(bucket_numbers(times, width, calendar))
    firsts = np.flatnonzero(np.concatenate([[True], advances > 0]))
    return times[firsts], group_means(values, firsts), advances[advances > 0]


def _too_fine(every: int, usual: float, max_gap: int, calendar: bool) -> DataError:
    return DataError(
        f"every is {describe(every, calendar)}, but the rows are about {describe(usual, calendar)} apart",
        detail=f"Most rows would be followed by a gap, since at most {max_gap:,} missing points are bridged.",
        hint="Leave every out to use the rows' own step, or raise it or max_gap.",
    )
