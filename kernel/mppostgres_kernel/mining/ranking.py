"""Picks the best of many scores again and again, while windows drop out."""

import math

import numpy as np

from .. import execution
from ..arrays import Floats, Ints
from ..profiles.distance import tie_key

ABSENT = np.iinfo(np.int64).max


class Ranking:
    """Integer keys, of which the least is best and the earlier wins a tie. A pick costs about sqrt(count).

    It takes over the array that it is given.
    """

    def __init__(self, keys: Ints) -> None:
        self.keys, self._width = keys, math.isqrt(len(keys)) + 1
        self._least = np.empty(-(-len(keys) // self._width), np.int64)
        self._refresh(0, len(keys))

    def _refresh(self, start: int, end: int) -> None:
        first, last = start // self._width, -(-end // self._width)
        keys = self.keys[first * self._width : last * self._width]
        self._least[first:last] = np.minimum.reduceat(keys, np.arange(0, len(keys), self._width))

    def update(self, offsets: Ints, keys: Ints) -> None:
        self.keys[offsets] = keys
        self._refresh(int(offsets.min()), int(offsets.max()) + 1)

    def best(self) -> int | None:
        if self._least.min(initial=ABSENT) == ABSENT:
            return None
        start = int(self._least.argmin()) * self._width
        return start + int(self.keys[start : start + self._width].argmin())

    def drop_around(self, offset: int, reach: int) -> None:
        """Drop all that are less than `reach` from `offset`."""
        self.drop(max(0, offset - reach + 1), offset + reach)

    def drop(self, start: int, end: int) -> None:
        self.keys[start:end] = ABSENT
        self._refresh(start, end)

    def pick_apart(self, k: int, m: int) -> Ints:
        """Take out up to k offsets, best first, each at least m from the others."""
        picks: list[int] = []
        while len(picks) < k and (best := self.best()) is not None:
            execution.checkpoint()
            picks.append(best)
            self.drop_around(best, m)
        return np.array(picks, np.int64)


def distance_keys(distances: Floats, normalize: bool, *, largest: bool = False) -> Ints:
    """Keys for a Ranking. Distances equal to within rounding share one, and NaN or infinity is absent."""
    keys = tie_key(np.abs(distances), normalize)
    return np.where(np.isfinite(distances), -keys if largest else keys, ABSENT)


def pick_apart(distances: Floats, m: int, k: int, *, normalize: bool = True, largest: bool = False) -> Ints:
    """Offsets of up to k least (or largest) finite distances, best first, each at least m from the others."""
    return Ranking(distance_keys(distances, normalize, largest=largest)).pick_apart(k, m)
