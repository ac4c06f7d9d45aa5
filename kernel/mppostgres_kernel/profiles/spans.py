"""Cuts a series' windows into spans: the edges of tiles."""

import numpy as np

from mppostgres_kernel.arrays import Ints, Mask
from mppostgres_kernel.jit import leaf
from mppostgres_kernel.profiles.windows import GAINS, Windows

# A running covariance keeps the rounding error of the loudest window that it has passed. Beside a
# window this much quieter, that error would let too many cells through the sweep.
_LOUDNESS_RANGE = 1024.0


def cut_spans(windows: Windows, members: Mask, longest: int, within: tuple[int, int] | None = None) -> Ints:
    """Rows of (start, end) that cover the members, and skip any stretch that costs more than a new tile."""
    first, last = map(int, within or (0, len(members)))
    spans = np.empty((np.count_nonzero(members[first:last]), 2), np.int64)
    return spans[: _cut(windows, members, first, last, longest, _overhead(windows.m), spans)].copy()


def span_costs(spans: Ints, m: int) -> Ints:
    """The time that each adds to a join, in windows."""
    return spans[:, 1] - spans[:, 0] + _overhead(m)


def _overhead(m: int) -> int:
    """Reading and seeding a tile's edge takes about as long as sweeping this many more windows."""
    return 64 + m // 2


@leaf
def _cut(
    windows: Windows, members: Mask, first: int, last: int, longest: int, widest_hole: int, spans: Ints
) -> int:
    count, start, end, loudest, quietest = 0, 0, -widest_hole - 1, 0.0, np.inf
    for i in range(first, last):
        if not members[i] and i - end > widest_hole:
            continue
        loudness = windows.norm[i] * GAINS[2 - windows.magnitude[i]]
        loudest = max(loudest, loudness)
        if not members[i]:
            continue
        quietness = loudness if loudness > 0 else np.inf
        quietest = min(quietest, quietness)
        if i - end > widest_hole or i - start >= longest or loudest > _LOUDNESS_RANGE * quietest:
            count, start, loudest, quietest = count + 1, i, loudness, quietness
            spans[count - 1, 0] = start
        spans[count - 1, 1] = end = i + 1
    return count
