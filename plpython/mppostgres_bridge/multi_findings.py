"""Motifs and discords of several channels as the SQL type mppostgres.multi_finding."""

from collections.abc import Callable

from mppostgres_kernel.errors import DataError
from mppostgres_kernel.profiles import Windows
from mppostgres_kernel.questions.multi_findings import Finding

from .listing import active_channels, add_list, wanted_count
from .outcome import Outcome
from .request import Request
from .series import Series

Finder = Callable[[list[Windows], int, int | None], list[Finding]]


def mine_channels(find: Finder, request: Request, series: Series) -> Outcome:
    outcome, m = Outcome(), request.m
    channels = active_channels(request, series, outcome)
    if not channels:
        raise DataError(
            f'every window of {m} points of series "{series.source.name}" is flat, idle or holds a gap',
            hint="Use a smaller m, or see qualityReport().",
        )
    names = list(channels)
    found = find(list(channels.values()), wanted_count(request), request.options.get("dimensions"))
    items = [
        series.place(each.offset, m)
        | series.place(each.neighbour, m, "nn_")
        | {
            "rank": rank,
            "m": m,
            "distance": each.distance,
            "channels": [names[place] for place in each.channels],
            "channel_distances": each.distances,
        }
        for rank, each in enumerate(found, 1)
    ]
    return add_list(series, outcome, "found", items)
