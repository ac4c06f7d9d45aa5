"""What recurs and is still no motif: the filling between brief events, and drift.

Both arise in a signal that never rests. Where it does rest, its quiet shapes are real.
"""

import numpy as np

from ..arrays import Floats, Ints, Mask
from . import shapes
from .cutting import is_brief
from .tree import distinct_groups

FAINT = 8  # times less active than the events
QUIET = 2  # times less amplitude than the best motifs
MIN_DRIFT_SHARE = 0.15
MIN_MEMBERS = 10
TIGHT = 0.98  # members that correlate so with their mean are a shape, however quiet


def has_brief_events(values: Floats, starts: Ints, activity: Floats, m: int) -> bool:
    return is_brief(values, starts[activity >= np.median(activity)], m)


def filling(values: Floats, starts: Ints, activity: Floats, m: int) -> Mask:
    """Among brief events, the faint landmarks that are no such event themselves."""
    faint = np.flatnonzero(FAINT * activity < np.quantile(activity, 0.75))
    found = np.zeros(len(starts), dtype=bool)
    for rows in distinct_groups(values, starts[faint], m):
        found[faint[rows]] = len(rows) < MIN_MEMBERS or not is_brief(values, starts[faint[rows]], m)
    return found


def drift(values: Floats, starts: Ints, m: int, distance: Floats, leftmost: Mask) -> Mask:
    """The quiet landmarks, if they are many and have near neighbours but no shapes in common."""
    amplitude = shapes.amplitudes(values, starts, m)
    quiet = QUIET * amplitude < np.median(amplitude[leftmost[starts]])
    groups = [starts[quiet][rows] for rows in distinct_groups(values, starts[quiet], m)]
    shaped = sum(len(group) for group in groups if _is_shape(values, group, m, distance))
    return quiet & (quiet.mean() > MIN_DRIFT_SHARE and 3 * shaped < quiet.sum())


def _is_shape(values: Floats, group: Ints, m: int, distance: Floats) -> bool:
    if len(group) < MIN_MEMBERS:
        return False
    fit = np.median(shapes.distances_to(shapes.mean_shape(values, group, m), values, group))
    return bool(fit <= np.median(distance[group]) or fit <= shapes.as_distance(np.array(TIGHT), m))
