"""One task of a join: the tiles of some spans of rows against some spans of columns."""

from typing import NamedTuple

import numpy as np

from mppostgres_kernel.arrays import Floats, Ints, Mask
from mppostgres_kernel.jit import inlined, inner, leaf
from mppostgres_kernel.profiles.keeper import Cells, Side, keep_nearest, set_bars
from mppostgres_kernel.profiles.simd import MOST_LANES, ROWS, VECTOR_BYTES
from mppostgres_kernel.profiles.sweep import (
    FIRST_BARRED,
    PLACE,
    Lanes,
    Terms,
    lay_out_columns,
    lay_out_rows,
    list_cells,
    strip_width,
    sweep,
)
from mppostgres_kernel.profiles.tile import (
    BAR,
    FIELDS,
    ROUNDING_32,
    ROUNDING_64,
    SEED,
    WEIGHT,
    Edge,
    F,
    G,
    read_tile,
    seed_tile,
)

_HIT_CELLS = 1 << 19
_CELLS_PER_MEASURE = 128  # float32 saves about one measured cell's time in every so many cells
_PADDING = (0.0, 0.0, np.nan, 0.0, 0.0, np.inf)  # by field, up to BAR


class Scratch(NamedTuple):
    """One thread's working memory, so that compiled code allocates nothing."""

    row_table: Floats
    column_table: Floats
    narrow: Lanes
    wide: Lanes
    hits: Ints
    cells: Cells


def allocate_scratch(longest: int, m: int, barred: int) -> Scratch:
    # Rows of this length do not all fall on the same cache sets.
    length = (longest // 1024 + 1) * 1024 + (2 * ROWS + 5) * MOST_LANES
    hit_cells = max(min(_HIT_CELLS, longest * longest), 2 * ROWS * length)

    def lanes(dtype: type) -> Lanes:
        edge = FIRST_BARRED + barred, length
        work: Floats = np.zeros((2, m + ROWS * MOST_LANES), dtype)
        return Lanes(_aligned(edge, dtype), _aligned(edge, dtype), work, _aligned((hit_cells,), dtype))

    places, hits = np.empty((hit_cells, 2), np.int64), np.empty((hit_cells // ROWS, 2), np.int64)
    cells = Cells(places, np.empty(hit_cells), np.empty(2 * length, np.int64), np.empty(2 * length))
    tables = np.empty((2, FIELDS + 1, length))
    return Scratch(tables[0], tables[1], lanes(np.float32), lanes(np.float64), hits, cells)


def _aligned(shape: tuple[int, ...], dtype: type) -> Floats:
    size = np.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + VECTOR_BYTES, np.uint8)
    skip = -raw.ctypes.data % VECTOR_BYTES
    return raw[skip : skip + size].view(dtype).reshape(shape)


@leaf
def search_block(
    a: Side,
    row_spans: Ints,
    b: Side,
    column_spans: Ints,
    excluded: tuple[int, int],
    scratch: Scratch,
    stop: Mask,
) -> None:
    """Offer every row i to every column j and back, except where excluded[0] <= j - i <= excluded[1]."""
    for row_span in range(len(row_spans)):
        for column_span in range(len(column_spans)):
            top, bottom = row_spans[row_span, 0], row_spans[row_span, 1]
            left, right = column_spans[column_span, 0], column_spans[column_span, 1]
            if stop[0] or (excluded[0] <= left - bottom + 1 and right - 1 - top <= excluded[1]):
                continue
            rows, columns, drift = read_tile(
                a.windows, (top, bottom), scratch.row_table, b.windows, (left, right), scratch.column_table
            )
            _mark_absent(a.members, rows)
            _mark_absent(b.members, columns)
            budget = rows.size * columns.size // _CELLS_PER_MEASURE + 4 * (rows.size + columns.size)
            tile = a, rows, b, columns, excluded, drift
            if not _search_tile(tile, scratch.narrow, ROUNDING_32, budget, scratch.hits, scratch.cells, stop):
                _search_tile(tile, scratch.wide, ROUNDING_64, np.inf, scratch.hits, scratch.cells, stop)


@inner
def _mark_absent(members: Mask, edge: Edge) -> None:
    present, weights = members[edge.start :], edge.table[WEIGHT]
    for k in range(edge.size):
        weights[k] = weights[k] if present[k] else np.nan


@inlined
def _search_tile(
    tile: tuple, lanes: Lanes, rounding: float, budget: float, hits: Ints, cells: Cells, stop: Mask
) -> bool:
    """Returns False, and gives up, once this precision has let more than `budget` cells through."""
    a, rows, b, columns, excluded, drift = tile
    width, next_row, roundings, terms = strip_width(columns, lanes), 0, 0.0, Terms(0, False, 0.0, 0)
    while next_row < rows.size and not stop[0]:
        # Bars only rise, so a tile is done once no window can gain from it.
        if not set_bars(a, rows, columns.start) | set_bars(b, columns, rows.start + next_row):
            break
        if next_row == 0:
            roundings = drift + seed_tile(a.windows, rows, b.windows, columns, lanes.work, stop)
            terms = Terms(a.windows.m, a.windows.normalize, roundings * rounding, a.radius)
            _prepare_seeds(rows, columns, excluded, terms.error, cells.anchor_rows)
            _lay_out(rows, a.barred, columns, b.barred, width, lanes)
        lay_out_rows(rows.table[BAR], rows.size, _PADDING[BAR], lanes.rows[BAR])
        lay_out_columns(columns.table[BAR], columns.size, width, _PADDING[BAR], False, lanes.columns[BAR])
        next_row, hit_count = sweep(lanes, next_row, rows.size, width, terms, hits)
        count = list_cells(lanes, hits, hit_count, width, cells.places, cells.scores)
        budget -= count
        if budget < 0:
            return False
        keep_nearest(a, rows, b, columns, cells, count, 2 * roundings * ROUNDING_64, stop)
    return True


@inner
def _prepare_seeds(
    rows: Edge, columns: Edge, excluded: tuple[int, int], error: float, anchor_rows: Ints
) -> None:
    """Raise every diagonal by the error bound, and sink those that are excluded."""
    corner, top, left = columns.start - rows.start, columns.table[SEED], rows.table[SEED]
    for k in range(1, columns.size):  # the sweep reads a diagonal one column before its seed
        top[k - 1] = -np.inf if excluded[0] <= corner + k <= excluded[1] else top[k] + error
    for k in range(rows.size):
        left[k] = -np.inf if excluded[0] <= corner - k <= excluded[1] else left[k] + error
    for k in range(rows.size + columns.size):
        anchor_rows[k] = -1


@inner
def _lay_out(
    rows: Edge, row_barred: Ints, columns: Edge, column_barred: Ints, width: int, lanes: Lanes
) -> None:
    for field in range(len(lanes.rows) if row_barred.shape[1] else BAR):
        source, padding = (field, _PADDING[field]) if field <= BAR else (FIELDS, 0.0)
        if field > BAR:
            _find_places(rows, row_barred, field, columns.start)
            _find_places(columns, column_barred, field, rows.start)
        lay_out_rows(rows.table[source], rows.size, padding, lanes.rows[field])
        lay_out_columns(
            columns.table[source], columns.size, width, padding, field in (F, G), lanes.columns[field]
        )


@inlined
def _find_places(edge: Edge, barred: Ints, field: int, other_start: int) -> None:
    for k in range(edge.size):
        edge.table[FIELDS, k] = (
            k if field == PLACE else barred[edge.start + k, field - FIRST_BARRED] - other_start
        )
