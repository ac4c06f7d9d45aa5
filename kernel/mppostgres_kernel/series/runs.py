"""Runs of consecutive offsets. A run goes from its start up to, and not including, its stop."""

import numpy as np

from ..arrays import Ints, Mask


def find_runs(mask: Mask) -> tuple[Ints, Ints]:
    """The starts and stops of the runs of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def run_offsets(starts: Ints, stops: Ints) -> Ints:
    """Every offset in these runs, run by run."""
    lengths = stops - starts
    return np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)


def run_mask(starts: Ints, stops: Ints, size: int) -> Mask:
    """True in these runs, which may be empty, overlap, or reach outside 0..size."""
    starts, stops = np.clip(starts, 0, size), np.clip(stops, 0, size)
    depth = np.zeros(size + 1, dtype=np.int32)
    np.add.at(depth, starts, 1)
    np.add.at(depth, np.maximum(starts, stops), -1)
    return np.cumsum(depth[:-1], dtype=np.int32) > 0


def typical_length(lengths: Ints) -> int:
    """The length of the run that a typical offset is in."""
    ordered = np.sort(lengths)
    return int(ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]) if len(ordered) else 0
