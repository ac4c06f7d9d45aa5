"""Discords and motifs as the SQL types mppostgres.discord and mppostgres.motif."""

from collections.abc import Callable

import numpy as np

from mppostgres_kernel.arrays import Mask
from mppostgres_kernel.mining import Discord, Motif, discord_score

from .listing import left_out
from .outcome import Outcome
from .request import Json, Request
from .series import Series

# So many of each list are stored, so that a later call with another k stays in SQL.
STORED_DEPTH = 10
WITH_IDLE = "_with_idle"

Ranker = Callable[[int, Mask | None], list[Json]]


def describe_discords(request: Request, series: Series, discords: list[Discord]) -> list[Json]:
    m = request.m
    distances = np.array([found.distance for found in discords])
    scores = discord_score(distances, series.values, m, normalize=request.normalize)
    return [
        series.place(found.offset, m)
        | series.place(found.neighbour, m, "nn_")
        | {
            "rank": rank,
            "m": m,
            "distance": found.distance,
            "score": scores[rank - 1],
            "subsequence": series.values[found.offset : found.offset + m],
        }
        for rank, found in enumerate(discords, 1)
    ]


def describe_motifs(request: Request, series: Series, motifs: list[Motif]) -> list[Json]:
    m = request.m
    return [
        series.place(found.left, m, "left_")
        | series.place(found.right, m, "right_")
        | {
            "rank": rank,
            "m": m,
            "distance": found.distance,
            "left_part": series.values[found.left : found.left + m],
            "right_part": series.values[found.right : found.right + m],
        }
        for rank, found in enumerate(motifs, 1)
    ]


def add_lists(
    request: Request, series: Series, outcome: Outcome, depths: Json, rankers: dict[str, Ranker]
) -> None:
    """Ranks each list as deep as `depths` or the request asks, with or without the idle windows."""
    idle = left_out(request, series.values, request.m, outcome)
    for name in depths | request.wanted:
        if rank := rankers.get(name.removesuffix(WITH_IDLE)):
            depth = int(max(depths.get(name, 0), request.wanted.get(name, 0)))
            found = outcome.findings[name] = rank(depth, None if name.endswith(WITH_IDLE) else idle)
            outcome.state.setdefault("depths", {})[name] = depth
            # A list that ended early holds all there are.
            outcome.covers[name] = depth if len(found) == depth else np.iinfo(np.int32).max
