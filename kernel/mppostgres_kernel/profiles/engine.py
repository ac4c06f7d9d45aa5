"""The tile engine. Every join is a choice of rows, columns and diagonals, run block by block on threads."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock, local
from typing import NamedTuple

import numpy as np

from .. import execution
from ..arrays import Floats, Ints, Mask
from .block import allocate_scratch, search_block
from .dense import pair_distances
from .keeper import Side, merge
from .plan import BRIEF_WORK, Block, plan_join
from .spans import Layer
from .windows import Windows, coarsened

FAR = sys.maxsize // 4  # past every diagonal
NO_DIAGONALS = (FAR, -FAR)

# In cells: the least work that is worth the trip to a cluster, in all and for each point that must travel.
_CLUSTER_WORK, _CLUSTER_WORK_PER_POINT = 1 << 32, 1 << 13
_LEAST_COARSENING = 4
_GUESS_FROM = 8  # guessing pays once each window meets this many times m others
_NOTHING = np.empty(0), np.empty(0, np.int64)


@dataclass(frozen=True)
class Profile:
    """Each window's distance to its neighbour, and that neighbour's offset; NaN and -1 if it has none."""

    distance: Floats
    neighbour: Ints
    m: int
    normalize: bool


class Nearest:
    """The nearest neighbour found so far for each window of a series. Joins add to it."""

    def __init__(self, windows: Windows) -> None:
        self.windows, self._lock = windows, Lock()
        self.distance = np.full(len(windows.usable), np.inf)  # infinite while there is no neighbour
        self.neighbour = np.full(len(windows.usable), -1, np.int64)

    def between(self, start: int, end: int) -> tuple[Floats, Ints]:
        with self._lock:
            return self.distance[start:end].copy(), self.neighbour[start:end].copy()

    def offer(self, start: int, distance: Floats, neighbour: Ints) -> None:
        """Keep those of the neighbours, for the windows from `start` on, that are nearer."""
        with self._lock:
            merge(distance, neighbour, self.distance[start:], self.neighbour[start:], self.windows.normalize)

    def profile(self) -> Profile:
        distance = np.where(self.neighbour < 0, np.nan, self.distance)
        return Profile(distance, self.neighbour.copy(), self.windows.m, self.windows.normalize)


class Party(NamedTuple):
    """The rows or the columns of a join."""

    windows: Windows
    members: Mask
    nearest: Nearest | None = None  # None if its windows are only there to be found


class Join:
    """Rows against columns, but for the diagonals where excluded[0] <= column - row <= excluded[1].

    In a self-join, `barred[i]` may list neighbours that window i may not take, nor any within `radius`.
    `blocks` may be run in any order, and in any number of calls. `work` estimates their time, in cells.
    """

    def __init__(
        self,
        rows: Party,
        columns: Party,
        excluded: tuple[int, int] = NO_DIAGONALS,
        barred: Ints | None = None,
        radius: int = 0,
    ) -> None:
        self._rows, self._columns = (
            party._replace(members=party.members & party.windows.usable) for party in (rows, columns)
        )
        self._excluded, self._radius = (int(excluded[0]), int(excluded[1])), int(radius)
        self._barred = np.empty((0, 0), np.int64) if barred is None else np.ascontiguousarray(barred)
        self._plan = plan_join(self._rows[:2], self._columns[:2], self._excluded, execution.thread_count())
        self.blocks, self._thread = self._plan.blocks, local()
        self.work = sum(block.work for block in self.blocks)

    def run(self, blocks: Sequence[Block] | None = None) -> None:
        """Add these blocks, by default all, to what the parties know."""
        points = max(len(self._rows.members), len(self._columns.members))
        worth_a_trip = self.work >= max(_CLUSTER_WORK, _CLUSTER_WORK_PER_POINT * points)
        if blocks is None and worth_a_trip and (address := execution.scheduler()):
            from .remote import run_on_cluster

            rule = self._excluded, self._barred, self._radius
            run_on_cluster(address, self._rows, self._columns, rule, self.work)
            return
        if blocks is None:
            with execution.stage(0, 0):
                self.guess()
            blocks = self.blocks
        for _ in execution.parallel_map(self._search, blocks, len(blocks), brief=self.work < BRIEF_WORK):
            pass

    def _search(self, block: Block) -> None:
        if not hasattr(self._thread, "scratch"):
            self._thread.scratch = allocate_scratch(
                *self._plan.tile, self._rows.windows.m, self._barred.shape[1]
            )
        (rows, columns), scratch = self._copy_sides(block), self._thread.scratch
        search_block(
            rows,
            block.rows.spans,
            columns,
            block.columns.spans,
            self._excluded,
            scratch,
            execution.stop_flag(),
        )
        for side, party in (rows, self._rows), (columns, self._columns):
            if party.nearest:
                party.nearest.offer(side.start, side.distance, side.neighbour)

    def _copy_sides(self, block: Block) -> tuple[Side, Side]:
        """A task works on its own copy of what is known, so its inner loops need no lock."""
        rows, columns = block
        down, across = self._plan.row_layers[rows.layer], self._plan.column_layers[columns.layer]
        if self._rows.nearest is self._columns.nearest and block.on_diagonal:
            shared = self._side(
                down, self._rows.nearest, min(rows.start, columns.start), max(rows.end, columns.end)
            )
            return shared, shared._replace(windows=across.windows, members=across.members)
        return (
            self._side(down, self._rows.nearest, rows.start, rows.end),
            self._side(across, self._columns.nearest, columns.start, columns.end),
        )

    def _side(self, layer: Layer, nearest: Nearest | None, start: int, end: int) -> Side:
        known = nearest.between(start, end) if nearest else _NOTHING
        return Side(layer.windows, layer.members, bool(nearest), self._barred, self._radius, start, *known)

    def guess(self) -> None:
        """Offer each window the neighbour that it has in the same join of the series' coarse outlines.

        Without that, a window of a smooth series climbs to its neighbour through hundreds of better cells.
        """
        m, parties = self._rows.windows.m, (self._rows, self._columns)
        factor = math.isqrt(m) // 2
        fewest = min(np.count_nonzero(party.members) for party in parties)
        if factor < _LEAST_COARSENING or fewest < _GUESS_FROM * m or self._barred.size or not self.blocks:
            return
        if not any(map(_lacks_neighbours, parties)):
            return
        rows = _coarse_party(self._rows, factor)
        columns = rows if _same(*parties) else _coarse_party(self._columns, factor)
        Join(rows, columns, (-(-self._excluded[0] // factor), self._excluded[1] // factor)).run()
        _refine(rows, self._rows, self._columns, factor)
        if columns is not rows:
            _refine(columns, self._columns, self._rows, factor)


def _lacks_neighbours(party: Party) -> bool:
    if not party.nearest:
        return False
    return bool(
        2 * np.count_nonzero(party.members & (party.nearest.neighbour < 0)) > np.count_nonzero(party.members)
    )


def _same(a: Party, b: Party) -> bool:
    return a.windows is b.windows and a.nearest is b.nearest and np.array_equal(a.members, b.members)


def _coarse_party(party: Party, factor: int) -> Party:
    windows = coarsened(party.windows, factor)
    return Party(windows, party.members[::factor], Nearest(windows) if party.nearest else None)


def _refine(coarse: Party, own: Party, other: Party, factor: int) -> None:
    """Each window stays on the diagonal that its coarse one chose, which is therefore not excluded."""
    if not (coarse.nearest and own.nearest):
        return
    found, count = coarse.nearest.neighbour, len(own.members)
    guesses = (found[:, None] * factor + np.arange(factor)).ravel()[:count]
    guesses[~own.members | (guesses < 0) | ~np.append(other.members, False).take(guesses, mode="clip")] = -1
    distances = pair_distances(own.windows, np.arange(count), other.windows, guesses)
    own.nearest.offer(0, distances, np.where(distances < np.inf, guesses, -1))


def run_all(*joins: Join) -> None:
    """Run one after another, as one stage of progress."""
    done, work = 0, max(sum(join.work for join in joins), 1)
    for join in joins:
        with execution.stage(done / work, (done + join.work) / work):
            join.run()
        done += join.work
