"""Turns an m that is an interval, or left out, into a count of points."""

from collections.abc import Callable, Iterator

import numpy as np

from mppostgres_kernel.arrays import Floats
from mppostgres_kernel.errors import InputError
from mppostgres_kernel.groups.window import event_window, step_window
from mppostgres_kernel.series import choose_window

from ..outcome import Outcome
from ..request import Request
from ..series import Series

SAMPLED_SENSORS = 15
CHOOSERS = {"period": choose_window, "event": event_window, "step": step_window}


def _count(ticks: int, fleet: Iterator[Series]) -> int:
    seen = [(len(series.offsets), round(ticks / series.points.step), series.step_text()) for series in fleet]
    # A sensor with a few rows has no step to speak of, and will be skipped as too short.
    longest, its_count, _ = max(seen)
    steps = {count: step for length, count, step in seen if length >= max(3, min(its_count, longest))}
    if len(steps) > 1:
        raise InputError(
            f"m is an interval, but the sensors' steps run from {steps[max(steps)]} to {steps[min(steps)]}",
            detail="All sensors are mined with the same number of points.",
            hint=f"Add every => '{steps[min(steps)]}', or mine one sensor.",
        )
    if not steps:
        raise InputError("the series has fewer than 3 points", hint="Load more data first.")
    return min(steps)


def _choose(fleet: Iterator[Series], choose: Callable[[Floats], int]) -> int:
    """The median choice, in which a new or stuck sensor, whose value has seldom changed, has little say."""
    choices, weights = [], []
    for series in fleet:
        choices.append(choose(series.values))
        weights.append(1 + np.count_nonzero(np.abs(np.diff(series.values / 2)) > 0))
        if len(choices) == SAMPLED_SENSORS:
            break
    order = np.argsort(choices)
    return choices[order[np.searchsorted(np.cumsum(np.take(weights, order)), sum(weights) / 2)]]


def mine_all(request: Request, fleet: Iterator[Series]) -> Outcome:
    choose = CHOOSERS[request.wanted.get("window", "period")]
    m = _count(request.span["ticks"], fleet) if request.span else _choose(fleet, choose)
    return Outcome(findings={"window": [{"m": m}]})
