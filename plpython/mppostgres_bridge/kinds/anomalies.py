"""A detector's score for every point, with its flagged intervals and its patterns."""

from collections.abc import Callable

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.detectors import PARAMETERS, Detection, detect
from mppostgres_kernel.detectors.contract import too_little_health
from mppostgres_kernel.errors import LimitError

from ..listing import span_points
from ..outcome import Outcome
from ..request import Json, Request
from ..series import Series
from ..stored import stored_part

# So many of each list are stored unless more are asked for, which keeps a noisy result small.
STORED_DEPTH = 1000
LONGEST_LIST = 200_000


def mine(request: Request, series: Series) -> Outcome:
    method, given = request.options.get("method", "auto"), _parameters(request, series)
    healthy = _healthy_points(request, series)
    found = detect(series.points.values, method, normal_until=healthy, **given)
    at = series.offsets
    rows = {
        "idx": series.points.positions[at],
        "ts": series.points.times[at],
        "score": found.score[at],
        "is_anomaly": found.is_anomaly[at],
        "pattern": np.ma.masked_equal(found.pattern[at] + 1, 0),
    }
    outcome = Outcome(rows=[rows])
    lists: dict[str, tuple[int, Callable[[Series, Detection, int], list[Json]]]] = {
        "intervals": (len(found.intervals.first), _intervals),
        "patterns": (int(found.pattern.max()) + 1, _patterns),
    }
    before = stored_part(request.previous if request.storing else None, series.source, series.sensor)
    depths = outcome.state["depths"] = before.depths if before else {}
    for name, (count, describe) in lists.items():
        depth = _depth(request, name, count, depths.get(name, 0))
        depths[name] = max(depths.get(name, 0), request.wanted.get(name, 0))
        outcome.findings[name] = describe(series, found, depth) if depth else []
        outcome.covers[name] = depth if depth < count else np.iinfo(np.int32).max
    if healthy == len(found.score):
        outcome.remarks.append("no point lies after normal_until, so none is flagged")
    if method != "auto" and not series.sensor:
        outcome.remarks += _chosen(method, found, given)
    return outcome


def _parameters(request: Request, series: Series) -> Json:
    """The method's parameters, with lengths as counts of points."""
    return {
        name: span_points(request, series, name) if isinstance(value, dict) else value
        for name, value in request.options.items()
        if name in PARAMETERS
    }


def _healthy_points(request: Request, series: Series) -> int:
    if "normal_until" not in request.options:
        return 0
    count = int(np.searchsorted(series.points.times, request.options["normal_until"]))
    if not count:
        raise too_little_health(0)
    return count


def _chosen(method: str, found: Detection, given: Json) -> list[str]:
    chosen = [
        f"{name} = {value:.4g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in found.parameters.items()
        if given.get(name) != value and name != "seed"
    ]
    return [f"{method} with {', '.join(chosen)}"] if chosen else []


def _depth(request: Request, name: str, count: int, asked_before: int) -> int:
    kept = min(max(asked_before, STORED_DEPTH), LONGEST_LIST) if request.storing else 0
    depth = min(count, max(request.wanted.get(name, 0), kept))
    if depth > LONGEST_LIST:
        raise LimitError(
            f"there are {count:,} {name}, and a call returns at most {LONGEST_LIST:,}",
            hint="Ask for the highest with top =>, or read the rows of detectAnomalies.",
        )
    return depth


def _intervals(series: Series, found: Detection, depth: int) -> list[Json]:
    intervals, points, names = found.intervals, series.points, series.source.value_columns
    described = []
    for rank, at in enumerate(np.argsort(-intervals.peak_score, kind="stable")[:depth], 1):
        execution.checkpoint()
        first, last, peak = intervals.first[at], intervals.last[at], intervals.peak[at]
        blamed = [channel for channel in intervals.channels[at].tolist() if channel >= 0]
        described.append(
            series.place(first, last - first + 1)
            | series.moment(points.times[peak], "peak_at", "peak_key")
            | {
                "rank": rank,
                "points": intervals.points[at],
                "peak_idx": points.positions[peak],
                "peak_score": intervals.peak_score[at],
                "channels": [names[channel] for channel in blamed],
                "blame": intervals.shares[at, : len(blamed)].tolist(),
            }
        )
    return described


def _patterns(series: Series, found: Detection, depth: int) -> list[Json]:
    offsets = np.flatnonzero(found.pattern >= 0)
    _, first, sizes = np.unique(found.pattern[offsets], return_index=True, return_counts=True)
    last = np.zeros(len(sizes), np.int64)
    np.maximum.at(last, found.pattern[offsets], offsets)
    described = []
    for pattern in range(depth):
        execution.checkpoint()
        described.append(
            series.moment(series.points.times[offsets[first[pattern]]], "first_at", "first_key")
            | series.moment(series.points.times[last[pattern]], "last_at", "last_key")
            | {
                "pattern": pattern + 1,
                "score": found.score[last[pattern]],
                "points": sizes[pattern],
                "is_anomaly": found.is_anomaly[last[pattern]],
            }
        )
    return described
