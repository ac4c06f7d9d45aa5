"""Motifs: the closest pairs of windows (Mueen et al. 2009)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import execution
from ..arrays import Floats, Ints, Mask
from ..errors import InputError
from ..profiles import Profile, Windows, describe, pair_distances
from ..profiles.engine import Nearest
from ..profiles.joins import check_count, checked_mask, join_within
from .ranking import ABSENT, Ranking, distance_keys

_FIRST_BATCH = 256
_FEW_PAIRS = 1 << 21  # times m


class Motif(NamedTuple):
    left: int
    right: int
    distance: float


def top_motifs(values: Floats, profile: Profile, k: int, *, skip: Mask | None = None) -> list[Motif]:
    """Up to k pairs. Each is the closest among windows that are not skipped and overlap no earlier pair.

    `profile` is the self-join of `values`, in both directions and of rank 1.
    """
    check_count("k", k)
    pairs, motifs = _Pairs(values, profile, skip), list[Motif]()
    while len(motifs) < k and (motif := pairs.take_closest()):
        motifs.append(motif)
    return motifs


class _Pairs:
    """The windows still free, ranked by a key that is exact while their neighbour is free too.

    When the neighbour goes, the key stays as a lower bound, and the window is *stale*. It is searched
    for again only if that bound comes to the top.
    """

    def __init__(self, values: Floats, profile: Profile, skip: Mask | None) -> None:
        count = len(profile.distance)
        if len(values) != count + profile.m - 1:
            raise InputError(
                f"the profile has {count} windows of {profile.m}, but the series has {len(values)} points",
                hint="Pass the series that the profile was computed from.",
            )
        keys = distance_keys(profile.distance, profile.normalize)
        if skip is not None:
            keys[checked_mask("skip", skip, count)] = ABSENT
        self._values, self._m, self._normalize = values, profile.m, profile.normalize
        self._ranking, self._distance = Ranking(keys), profile.distance.copy()
        self._neighbour = np.clip(profile.neighbour, -1, count)

    @cached_property
    def _windows(self) -> Windows:
        return describe(self._values, self._m, self._normalize)

    def take_closest(self) -> Motif | None:
        batch = _FIRST_BATCH
        while (best := self._ranking.best()) is not None:
            execution.checkpoint()
            other = int(self._neighbour[best])
            if 0 <= other < len(self._neighbour) and self._ranking.keys[other] != ABSENT:
                self._ranking.drop_around(best, self._m)
                self._ranking.drop_around(other, self._m)
                return Motif(min(best, other), max(best, other), float(self._distance[best]))
            self._search_again(batch)
            batch *= 4
        return None

    def _search_again(self, batch: int) -> None:
        """Settle the `batch` best stale windows: find their neighbours, or that they cannot be next."""
        keys = self._ranking.keys
        stale = np.append(keys == ABSENT, True)[self._neighbour]
        # A pair that beats the best sound one has two windows with keys no greater than that one's.
        limit = min(np.where(stale, ABSENT, keys).min(), ABSENT - 1)
        candidates = np.flatnonzero(keys <= limit)
        asking = candidates[stale[candidates]]
        asking = asking[np.argsort(keys[asking], kind="stable")[:batch]]
        search = (
            _nearest_by_pairs if len(asking) * len(candidates) * self._m < _FEW_PAIRS else _nearest_by_join
        )
        self._distance[asking], neighbours = search(self._windows, asking, candidates)
        found = distance_keys(self._distance[asking], self._normalize)
        self._neighbour[asking] = np.where(found <= limit, neighbours, -1)
        self._ranking.update(asking, np.minimum(found, limit + 1))


def _nearest_by_pairs(windows: Windows, asking: Ints, candidates: Ints) -> tuple[Floats, Ints]:
    """For a handful of windows, setting up a join costs more than measuring every pair."""
    rows, columns = np.repeat(asking, len(candidates)), np.tile(candidates, len(asking))
    columns[np.abs(rows - columns) <= windows.m // 2] = -1
    distances = pair_distances(windows, rows, windows, columns).reshape(len(asking), -1)
    best = distance_keys(distances, windows.normalize).argmin(axis=1)
    return distances[np.arange(len(asking)), best], candidates[best]


def _nearest_by_join(windows: Windows, asking: Ints, candidates: Ints) -> tuple[Floats, Ints]:
    masks, nearest = np.zeros((2, len(windows.usable)), np.bool_), Nearest(windows)
    masks[0, asking] = masks[1, candidates] = True
    with execution.stage(0, 0):
        join_within(nearest, masks[0], masks[1]).run()
    return nearest.distance[asking], nearest.neighbour[asking]
