"""MPdist between one stretch of a series and every stretch of its length."""

import numpy as np

from ..arrays import Floats, Ints
from ..execution import checkpoint
from ..jit import inner, leaf
from ..profiles import Windows, distance_block
from .likeness import mpdist_rank

BLOCK_CELLS = 1 << 18
_LARGEST = np.iinfo(np.int64).max


def mpdist_profile(parts: Windows, offset: int, m: int) -> Floats:
    """For the m points at `offset`, which hold several windows of `parts`. Infinite if too few are usable."""
    width = m - parts.m + 1
    out, rank = np.empty(len(parts.usable) - width + 1), mpdist_rank(2 * m, 2 * width)
    step = max(BLOCK_CELLS // width, 4 * width)
    for start in range(0, len(out), step):
        checkpoint()
        stop = min(start + step, len(out))
        block = distance_block(parts, parts, (start, stop + width - 1), (offset, offset + width))
        # Distances are not negative, so their bits order as they do; and loops on integers vectorise.
        scratch = np.empty((width + 2, width), np.int64)
        _select(
            block.view(np.int64), rank, scratch, np.empty(2 * width, np.int64), out[start:stop].view(np.int64)
        )
    return out


@leaf
def _select(block: Ints, rank: int, scratch: Ints, nearest: Ints, out: Ints) -> None:
    """out[i] has this rank among the row and column minima of the square block[i : i + width].

    A column's sliding minimum is that of a suffix of one run of rows and a prefix of the next (van Herk).
    """
    width = block.shape[1]
    suffixes, prefix, found = scratch[: width + 1], scratch[width + 1], 0
    columns, rows = nearest[:width], nearest[width:]
    suffixes[width] = _LARGEST
    for row in range(width - 1):
        rows[row] = least(block[row])
    for first in range(0, len(out), width):
        for row in range(width - 1, -1, -1):
            _lower(suffixes[row + 1], block[first + row], suffixes[row])
        prefix[:] = _LARGEST
        for row in range(min(width, len(out) - first)):
            newest = block[first + row + width - 1]
            for column in range(width):
                prefix[column] = min(prefix[column], newest[column])
            _lower(suffixes[row], prefix, columns)
            rows[row - 1] = least(newest)
            found = out[first + row] = _of_rank(nearest, rank, found)


@inner
def _lower(a: Ints, b: Ints, out: Ints) -> None:
    for k in range(len(out)):
        out[k] = min(a[k], b[k])


@inner
def least(keys: Ints) -> int:
    found = _LARGEST
    for k in range(len(keys)):
        found = min(found, keys[k])
    return found


@inner
def _of_rank(keys: Ints, rank: int, guess: int) -> int:
    """Walks from the guess to the key of this rank. The last position's answer is rarely far from it."""
    while True:
        below = up_to = 0
        for k in range(len(keys)):
            below += keys[k] < guess
            up_to += keys[k] <= guess
        if below <= rank < up_to:
            return guess
        # Flipping every bit reverses the order, so one loop steps either way.
        flip, step = (0 if up_to <= rank else -1), _LARGEST
        for k in range(len(keys)):
            key = keys[k] ^ flip
            step = min(step, key if key > guess ^ flip else _LARGEST)
        guess = step ^ flip
