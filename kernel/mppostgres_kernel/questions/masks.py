"""Choices of windows that several questions need."""

import numpy as np

from ..arrays import Ints, Mask
from ..series.runs import run_mask

SAMPLED_STRETCHES = 48


def overlapping(offsets: Ints, lengths: Ints | int, m: int, count: int) -> Mask:
    """Which of `count` windows of m points overlap one of these stretches."""
    return run_mask(offsets - m + 1, offsets + lengths, count)


def sample_windows(allowed: Mask, m: int) -> Mask:
    """A few stretches of the allowed windows, the same at every call. Each costs a join about one window."""
    offsets = np.flatnonzero(allowed)
    starts = np.random.default_rng(0).choice(offsets, min(SAMPLED_STRETCHES, len(offsets)), replace=False)
    return allowed & run_mask(starts, starts + max(8, m // 4), len(allowed))
