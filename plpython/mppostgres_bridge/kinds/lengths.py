"""Discords or motifs of any length from m to max_m."""

from dataclasses import replace

import numpy as np

from mppostgres_kernel.mining import Motif
from mppostgres_kernel.questions.lengths import (
    Contender,
    Entry,
    best_of_lengths,
    discord_contender,
    motif_contender,
    pruned_contender,
)
from mppostgres_kernel.series import idle_windows

from ..findings import WITH_IDLE, describe_discords, describe_motifs
from ..listing import add_list
from ..outcome import Outcome
from ..request import Json, Request
from ..series import Series
from .pan import window_lengths
from .profile import compute_profile, seasoned

NEEDS_PROFILE = {"neighbor", "direction", "history_since", "history_until"}


def _contender(request: Request, series: Series, name: str) -> Contender:
    values, m = series.values, request.m
    idle = np.zeros(len(values) - m + 1, bool) if name.endswith(WITH_IDLE) else idle_windows(values, m)
    if name.startswith("motifs"):
        return motif_contender(values, compute_profile(request, series, {}, None), idle)
    if request.options.keys() & NEEDS_PROFILE:
        profile = compute_profile(request, series, request.options, None)
        return discord_contender(values, seasoned(request, profile), idle)
    return pruned_contender(values, m, idle, request.normalize)


def _describe(request: Request, series: Series, entry: Entry) -> Json:
    if isinstance(entry.finding, Motif):
        return describe_motifs(replace(request, m=entry.m), series, [entry.finding])[0]
    return describe_discords(replace(request, m=entry.m), series, [entry.finding])[0]


def mine(request: Request, series: Series) -> Outcome:
    ((name, k),) = request.options["lists"].items()
    lengths = window_lengths(request, series)
    winners = best_of_lengths(
        len(series.values), lengths, lambda m: _contender(replace(request, m=m), series, name), k
    )
    items = [_describe(request, series, entry) | {"rank": rank} for rank, entry in enumerate(winners, 1)]
    stretches = [
        {"rank": rank, "idx": series.points.positions[at], "m": entry.m}
        for rank, entry in enumerate(winners, 1)
        for at in entry.offsets
    ]
    return add_list(series, Outcome(), name, items, stretches)
