"""Exact discords without the whole profile.

Any neighbour bounds a window's distance from above, so a window can be dropped as soon as it has one
that is nearer than the k-th discord's (Yankov et al. 2008). The series is dealt into *rounds* of
candidates, each spread over all of it and twice the size of the one before. Most windows drop out
in the first few.
"""

from typing import NamedTuple

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.arrays import Floats, Ints, Mask
from mppostgres_kernel.mining.discords import top_discords
from mppostgres_kernel.mining.ranking import ABSENT, Ranking
from mppostgres_kernel.profiles import Windows, describe
from mppostgres_kernel.profiles.distance import tie_key
from mppostgres_kernel.profiles.engine import Join, Nearest, Party, run_all
from mppostgres_kernel.profiles.joins import check_count, excluded_diagonals, join_within, window_mask

_SHORTEST_STRETCH = 2048
_FEWEST_WINDOWS = 1 << 15  # below this, the profile is quicker
_GUESSED_ROUNDS = 5


class Discord(NamedTuple):
    offset: int
    neighbour: int
    distance: float


def find_discords(
    values: Floats, m: int, k: int, *, normalize: bool = True, skip: Mask | None = None
) -> list[Discord]:
    """What `top_discords` finds in `self_join(values, m)`, to the last bit."""
    check_count("k", k)
    windows = describe(values, m, normalize)
    wanted = windows.usable if skip is None else windows.usable & ~window_mask("skip", skip, windows)
    if len(wanted) >= _FEWEST_WINDOWS:
        return _Search(windows, wanted, k).run()
    nearest = Nearest(windows)
    join_within(nearest, windows.usable, windows.usable).run()
    return _discords_at(top_discords(nearest.profile(), k, skip=~wanted), nearest)


def _discords_at(offsets: Ints, nearest: Nearest) -> list[Discord]:
    return [Discord(int(at), int(nearest.neighbour[at]), float(nearest.distance[at])) for at in offsets]


class _Search:
    def __init__(self, windows: Windows, wanted: Mask, k: int) -> None:
        self._windows, self._wanted, self._k, self._nearest = windows, wanted, k, Nearest(windows)
        self._round_of = _deal(len(wanted), max(_SHORTEST_STRETCH, 4 * windows.m))
        self._rounds = int(self._round_of.max()) + 1
        # A window that has seen every round has its exact distance.
        self._seen = np.where(wanted, np.int8(0), np.int8(self._rounds))

    def run(self) -> list[Discord]:
        with execution.stage(0, 0):
            join_within(self._nearest, self._wanted, self._round_of < _GUESSED_ROUNDS).guess()
        # Probes may cost as much as the rounds have, and the first as much as one would.
        credit = len(self._wanted) * _SHORTEST_STRETCH * 2 if self._nearest.neighbour.max() >= 0 else 0
        while True:
            execution.checkpoint()
            exact, keys = self._seen == self._rounds, self._keys()
            leaders = Ranking(keys.copy()).pick_apart(self._k, self._windows.m)
            if exact[leaders].all():
                return _discords_at(leaders, self._nearest)
            contenders = self._contenders(keys, exact)
            probed = self._around(leaders[~exact[leaders]]) & contenders
            probe = join_within(
                self._nearest, probed, self._round_of >= self._seen[probed].min(initial=self._rounds)
            )
            if 0 < probe.work <= credit:
                with execution.stage(0, 0):
                    probe.run()
                self._seen[probed], credit = self._rounds, 0
            else:
                credit += self._play_round(contenders)

    def _keys(self) -> Ints:
        """Least for the farthest bound. A window with no neighbour leads until it has seen them all."""
        alone = (self._seen == self._rounds) & (self._nearest.neighbour < 0)
        return np.where(
            self._wanted & ~alone, -tie_key(self._nearest.distance, self._windows.normalize), ABSENT
        )

    def _contenders(self, keys: Ints, exact: Mask) -> Mask:
        """The windows whose bounds could still displace one of the best k among those that are exact."""
        m, contenders = self._windows.m, ~exact
        best = Ranking(np.where(exact, keys, ABSENT)).pick_apart(self._k, m)
        for offset in best:
            overlapping = slice(max(0, offset - m + 1), offset + m)
            contenders[overlapping] &= keys[overlapping] <= keys[offset]
        if len(best) == self._k:
            last = best[-1]
            contenders[:last] &= keys[:last] <= keys[last]
            contenders[last:] &= keys[last:] < keys[last]
        execution.checkpoint()
        return contenders

    def _around(self, offsets: Ints) -> Mask:
        """A few more rows cost a tile little, and the true peak is seldom just where the bounds' is."""
        near, reach = np.zeros_like(self._wanted), self._windows.m // 4
        for offset in offsets:
            near[max(0, offset - reach) : offset + reach + 1] = True
        return near

    def _play_round(self, contenders: Mask) -> int:
        """Show the hindmost contenders their next round, and return the work done."""
        turn = int(self._seen.min(where=contenders, initial=self._rounds))
        dealt, due = self._round_of == turn, self._seen == turn
        joins = [join_within(self._nearest, contenders & due, dealt)]
        # While few have dropped out, it is cheaper to serve both windows of each pair, as a profile does.
        others = ~dealt & ((self._round_of > turn) | due)
        both_ways = [
            Join(
                Party(self._windows, others, self._nearest),
                Party(self._windows, dealt, self._nearest),
                excluded_diagonals("both", self._windows.m),
            ),
            join_within(self._nearest, dealt, dealt),
        ]
        if sum(join.work for join in both_ways) < 1.5 * joins[0].work:
            joins = both_ways
            self._seen[due] += 1
            self._seen[dealt & (self._seen > turn)] = self._rounds
        else:
            self._seen[contenders & due] += 1
        with execution.stage(turn / self._rounds, (turn + 1) / self._rounds):
            run_all(*joins)
        return sum(join.work for join in joins)


def _deal(count: int, stretch: int) -> np.ndarray:
    """Each window's round. The last has every other stretch, the one before every fourth, and so on."""
    stretches = -(-count // stretch)
    last = (stretches - 1).bit_length()
    rounds = np.empty(stretches, np.int8)
    for earlier in range(last + 1):
        rounds[:: 1 << earlier] = last - earlier
    return np.repeat(rounds, stretch)[:count]
