"""Runs of flagged points, with the channels most to blame."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Mask

MOST_BLAMED = 5
# A channel is named if it bears at least this much of what the worst one bears.
RELATIVE_BLAME = 0.2


@dataclass(frozen=True)
class Intervals:
    """In time order. Points without a value do not end an interval."""

    first: Ints
    last: Ints
    peak: Ints
    peak_score: Floats
    points: Ints
    channels: Ints  # [intervals, up to 5], most to blame first, padded with -1
    shares: Floats  # each one's part of the interval's blame


def merge_intervals(flagged: Mask, offsets: Ints, score: Floats, blame: Floats, channels: Ints) -> Intervals:
    """`offsets`, `score` and `blame` have a row for each flagged point; `channels` names blame's columns."""
    starts = np.flatnonzero(np.diff(np.flatnonzero(flagged), prepend=-2) > 1)
    points = np.diff(starts, append=len(score))
    peak_score = np.maximum.reduceat(score, starts)
    at_peak = np.flatnonzero(score == np.repeat(peak_score, points))
    totals = np.add.reduceat(blame, starts)
    worst = np.argsort(-totals, axis=1, kind="stable")[:, :MOST_BLAMED]
    totals[~totals.any(axis=1)] = 1  # no channel stands out, so all share the blame
    shares = np.take_along_axis(totals / totals.sum(axis=1, keepdims=True), worst, axis=1)
    return Intervals(
        first=offsets[starts],
        last=offsets[starts + points - 1],
        peak=offsets[at_peak[np.searchsorted(at_peak, starts)]],
        peak_score=peak_score,
        points=points,
        channels=np.where(shares >= RELATIVE_BLAME * shares[:, :1], channels[worst], -1),
        shares=shares,
    )
