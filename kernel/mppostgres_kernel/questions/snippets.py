"""Snippets (Imani et al. 2018): the few stretches that best stand for the whole series."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, Mask
from ..errors import DataError, InputError
from ..execution import parallel_map, stage
from ..profiles import Windows, describe
from ..profiles.joins import check_count
from ..series.runs import find_runs
from .mpdist_profile import mpdist_profile

Narrow = NDArray[np.float32]

KEPT_BYTES = 1 << 29  # of candidates' profiles; the others are computed again for each snippet
LONGEST = 4096  # a thread holds some 50 m² bytes, and a cancel waits for as many cells


class Snippet(NamedTuple):
    offset: int
    applies: Mask  # the windows that are nearer to it than to any other snippet
    share: float  # of the windows that were mined


class _Candidates:
    """The series cut into stretches of m points, each with its MPdist to every window that is mined."""

    def __init__(self, values: Floats, parts: Windows, m: int) -> None:
        self._parts, self._m = parts, m
        starts, stops = find_runs(np.isfinite(values))
        usable, gaps = (np.append(0, np.cumsum(mask)) for mask in (parts.usable, ~np.isfinite(values)))
        width = m - parts.m + 1
        self.mined = (gaps[m:] == gaps[:-m]) & (2 * (usable[width:] - usable[:-width]) > width)
        grid = [at for start, stop in zip(starts, stops, strict=True) for at in range(start, stop - m + 1, m)]
        self.offsets: Ints = np.array([at for at in grid if self.mined[at]] or np.flatnonzero(self.mined)[:1])
        norms = parts.norm[parts.usable & (parts.norm > 0)]
        self._unit = np.sqrt(parts.m) if parts.normalize or not len(norms) else np.median(norms)
        self._kept: dict[int, Narrow] = {}

    def profile(self, offset: int) -> Narrow:
        """In units of a typical window's size, so that it fits float32."""
        if offset in self._kept:
            return self._kept[offset]
        distances = mpdist_profile(self._parts, offset, self._m)[self.mined] / self._unit
        profile = np.minimum(distances, 2.0 if self._parts.normalize else 1e6).astype(np.float32)
        if (len(self._kept) + 1) * profile.nbytes <= KEPT_BYTES:
            self._kept[offset] = profile
        return profile

    def areas(self, cover: Narrow) -> Iterator[float]:
        """For each, the area under the least of its profile and the cover."""

        def area(offset: int) -> float:
            return float(np.minimum(self.profile(offset), cover).sum(dtype=np.float64))

        return parallel_map(area, self.offsets.tolist(), len(self.offsets))


def find_snippets(
    values: Floats, m: int, k: int, part: int, *, normalize: bool = True, skip: Mask | None = None
) -> list[Snippet]:
    """Up to k, the most typical first. Stretches are compared by their windows of `part` points.

    `skip` names such windows to leave out.
    """
    check_count("k", k)
    check_lengths(len(values), m, part)
    parts = describe(values, part, normalize)
    candidates = _Candidates(
        values, parts if skip is None else parts._replace(usable=parts.usable & ~skip), m
    )
    cover = np.full(np.count_nonzero(candidates.mined), np.inf, np.float32)
    owner, offsets = np.full(len(cover), -1), list[int]()
    while len(offsets) < min(k, len(candidates.offsets)):
        with stage(0, 1 if not offsets else 0):
            offset = int(candidates.offsets[np.argmin(list(candidates.areas(cover)))])
            profile = candidates.profile(offset)
        nearer = profile < cover - 1e-6
        if not nearer.any():
            break
        owner[nearer], cover = len(offsets), np.minimum(cover, profile)
        offsets.append(offset)
    owners = np.full(len(candidates.mined), -1)
    owners[candidates.mined] = owner
    return [Snippet(at, owners == rank, float(np.mean(owner == rank))) for rank, at in enumerate(offsets)]


def check_lengths(points: int, m: int, part: int) -> None:
    if not 3 <= part <= m:
        raise InputError(
            f"part is {part} points, but must be from 3 to m, which is {m}",
            hint="Leave it out to use half of m.",
        )
    if m - part >= LONGEST:
        raise InputError(
            f"m is {m} points and part is {part}, but they may differ by less than {LONGEST}",
            hint="Downsample the series, or use a longer part.",
        )
    if 2 * m > points:
        raise DataError(
            f"m is {m} points, but the series has only {points}",
            detail="A snippet can be at most half as long as the series that it stands for.",
            hint="Use a smaller m.",
        )
