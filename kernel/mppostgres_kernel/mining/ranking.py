"""Picks the best of many scores again and again, while windows drop out."""

import math

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.arrays import Floats, Ints
from mppostgres_kernel.profiles.distance import tie_key

ABSENT = np.iinfo(np.int64).max


class Ranking:
    """Integer keys, of which the least is best and the earlier wins a tie. A pick costs about sqrt(count)."""

    def __init__(self, keys: Ints) -> None:
        self._width = math.isqrt(len(keys)) + 1
        self._table = np.full((self._width, self._width), ABSENT)
        self.keys = self._table.ravel()[: len(keys)]
        self.update(slice(None), keys)

    def update(self, offsets: Ints | slice, keys: Ints) -> None:
        self.keys[offsets] = keys
        self._least = self._table.min(axis=1)

    def best(self) -> int | None:
        row = int(self._least.argmin())
        return None if self._least[row] == ABSENT else row * self._width + int(self._table[row].argmin())

    def drop_around(self, offset: int, reach: int) -> None:
        """Drop all that are less than `reach` from `offset`."""
        start, end = max(0, offset - reach + 1), offset + reach
        self.keys[start:end] = ABSENT
        rows = slice(start // self._width, end // self._width + 1)
        self._least[rows] = self._table[rows].min(axis=1)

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
