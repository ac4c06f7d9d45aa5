"""Search: the stretches most like a query."""

import numpy as np

from mppostgres_kernel.arrays import Floats, Mask
from mppostgres_kernel.errors import InputError
from mppostgres_kernel.questions.matches import find_matches
from mppostgres_kernel.series.clock import SAME_STEP

from ..outcome import Outcome
from ..request import Request
from ..series import Series

THREAD_SAFE = True
SHORTEST_QUERY = 3


def _checked(query: Floats) -> Floats:
    if query.ndim != 1:
        raise InputError(f"the query has {query.ndim} dimensions", hint="Pass a flat array of values.")
    if len(query) < SHORTEST_QUERY:
        raise InputError(
            f"the query has {len(query)} points, but needs at least {SHORTEST_QUERY}",
            hint="Pass a longer array, or a range that holds more rows.",
        )
    return query


def _range_in(request: Request, series: Series) -> list[int]:
    return [int(np.searchsorted(series.points.times, tick)) for tick in request.options["query_range"]]


def _query(request: Request, series: Series, origin: Series) -> Floats:
    if "query" in request.options:
        return _checked(np.array(request.options["query"], np.float64))
    start, stop = _range_in(request, origin)
    query, stride = _checked(origin.values[start:stop]), series.points.step / origin.points.step
    if abs(stride - 1) <= SAME_STEP or not np.isfinite(query).all():
        return query
    # At this sensor's own step, so that a match lasts as long as the query.
    return np.interp(np.arange(0, len(query) - 0.5, stride), np.arange(len(query)), query)


def _own_windows(request: Request, series: Series, origin: Series, m: int) -> Mask | None:
    """The windows that overlap the query itself."""
    if "query" in request.options or origin.sensor != series.sensor:
        return None
    start, stop = _range_in(request, series)
    own = np.zeros(len(series.values) - m + 1, bool)
    own[max(0, start - m + 1) : stop] = start < stop
    return own


def mine(request: Request, series: Series, origin: Series | None = None) -> Outcome:
    query = _query(request, series, origin or series)
    m = len(query)
    series.window_offsets(m)
    found = find_matches(
        query,
        series.values,
        request.options.get("k"),
        float(request.options.get("max_distance", np.inf)),
        normalize=request.normalize,
        skip=_own_windows(request, series, origin or series, m),
    )
    matches = [
        series.place(at, m)
        | {"rank": rank, "distance": distance, "m": m, "subsequence": series.values[at : at + m]}
        for rank, (at, distance) in enumerate(zip(*found, strict=True), 1)
    ]
    return Outcome(findings={"matches": matches})
