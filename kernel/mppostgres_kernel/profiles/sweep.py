"""The inner loop. It bounds every cell of a tile, and lists the few that may be a nearest neighbour.

It decides nothing: `keeper.py` measures what it lists. So it can run in float32, on covariances that
were raised by their error bound and are never too low.

Each lane of a vector takes its own strip of the columns, so a step along a diagonal moves whole
registers and needs no shuffle. ROWS rows share each load of a column's terms. Every strip starts with
a copy of the ROWS columns before it, over which its diagonals get under way.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from mppostgres_kernel.arrays import Floats, Ints
from mppostgres_kernel.jit import inlined, inner
from mppostgres_kernel.profiles import simd
from mppostgres_kernel.profiles.distance import below_ties, score
from mppostgres_kernel.profiles.simd import ROWS, fma, load, load_down, maximum, minimum, store, where_above
from mppostgres_kernel.profiles.tile import BAR, FIELDS, LEVEL, SEED, WEIGHT, Edge, F, G

# A laid-out edge has an edge's rows up to BAR; then each window's place in its span; then one row for
# each neighbour that it may not take again, as a place in the other span.
PLACE, FIRST_BARRED = FIELDS - 1, FIELDS
_STEADY = 1.125  # rows whose norms differ by less share one quick test


class Lanes(NamedTuple):
    """Working memory of one precision."""

    rows: Floats
    columns: Floats
    work: Floats
    hit_scores: Floats  # a block for each hit


class Terms(NamedTuple):
    """What one tile's sweep depends on besides its edges."""

    m: int
    normalize: bool
    error: float  # bound on a covariance's error, by which the seeds were raised
    radius: int  # how far around a barred neighbour the bar reaches


