"""The multidimensional matrix profile, with the channels of each row named."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.profiles import Windows, describe
from mppostgres_kernel.questions.multi_profile import MultiProfile, channel_distances, multi_profile

from ..limits import check_memory
from ..outcome import Column, Outcome, array_literal
from ..request import Request
from ..series import Series

BYTES_PER_ROW = 100
BATCH_ROWS = 16_384


def pairs(request: Request, points: int) -> float:
    return len(request.source.value_columns) * points**2 / 2


def _rows(
    request: Request, series: Series, channels: list[Windows], profile: MultiProfile
) -> Iterator[dict[str, Column]]:
    names, sign = series.source.value_columns, -1 if request.options.get("farthest") else 1
    named = cache(lambda places: array_literal([names[place] for place in places]))
    every = series.window_offsets(request.m)
    for offsets in np.array_split(every, 1 + len(every) * len(names) // BATCH_ROWS):
        execution.checkpoint()
        neighbours, subsets = profile.neighbour[:, offsets], []
        for count, neighbour in enumerate(neighbours, 1):
            order = np.argsort(sign * channel_distances(channels, offsets, neighbour), axis=0, kind="stable")
            subsets.append([named(tuple(places)) for places in np.sort(order[:count], axis=0).T.tolist()])
        yield {
            "idx": np.repeat(series.points.positions[offsets], len(names)),
            "ts": np.repeat(series.points.times[offsets], len(names)),
            "dimensions": np.tile(np.arange(1, len(names) + 1), len(offsets)),
            "nndist": profile.distance[:, offsets].T.ravel(),
            "nnidx": series.idx(neighbours.T.ravel()),
            "channels": np.where(neighbours < 0, np.array(None), np.array(subsets, object)).T.ravel(),
        }
        named.cache_clear()


def mine(request: Request, series: Series) -> Outcome:
    names = series.source.value_columns
    rows = len(series.window_offsets(request.m)) * len(names)
    check_memory(
        rows * (BYTES_PER_ROW + sum(map(len, names))),
        f"a profile of {rows:,} rows",
        "Choose fewer channels =>.",
    )
    channels = [describe(values, request.m, request.normalize) for values in series.points.values.T]
    with execution.stage(0, 0.95):
        profile = multi_profile(channels, farthest=request.options.get("farthest", False))
    return Outcome(rows=_rows(request, series, channels, profile))
