"""Exact discords from the pruned search, with no full profile."""

import numpy as np

from mppostgres_kernel.arrays import Mask
from mppostgres_kernel.mining import Discord, find_discords

from ..findings import add_lists, describe_discords
from ..listing import DEFAULT_K
from ..outcome import Outcome
from ..request import Json, Request
from ..series import Series
from ..stored import stored_part
from .profile import pairs

__all__ = ["mine", "pairs"]

THREAD_SAFE = True


def mine(request: Request, series: Series) -> Outcome:
    series.window_offsets(request.m)
    before = stored_part(request.previous, series.source, series.sensor)
    rows: dict[int, Discord] = {}

    def discords(k: int, skip: Mask | None) -> list[Json]:
        found = find_discords(series.values, request.m, k, normalize=request.normalize, skip=skip)
        rows.update((each.offset, each) for each in found)
        return describe_discords(request, series, found)

    outcome = Outcome()
    depths = before.depths if before and request.storing else {}
    add_lists(
        request,
        series,
        outcome,
        depths or ({} if request.wanted else {"discords": DEFAULT_K}),
        {"discords": discords},
    )
    offsets = np.array(sorted(rows), np.int64)
    outcome.rows = [
        {
            "idx": series.points.positions[offsets],
            "ts": series.points.times[offsets],
            "nndist": np.array([rows[at].distance for at in offsets]),
            "nnidx": series.idx(np.array([rows[at].neighbour for at in offsets], np.int64)),
        }
    ]
    return outcome