@inlined
def strip_width(columns: Edge, lanes: Lanes) -> int:
    return max(ROWS, -(-columns.size // simd.lanes_of(lanes.columns)))


@inner
def lay_out_rows(source: Floats, size: int, padding: float, out: Floats) -> None:
    for k in range(size):
        out[k] = source[k]
    for k in range(ROWS):
        out[size + k] = padding


@inner
def lay_out_columns(source: Floats, size: int, width: int, padding: float, run_up: bool, out: Floats) -> None:
    """Column `lane * width + k` goes to step `ROWS + k`. The steps before hold padding, or the run-up."""
    lanes = simd.lanes_of(out)
    for lane in range(lanes):
        strip, steps = source[lane * width : max(size, lane * width)], out[ROWS * lanes + lane :]
        known = min(width, len(strip))
        for k in range(known):
            steps[k * lanes] = strip[k]
        for k in range(known, width):
            steps[k * lanes] = padding
    for at in range(0, ROWS * lanes, lanes):
        store(
            out,
            at,
            load(out, at + width * lanes - 1) if run_up else simd.bottom_row(simd.filled(out, padding)),
        )
        out[at] = padding


@inner
def sweep(
    lanes: Lanes, first_row: int, row_count: int, width: int, terms: Terms, hits: Ints
) -> tuple[int, int]:
    """Go down from `first_row` until the rows end or `hits` is full. Returns the next row and hit count."""
    rows, columns, step = lanes.rows, lanes.columns, simd.lanes_of(lanes.rows)
    f, g, weights, bars, above = columns[F], columns[G], columns[WEIGHT], columns[BAR], columns[SEED]
    i, count, room = first_row, 0, len(lanes.hit_scores) // (ROWS * step) - width
    while i < row_count and count <= room:
        for r in range(ROWS):
            store(above, r * step, load(above, (width + r) * step - 1))
            above[r * step] = rows[SEED, i + ROWS - 1 - r]
        row_f, row_g, covariances = load_down(rows[F], i), load_down(rows[G], i), simd.filled(rows, 0.0)
        up, (heaviest, lowest_bar) = simd.bottom_row(covariances), _quick_test(rows, i, terms.normalize)
        for at in range(0, (ROWS + width) * step, step):
            covariances = fma(row_f, load(g, at), fma(row_g, load(f, at), simd.pushed(up, covariances)))
            up = load(above, at)
            store(above, at, simd.bottom_row(covariances))
            best = maximum(simd.column_maxima(covariances), 0.0) * heaviest * load(weights, at)
            if simd.rarely_above(best, minimum(load(bars, at), lowest_bar)):
                scores = _scores(covariances, lanes, i, at, terms.normalize)
                if simd.rarely_above(scores, minimum(load(bars, at), load_down(rows[BAR], i))):
                    store(lanes.hit_scores, count * ROWS * step, scores)
                    hits[count, 0], hits[count, 1], count = i, at, count + 1
                    _raise_bars(covariances, lanes, i, at, terms)
                    heaviest, lowest_bar = _quick_test(rows, i, terms.normalize)
        i += ROWS
    return i, count


@inlined
def _quick_test(rows: Floats, i: int, normalize: bool) -> tuple[float, float]:
    """One weight and one bar that flatter all these rows. Where they differ too much, every cell passes."""
    heaviest, lightest, lowest_bar = rows.dtype.type(0), rows.dtype.type(np.inf), rows.dtype.type(np.inf)
    for r in range(ROWS):
        weight = rows[WEIGHT, i + r]
        heaviest = weight if weight > heaviest else heaviest
        lightest = weight if weight < lightest else lightest
        lowest_bar = min(lowest_bar, rows[BAR, i + r])
    if normalize and heaviest < _STEADY * lightest:
        return heaviest, lowest_bar
    return rows.dtype.type(0), rows.dtype.type(-np.inf)


@inlined
def _scores(covariances: Floats, lanes: Lanes, i: int, at: int, normalize: bool) -> Floats:
    row = load_down(lanes.rows[WEIGHT], i), load_down(lanes.rows[LEVEL], i)
    return score(
        covariances, row, (load(lanes.columns[WEIGHT], at), load(lanes.columns[LEVEL], at)), normalize
    )


@inlined
def _raise_bars(covariances: Floats, lanes: Lanes, i: int, at: int, terms: Terms) -> None:
    """A window's nearest neighbour scores at least what these cells surely do."""
    rows, columns = lanes.rows, lanes.columns
    sure = _scores(covariances - 2 * terms.error, lanes, i, at, terms.normalize)
    for_rows = for_columns = maximum(below_ties(sure, terms.m, terms.normalize), -np.inf)
    for field in range(FIRST_BARRED, len(rows)):
        apart = load(columns[PLACE], at) - load_down(rows[field], i)
        for_rows = where_above(maximum(apart, 0.0 - apart), terms.radius, for_rows, -np.inf)
        apart = load_down(rows[PLACE], i) - load(columns[field], at)
        for_columns = where_above(maximum(apart, 0.0 - apart), terms.radius, for_columns, -np.inf)
    simd.store_down(rows[BAR], i, maximum(for_rows, load_down(rows[BAR], i)))
    store(columns[BAR], at, maximum(simd.column_maxima(for_columns), load(columns[BAR], at)))


@inner
def list_cells(lanes: Lanes, hits: Ints, hit_count: int, width: int, cells: Ints, cell_scores: Floats) -> int:
    """The cells of these hits that still pass, now that the bars are higher."""
    step, count = simd.lanes_of(lanes.rows), 0
    for hit in range(hit_count):
        i, at = hits[hit, 0], hits[hit, 1]
        column_bars = load(lanes.columns[BAR], at)
        for r in range(ROWS):
            scores = lanes.hit_scores[(hit * ROWS + r) * step :]
            passing = simd.lanes_above(load(scores, 0), minimum(column_bars, lanes.rows[BAR, i + r]))
            while passing:
                lane = trailing_zeros(passing)
                cells[count, 0], cells[count, 1] = i + r, lane * width + at // step - ROWS
                cell_scores[count] = scores[lane]
                count, passing = count + 1, passing & (passing - 1)
    return count
