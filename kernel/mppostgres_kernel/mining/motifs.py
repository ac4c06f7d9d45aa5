"""Motifs: the closest pairs of windows (Mueen et al. 2009)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.arrays import Floats, Ints, Mask
from mppostgres_kernel.errors import InputError
from mppostgres_kernel.mining.ranking import ABSENT, Ranking, distance_keys
from mppostgres_kernel.profiles import Profile, Windows, describe
from mppostgres_kernel.profiles.engine import Nearest
from mppostgres_kernel.profiles.joins import check_count, checked_mask, join_within

_FIRST_BATCH = 256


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
        self._neighbour = np.where(profile.neighbour < count, profile.neighbour, -1)

    @cached_property
    def _windows(self) -> Windows:
        return describe(self._values, self._m, self._normalize)

    def take_closest(self) -> Motif | None:
        batch = _FIRST_BATCH
        while (best := self._ranking.best()) is not None:
            execution.checkpoint()
            other = int(self._neighbour[best])
            if other >= 0 and self._ranking.keys[other] != ABSENT:
                self._ranking.drop_around(best, self._m)
                self._ranking.drop_around(other, self._m)
                return Motif(min(best, other), max(best, other), float(self._distance[best]))
            self._search_again(batch)
            batch *= 4
        return None

    def _search_again(self, batch: int) -> None:
        """Settle the `batch` best stale windows: find their neighbours, or that they cannot be next."""
        keys = self._ranking.keys
        free = keys != ABSENT
        stale = free & ~(free[self._neighbour] & (self._neighbour >= 0))
        # A pair that beats the best sound one has two windows with keys no greater than that one's.
        limit = keys.min(where=~stale, initial=ABSENT - 1)
        candidates = keys <= limit
        asking = _least(keys, np.flatnonzero(stale & candidates), batch)
        queries, nearest = np.zeros_like(free), Nearest(self._windows)
        queries[asking] = True
        with execution.stage(0, 0):
            join_within(nearest, queries, candidates).run()
        found = distance_keys(nearest.distance[asking], self._normalize)
        self._distance[asking] = nearest.distance[asking]
        self._neighbour[asking] = np.where(found <= limit, nearest.neighbour[asking], -1)
        self._ranking.update(asking, np.minimum(found, limit + 1))


def _least(keys: Ints, offsets: Ints, count: int) -> Ints:
    return offsets[np.argsort(keys[offsets], kind="stable")[:count]]
