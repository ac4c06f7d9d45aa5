"""GAME over a series' matrix profile. SQL labels the patterns, by cutting the tree that the report holds."""

import numpy as np

from mppostgres_kernel.groups.game import MotifGroups, discover_groups
from mppostgres_kernel.series import wholly_idle_windows

from ..outcome import Outcome
from ..placed_patterns import as_rows, recorded, spans
from ..request import Json, Request
from ..series import Series
from .profile import pairs, profile_of

__all__ = ["mine", "pairs"]


def _report(found: MotifGroups) -> Json:
    bins, mixture, tree = found.histogram, found.mixture, found.tree
    places, components, counts = (np.arange(len(each)) for each in (bins.counts, mixture.means, tree.cuts))
    return {
        "count": found.count,
        "leaves": tree.leaves,
        "cuts": tree.cuts,
        "histogram": as_rows(
            {
                "bin": places + 1,
                "low": bins.edges[:-1],
                "high": bins.edges[1:],
                "windows": bins.counts,
                "smoothed": bins.smoothed,
                "is_peak": np.isin(places, bins.peaks),
            }
        ),
        "components": as_rows(
            {
                "component": components + 1,
                "mean": mixture.means,
                "deviation": mixture.deviations,
                "weight": mixture.weights,
                "patterns": np.bincount(found.components, minlength=len(components)),
                "aic": np.full(len(components), mixture.aic),
            }
        ),
        "scores": as_rows(
            {
                "k": counts + 1,
                "distortion": tree.distortion,
                "calinski_harabasz": tree.calinski_harabasz,
                "is_chosen": counts + 1 == found.count,
            }
        ),
    }


def mine(request: Request, series: Series) -> Outcome:
    distance = profile_of(request, series).distance
    idle = wholly_idle_windows(series.values, request.m)
    components = request.wanted[series.sensor].get("components")
    found = discover_groups(series.values, distance, request.m, skip=idle, components=components)
    ids = {"pattern_id": np.arange(len(found.starts)) + 1, "idx": series.idx(found.starts)}
    return Outcome(
        findings={
            "patterns": as_rows(ids | spans(series, found.starts, found.lengths)),
            "report": [_report(found)],
        },
        counts={"idle windows": int(idle.sum())},
        state={"recorded": recorded(series)},
    )
