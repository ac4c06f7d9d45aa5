"""Time series chains, link by link."""

from mppostgres_kernel.questions.chains import find_chains

from ..listing import add_list, left_out, wanted_count
from ..outcome import Outcome
from ..request import Request
from ..series import Series
from .profile import pairs

__all__ = ["mine", "pairs"]

THREAD_SAFE = True


def mine(request: Request, series: Series) -> Outcome:
    outcome, m = Outcome(), request.m
    series.window_offsets(m)
    idle = left_out(request, series.values, m, outcome)
    chains = find_chains(series.values, m, wanted_count(request), normalize=request.normalize, skip=idle)
    links = [
        series.place(at, m) | {"rank": rank, "link": link, "distance": step, "drift": drift, "m": m}
        for rank, chain in enumerate(chains, 1)
        for link, (at, step, drift) in enumerate(zip(*chain, strict=True), 1)
    ]
    return add_list(series, outcome, "links", links)
