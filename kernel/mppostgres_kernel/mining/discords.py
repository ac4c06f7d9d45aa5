"""Discords: the windows farthest from their nearest neighbours (Keogh et al. 2005)."""

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..profiles import Profile
from ..profiles.joins import check_count, checked_mask
from .ranking import pick_apart


def top_discords(profile: Profile, k: int, *, skip: Mask | None = None) -> Ints:
    """Offsets of up to k discords that do not overlap, the farthest first. None is in `skip`."""
    check_count("k", k)
    distance = profile.distance
    if skip is not None:
        distance = np.where(checked_mask("skip", skip, len(distance)), np.nan, distance)
    return pick_apart(distance, profile.m, k, normalize=profile.normalize, largest=True)


def discord_score(distance: Floats, values: Floats, m: int, *, normalize: bool = True) -> Floats:
    """Distances on a scale that depends on neither m nor the sensor's unit.

    0 is an exact repeat, and 1 is the distance between two unrelated windows: sqrt(1 - correlation) if
    z-normalised, and otherwise measured in the standard deviation of `values`.
    """
    scaled = np.asarray(distance) / np.sqrt(2 * m)
    if normalize:
        return scaled
    known = values[np.isfinite(values)]
    largest = np.abs(known).max(initial=0.0)
    spread = np.std(known / largest) * largest if largest else 0.0  # the squares of the values may overflow
    return scaled / spread if spread else scaled
