"""The join profile: each window of one series against all windows of another."""

from mppostgres_kernel.profiles import ab_join

from ..blocks import describe_blocks
from ..outcome import Outcome
from ..profile_rows import profile_columns, profile_outcome, stored_profile
from ..request import Request
from ..series import Series

SAME_STEP = 0.03


def pairs(request: Request, points: int) -> float:
    assert request.other is not None
    return points * sum(seen["rows"] for seen in request.other.survey.values())


def mine(request: Request, series: Series, other: Series) -> Outcome:
    offsets = series.window_offsets(request.m)
    other.window_offsets(request.m)
    before = stored_profile(request.previous, series)
    profile = ab_join(series.values, other.values, request.m, normalize=request.normalize)
    outcome = profile_outcome(request, series, profile_columns(series, profile, offsets, other), before)
    outcome.state["other_blocks"] = describe_blocks(other)
    if (
        series.source.calendar
        and other.source.calendar
        and abs(series.points.step / other.points.step - 1) > SAME_STEP
    ):
        outcome.remarks.append(
            f"its step is {series.step_text()} and the other's is {other.step_text()}; every => gives both the same"
        )
    return outcome
