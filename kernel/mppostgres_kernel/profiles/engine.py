"""The tile engine. Every join is a choice of rows, columns and diagonals, run block by block on threads."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock, local
from typing import NamedTuple

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.arrays import Floats, Ints, Mask
from mppostgres_kernel.profiles.block import allocate_scratch, search_block
from mppostgres_kernel.profiles.keeper import Side, merge
from mppostgres_kernel.profiles.spans import cut_spans, span_costs
from mppostgres_kernel.profiles.windows import Windows

FAR = sys.maxsize // 4  # past every diagonal
NO_DIAGONALS = (FAR, -FAR)

_SHORTEST_TILE, _USUAL_TILE, _LONGEST_TILE = 1024, 4096, 32768
_BLOCK_CELLS = 1 << 30  # about 0.1 s of work, which dwarfs Python's share of a task
_BLOCKS_PER_THREAD = 8
_BRIEF_WORK = 1 << 22


@dataclass(frozen=True)
class Profile:
    """Each window's distance to its neighbour, and that neighbour's offset; NaN and -1 if it has none."""

    distance: Floats
    neighbour: Ints
    m: int
    normalize: bool


@dataclass
class Nearest:
    """The nearest neighbour found so far for each window of a series. Joins add to it."""

    windows: Windows
    distance: Floats = field(init=False)  # infinite while there is none
    neighbour: Ints = field(init=False)

    def __post_init__(self) -> None:
        count = len(self.windows.usable)
        self.distance, self.neighbour = np.full(count, np.inf), np.full(count, -1, np.int64)

    def profile(self) -> Profile:
        distance = np.where(self.neighbour < 0, np.nan, self.distance)
        return Profile(distance, self.neighbour.copy(), self.windows.m, self.windows.normalize)


class Party(NamedTuple):
    """The rows or the columns of a join."""

    windows: Windows
    members: Mask
    nearest: Nearest | None = None  # None if its windows are only there to be found


class Block(NamedTuple):
    row_spans: Ints
    column_spans: Ints


class Join:
    """Rows against columns, but for the diagonals where excluded[0] <= column - row <= excluded[1].

    In a self-join, `barred[i]` may list neighbours that window i may not take, nor any within `radius`.
    `blocks` may be run in any order, and in any number of calls; the nearest come first.
    `work` estimates the time of them all, in cells.
    """

    def __init__(
        self,
        rows: Party,
        columns: Party,
        excluded: tuple[int, int] = NO_DIAGONALS,
        barred: Ints | None = None,
        radius: int = 0,
    ) -> None:
        self._parties = [
            party._replace(members=party.members & party.windows.usable) for party in (rows, columns)
        ]
        self._excluded, self._radius = (int(excluded[0]), int(excluded[1])), int(radius)
        self._barred = np.empty((0, 0), np.int64) if barred is None else np.ascontiguousarray(barred)
        self._lock, self._thread = Lock(), local()
        self._plan()

    def _plan(self) -> None:
        m, tasks = self._parties[0].windows.m, _BLOCKS_PER_THREAD * execution.thread_count()
        row_count, column_count = (int(np.count_nonzero(party.members)) for party in self._parties)
        side = math.isqrt(row_count * column_count // tasks)
        # Seeds cost m a diagonal, so a long window wants long tiles; the error bound grows with them.
        self._longest = min(max(_USUAL_TILE, 8 * m), _LONGEST_TILE, max(side, _SHORTEST_TILE, 4 * m))
        rows, columns = (cut_spans(party.windows, party.members, self._longest) for party in self._parties)
        height, width = int(span_costs(rows, m).sum()), int(span_costs(columns, m).sum())
        cells = max(min(_BLOCK_CELLS, height * width // tasks), _BRIEF_WORK)
        row_groups = _groups(rows, m, max(math.isqrt(cells), cells // max(width, 1)))
        column_groups = _groups(columns, m, max(math.isqrt(cells), cells // max(height, 1)))
        blocks = (Block(down, across) for down in row_groups for across in column_groups)
        self.blocks = sorted(filter(self._has_cells, blocks), key=_is_off_diagonal)
        self.work = height * width * len(self.blocks) // max(len(row_groups) * len(column_groups), 1)

    def _has_cells(self, block: Block) -> bool:
        (top, bottom), (left, right) = map(_extent, block)
        return left - bottom + 1 < self._excluded[0] or right - 1 - top > self._excluded[1]

    def run(self, blocks: Sequence[Block] | None = None) -> None:
        """Add these blocks, by default all, to what the parties know."""
        blocks = self.blocks if blocks is None else blocks
        for _ in execution.parallel_map(self._search, blocks, len(blocks), brief=self.work < _BRIEF_WORK):
            pass

    def _search(self, block: Block) -> None:
        if not hasattr(self._thread, "scratch"):
            self._thread.scratch = allocate_scratch(
                self._longest, self._parties[0].windows.m, self._barred.shape[1]
            )
        rows, columns = sides = self._copy_sides(block)
        search_block(
            rows,
            block.row_spans,
            columns,
            block.column_spans,
            self._excluded,
            self._thread.scratch,
            execution.stop_flag(),
        )
        with self._lock:
            for side, party in zip(sides, self._parties, strict=True):
                if party.nearest:
                    held = party.nearest.distance[side.start :], party.nearest.neighbour[side.start :]
                    merge(side.distance, side.neighbour, *held, party.windows.normalize)

    def _copy_sides(self, block: Block) -> list[Side]:
        """A task works on its own copy of what is known, so its inner loops need no lock."""
        sides = []
        with self._lock:
            for (windows, members, nearest), (start, end) in zip(
                self._parties, map(_extent, block), strict=True
            ):
                known = (
                    (nearest.distance[start:end].copy(), nearest.neighbour[start:end].copy())
                    if nearest
                    else _NOTHING
                )
                sides.append(Side(windows, members, bool(nearest), self._barred, self._radius, start, *known))
        rows, columns = sides
        if self._parties[0].nearest is self._parties[1].nearest and _extent(block[0]) == _extent(block[1]):
            sides[1] = columns._replace(distance=rows.distance, neighbour=rows.neighbour)
        return sides


_NOTHING = np.empty(0), np.empty(0, np.int64)


def run_all(*joins: Join) -> None:
    """Run one after another, as one stage of progress."""
    done, work = 0, max(sum(join.work for join in joins), 1)
    for join in joins:
        with execution.stage(done / work, (done + join.work) / work):
            join.run()
        done += join.work


def _groups(spans: Ints, m: int, size: int) -> list[Ints]:
    """Runs of spans that cost about `size` each."""
    costs = span_costs(spans, m)
    group = (np.cumsum(costs) - costs) // size
    return np.split(spans, np.flatnonzero(np.diff(group)) + 1) if len(spans) else []


def _extent(spans: Ints) -> tuple[int, int]:
    return int(spans[0, 0]), int(spans[-1, 1])


def _is_off_diagonal(block: Block) -> bool:
    """Close windows are often alike, and good neighbours found early keep the sweep on its fast path."""
    (top, bottom), (left, right) = map(_extent, block)
    return left >= bottom or top >= right
