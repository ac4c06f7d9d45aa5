"""A matrix profile as the rows of its table, and back."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from mppostgres_kernel.arrays import Ints
from mppostgres_kernel.profiles import Profile

from .blocks import describe_blocks, old_offsets
from .outcome import Outcome
from .request import Json, Request
from .series import Series
from .stored import StoredPart, stored_part

Columns = dict[str, np.ndarray]


def profile_columns(series: Series, profile: Profile, offsets: Ints, other: Series | None = None) -> Columns:
    return {
        "idx": series.points.positions[offsets],
        "ts": series.points.times[offsets],
        "nndist": profile.distance[offsets],
        "nnidx": (other or series).idx(profile.neighbour[offsets]),
    }


def _checksum(columns: Columns) -> int:
    total = 0
    for column in (
        columns["idx"],
        columns["ts"],
        np.nan_to_num(columns["nndist"], nan=-1.0),
        columns["nnidx"],
    ):
        total = crc32(np.ma.filled(column, 0).data, total)
    return total


@dataclass(frozen=True)
class StoredProfile:
    part: StoredPart
    columns: Columns

    def profile(self, request: Request) -> Profile:
        """At the offsets that its windows had when it was computed."""
        offsets, nn_idx = old_offsets(self.part.state["blocks"]), self.columns["nnidx"]
        neighbour_offsets = old_offsets(self.part.state.get("other_blocks", self.part.state["blocks"]))
        count = offsets[-1] + 2 - request.m
        distance, neighbour = np.full(count, np.nan), np.full(count, -1)
        rows = offsets[self.columns["idx"] - 1]
        distance[rows] = self.columns["nndist"]
        neighbour[rows] = np.where(nn_idx > 0, neighbour_offsets[nn_idx - 1], -1)
        return Profile(distance, neighbour, request.m, request.normalize)


def stored_profile(table: int | None, series: Series) -> StoredProfile | None:
    """None unless the table holds just what was written to it."""
    part = stored_part(table, series.source, series.sensor)
    if part is None:
        return None
    columns = part.columns(ts="ticks", nndist="float8", nnidx="int4")
    return StoredProfile(part, columns) if _checksum(columns) == part.state.get("checksum") else None


def _same_rows(old: Columns, new: Columns) -> tuple[Ints, Ints]:
    """The places, in each, of the rows that both hold."""
    places = np.minimum(np.searchsorted(old["idx"], new["idx"]), len(old["idx"]) - 1)
    same = np.ones(len(places), bool)
    for name, column in new.items():
        before, after = old[name][places], np.ma.filled(column, 0)
        same &= (before == after) | (before != before) & (after != after)
    return places[same], np.flatnonzero(same)


def profile_outcome(
    request: Request, series: Series, columns: Columns, before: StoredProfile | None
) -> Outcome:
    """Writes only the rows that differ from the stored ones."""
    if not request.storing:
        return Outcome(rows=[columns])
    state: Json = {"blocks": describe_blocks(series), "checksum": _checksum(columns)}
    if before is None or not before.part.row_count:
        return Outcome(rows=[columns], state=state)
    old_places, new_places = _same_rows(before.columns, columns)
    if not len(old_places):
        return Outcome(rows=[columns], state=state)
    changed = np.delete(np.arange(len(columns["idx"])), new_places)
    return Outcome(
        rows=[{name: column[changed] for name, column in columns.items()}],
        state=state,
        discard=np.delete(before.columns["idx"], old_places),
        kept_rows=len(old_places),
    )
