"""The signals that a call compares with each other: sensors, channels, and another series."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from mppostgres_kernel.errors import DataError, InputError
from mppostgres_kernel.profiles import Windows

from .limits import check_memory, check_pairs
from .listing import active_channels
from .outcome import Outcome
from .reading import read_other
from .request import Json, Request
from .series import Series

BYTES_PER_POINT = 100


class Signal(NamedTuple):
    series: Series
    channel: str
    windows: Windows

    def names(self, prefix: str = "") -> Json:
        names = {
            "series": self.series.source.name,
            "sensor": self.series.sensor or None,
            "channel": self.channel,
        }
        return {prefix + field: name for field, name in names.items()}


def _check(request: Request) -> None:
    source = request.source
    if len(source.survey) > 1 and len(source.value_columns) > 1:
        raise InputError(
            f'series "{source.name}" is a fleet with {len(source.value_columns)} channels',
            detail="Sensors are compared on one channel.",
            hint="Choose it with channels =>.",
        )
    sources = filter(None, (source, request.other))
    sizes = [seen["points"] for each in sources for seen in each.survey.values() for _ in each.value_columns]
    check_memory(sum(sizes) * BYTES_PER_POINT, f"comparing {len(sizes):,} signals")
    check_pairs((sum(sizes) ** 2 - sum(size**2 for size in sizes)) / 2)


def read_signals(request: Request, fleet: Iterator[Series], outcome: Outcome) -> list[Signal]:
    """Two or more, each with a window to compare."""
    _check(request)
    signals = []
    for series in chain(fleet, [read_other(request)] if request.other else []):
        try:
            signals += [
                Signal(series, *channel) for channel in active_channels(request, series, outcome).items()
            ]
        except DataError:
            if not series.sensor:
                raise
            outcome.remarks.append(f'sensor "{series.sensor}" is left out: it is shorter than m')
    if len(signals) < 2:
        raise InputError(
            f"comparing needs 2 signals with a usable window, and there are {len(signals)}",
            detail="; ".join(outcome.remarks[:5]) or None,
            hint="Pass a fleet, a table with several value columns, or a second series with other =>.",
        )
    return signals
