"""Turns an m that is an interval, or left out, into a count of points."""

from collections.abc import Iterator
from statistics import median_low

from mppostgres_kernel.errors import DataError, InputError
from mppostgres_kernel.series import choose_window

from ..outcome import Outcome
from ..request import Request
from ..series import Series

SAMPLED_SENSORS = 15


def _count(ticks: int, fleet: Iterator[Series]) -> int:
    steps = {
        round(ticks / series.points.step): series.step_text() for series in fleet if len(series.offsets) > 2
    }
    if len(steps) > 1:
        raise InputError(
            f"m is an interval, but the sensors' steps run from {steps[max(steps)]} to {steps[min(steps)]}",
            detail="All sensors are mined with the same number of points.",
            hint=f"Add every => '{steps[min(steps)]}', or mine one sensor.",
        )
    if not steps:
        raise InputError("the series has fewer than 3 points", hint="Load more data first.")
    return min(steps)


def _choose(fleet: Iterator[Series]) -> int:
    choices, failures = [], []
    for series in fleet:
        try:
            choices.append(choose_window(series.values))
        except DataError as error:
            failures.append(error)
        if len(choices) == SAMPLED_SENSORS:
            break
    if not choices:
        raise failures[0]
    return median_low(choices)


def mine_all(request: Request, fleet: Iterator[Series]) -> Outcome:
    m = _count(request.span["ticks"], fleet) if request.span else _choose(fleet)
    return Outcome(findings={"window": [{"m": m}]})
