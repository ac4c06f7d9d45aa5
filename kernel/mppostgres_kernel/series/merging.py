"""Turns groups of consecutive rows into one point each. A group runs from its start to the next start."""

import numpy as np

from ..arrays import Floats, Ints
from ..execution import checkpoint
from .runs import run_offsets

BATCH_GROUPS = 16_384


def group_means(values: Floats, starts: Ints) -> Floats:
    """Each group's mean, leaving NaN out."""
    present = ~np.isnan(values)
    with np.errstate(all="ignore"):
        means = np.add.reduceat(np.where(present, values, 0), starts) / np.add.reduceat(present, starts)
    # Rounding must not turn a flat stretch into a shape, nor huge values overflow.
    return np.clip(means, np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts))


def distinct_means(values: Floats, starts: Ints) -> Floats:
    """The mean of each group's distinct values: resending a row, or reordering rows, changes nothing."""
    merged = values[starts]
    sizes = np.diff(starts, append=len(values))
    repeated = np.flatnonzero(sizes > 1)
    for first in range(0, len(repeated), BATCH_GROUPS):
        checkpoint()
        shared = repeated[first : first + BATCH_GROUPS]
        groups = np.repeat(shared, sizes[shared])
        rows = run_offsets(starts[shared], starts[shared] + sizes[shared])
        for channel in range(values.shape[1]):
            column = values[rows, channel]
            column = column[np.lexsort((column, groups))]
            column[1:][(column[1:] == column[:-1]) & (groups[1:] == groups[:-1])] = np.nan
            merged[shared, channel] = group_means(column, np.cumsum(sizes[shared]) - sizes[shared])
    return merged
