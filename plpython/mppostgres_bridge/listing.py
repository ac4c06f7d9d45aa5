"""What the kinds share whose answer is a short list of stretches."""

import numpy as np

from mppostgres_kernel.arrays import Floats, Mask
from mppostgres_kernel.profiles import Windows, describe
from mppostgres_kernel.series import idle_windows

from .outcome import Outcome
from .request import Json, Request
from .series import Series

DEFAULT_K = 3


def wanted_count(request: Request) -> int:
    return int(request.options.get("k", DEFAULT_K))


def span_points(request: Request, series: Series, option: str) -> int | None:
    """An option that is a count or an interval, in this sensor's points."""
    if (span := request.options.get(option)) is None:
        return None
    return int(span["count"] if "count" in span else round(span["ticks"] / series.points.step))


def left_out(request: Request, values: Floats, m: int, outcome: Outcome) -> Mask:
    """The idle windows, unless the caller wants them. The NOTICE counts them."""
    if request.options.get("include_idle"):
        return np.zeros(len(values) - m + 1, bool)
    idle = idle_windows(values, m)
    outcome.counts["idle windows"] = outcome.counts.get("idle windows", 0) + int(np.count_nonzero(idle))
    return idle


def active_channels(request: Request, series: Series, outcome: Outcome) -> dict[str, Windows]:
    """Each channel's windows, with the idle ones unusable. A channel that has no others is left out."""
    series.window_offsets(request.m)
    channels = {}
    for name, values in zip(series.source.value_columns, series.points.values.T, strict=True):
        windows = describe(values, request.m, request.normalize)
        usable = windows.usable & ~left_out(request, values, request.m, outcome)
        if usable.any():
            channels[name] = windows._replace(usable=usable)
        else:
            owner = f' of sensor "{series.sensor}"' if series.sensor else ""
            outcome.remarks.append(
                f'"{name}"{owner} is left out: all its windows are flat, idle or hold a gap'
            )
    return channels


def add_list(
    series: Series, outcome: Outcome, name: str, items: list[Json], stretches: list[Json] | None = None
) -> Outcome:
    """Sets the findings, and a mppostgres.stretch_row for the rank, idx and m of each item or stretch."""
    outcome.findings[name] = items
    rank, idx, length = (
        np.array([each[field] for each in stretches or items], np.int64) for field in ("rank", "idx", "m")
    )
    first, last = (series.points.times[series.offsets[at - 1]] for at in (idx, idx + length - 1))
    outcome.rows = [{"rank": rank, "idx": idx, "ts": first, "end_ts": last}]
    return outcome
