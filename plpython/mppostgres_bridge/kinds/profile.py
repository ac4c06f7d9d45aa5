"""The matrix profile of a series, with its top discords and motifs."""

from dataclasses import replace

import numpy as np

from mppostgres_kernel import execution
from mppostgres_kernel.arrays import Mask
from mppostgres_kernel.mining import Discord, top_discords, top_motifs
from mppostgres_kernel.profiles import Profile, self_join, update_self_join

from ..blocks import window_origins
from ..findings import STORED_DEPTH, Ranker, add_lists, describe_discords, describe_motifs
from ..outcome import Outcome
from ..profile_rows import StoredProfile, profile_columns, profile_outcome, stored_profile
from ..request import Json, Request
from ..series import Series

THREAD_SAFE = True
RUN_IN = 3  # window lengths


def pairs(request: Request, points: int) -> float:
    return points**2 / 2


def _history_masks(request: Request, series: Series) -> dict[str, Mask]:
    """With a range of history, the mined range asks and the history answers."""
    bound = request.source.grid.get
    if bound("history_since") is None and bound("history_until") is None:
        return {}
    return {
        "queries": series.windows_within(request.m, bound("since"), bound("until")),
        "candidates": series.windows_within(request.m, bound("history_since"), bound("history_until")),
    }


def compute_profile(request: Request, series: Series, options: Json, before: StoredProfile | None) -> Profile:
    masks, rank = _history_masks(request, series), options.get("neighbor", 1)
    shared: Json = {"normalize": request.normalize, "direction": options.get("direction", "both")}
    if before and before.part.fingerprint == series.fingerprint:
        return before.profile(request)
    if before and rank == 1 and not masks:
        origin = window_origins(before.part.state["blocks"], series, request.m)
        return update_self_join(series.values, request.m, before.profile(request), origin, **shared)
    shared |= masks
    return self_join(series.values, request.m, rank=rank, **shared)


def seasoned(request: Request, profile: Profile) -> Profile:
    """For discords. The first windows have hardly any past, so all of them would look new."""
    if "direction" not in request.options or request.options.keys() & {"history_since", "history_until"}:
        return profile
    way = 1 if request.options["direction"] == "past" else -1
    seen = np.cumsum(~np.isnan(profile.distance[::way]))[::way]
    return replace(profile, distance=np.where(seen > RUN_IN * profile.m, profile.distance, np.nan))


def profile_of(request: Request, series: Series) -> Profile:
    """The plain profile, for a kind that builds on it. It is read from its table where that is current."""
    series.window_offsets(request.m)
    return compute_profile(request, series, {}, stored_profile(request.profile, series))


def mine(request: Request, series: Series) -> Outcome:
    offsets = series.window_offsets(request.m)
    before = stored_profile(request.previous, series)
    with execution.stage(0, 0.97):
        profile = compute_profile(request, series, request.options, before)
    if masks := _history_masks(request, series):
        offsets = offsets[masks["queries"][offsets]]
    outcome = profile_outcome(request, series, profile_columns(series, profile, offsets), before)
    if masks and not masks["candidates"].any():
        outcome.remarks.append(f"the history range holds no window of {request.m} points")
    elif np.isnan(profile.distance).all():
        outcome.remarks.append(f"no two windows of {request.m} points are apart, free of gaps and not flat")

    def discords(k: int, skip: Mask | None) -> list[Json]:
        top = top_discords(seasoned(request, profile), k, skip=skip)
        return describe_discords(
            request, series, [Discord(at, profile.neighbour[at], profile.distance[at]) for at in top]
        )

    def motifs(k: int, skip: Mask | None) -> list[Json]:
        return describe_motifs(request, series, top_motifs(series.values, profile, k, skip=skip))

    rankers: dict[str, Ranker] = {"discords": discords}
    if not masks and not request.options.keys() & {"neighbor", "direction"}:
        rankers["motifs"] = motifs
    # On a short series the motifs cost as much as the profile, so a fleet's wait until they are asked for.
    depths = dict.fromkeys(["discords"] if series.source.id_column else rankers, STORED_DEPTH)
    depths |= before.part.depths if before else {}
    add_lists(request, series, outcome, depths if request.storing else {}, rankers)
    return outcome
