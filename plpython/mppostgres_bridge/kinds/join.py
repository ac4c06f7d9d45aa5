"""The join profile: each window of one series against all windows of another."""

from mppostgres_kernel.profiles import Profile, ab_join, update_ab_join
from mppostgres_kernel.series.clock import SAME_STEP

from ..blocks import describe_blocks, window_origins
from ..outcome import Outcome
from ..profile_rows import StoredProfile, profile_columns, profile_outcome, stored_profile
from ..request import Request
from ..series import Series

THREAD_SAFE = True


def pairs(request: Request, points: int) -> float:
    assert request.other is not None
    return points * sum(seen["points"] for seen in request.other.survey.values())


def _compute(request: Request, series: Series, other: Series, before: StoredProfile | None) -> Profile:
    m, normalize = request.m, request.normalize
    if before is None:
        return ab_join(series.values, other.values, m, normalize=normalize)
    origin = window_origins(before.part.state["blocks"], series, m)
    other_origin = window_origins(before.part.state["other_blocks"], other, m)
    previous = before.profile(request)
    return update_ab_join(series.values, other.values, m, previous, origin, other_origin, normalize=normalize)


def mine(request: Request, series: Series, other: Series) -> Outcome:
    offsets = series.window_offsets(request.m)
    other.window_offsets(request.m)
    before = stored_profile(request.previous, series)
    profile = _compute(request, series, other, before)
    outcome = profile_outcome(request, series, profile_columns(series, profile, offsets, other), before)
    outcome.state["other_blocks"] = describe_blocks(other)
    if (
        series.source.calendar
        and other.source.calendar
        and abs(series.points.step / other.points.step - 1) > SAME_STEP
    ):
        outcome.remarks.append(
            f"the steps differ, {series.step_text()} and {other.step_text()}: every => makes them equal"
        )
    return outcome
