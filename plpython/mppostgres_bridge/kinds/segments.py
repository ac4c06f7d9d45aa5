"""The regimes of a series."""

import numpy as np

from mppostgres_kernel.segments import find_segments

from ..listing import add_list
from ..outcome import Outcome
from ..request import Request
from ..series import Series

THREAD_SAFE = True


def mine(request: Request, series: Series) -> Outcome:
    starts, m = find_segments(series.values, request.m or None, request.options.get("k"))
    firsts = np.append(1, series.points.positions[starts[1:]])
    lasts = np.append(firsts[1:] - 1, len(series.offsets))
    times = series.points.times[series.offsets]
    segments = [
        series.between(times[first - 1], times[last - 1])
        | {"segment": number, "idx": first, "points": last + 1 - first, "m": m}
        for number, (first, last) in enumerate(zip(firsts, lasts, strict=True), 1)
    ]
    stretches = [{"rank": each["segment"], "idx": each["idx"], "m": each["points"]} for each in segments]
    return add_list(series, Outcome(), "segments", segments, stretches)
