"""The top motifs, each with all its occurrences."""

from mppostgres_kernel import execution
from mppostgres_kernel.questions.matches import find_motif_sets

from ..listing import add_list, left_out, wanted_count
from ..outcome import Outcome
from ..request import Request
from ..series import Series
from .profile import pairs, profile_of

__all__ = ["mine", "pairs"]


def mine(request: Request, series: Series) -> Outcome:
    outcome, m = Outcome(), request.m
    with execution.stage(0, 0.9):
        profile = profile_of(request, series)
    idle = left_out(request, series.values, m, outcome)
    with execution.stage(0.9, 1):
        sets = find_motif_sets(
            series.values, profile, wanted_count(request), request.options.get("max_distance"), skip=idle
        )
    occurrences = [
        series.place(at, m) | {"rank": rank, "occurrence": occurrence, "distance": distance, "m": m}
        for rank, found in enumerate(sets, 1)
        for occurrence, (at, distance) in enumerate(zip(*found, strict=True), 1)
    ]
    return add_list(series, outcome, "occurrences", occurrences)
