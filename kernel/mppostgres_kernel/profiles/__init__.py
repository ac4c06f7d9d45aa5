"""Matrix profiles and distances, on one tile engine. docs/engine.md explains it."""

from .dense import distance_block, distance_profile, pair_distances
from .engine import Profile
from .joins import Direction, ab_join, nearest_neighbours, self_join
from .update import update_ab_join, update_self_join
from .windows import Windows, describe

__all__ = [
    "Direction",
    "Profile",
    "Windows",
    "ab_join",
    "describe",
    "distance_block",
    "distance_profile",
    "nearest_neighbours",
    "pair_distances",
    "self_join",
    "update_ab_join",
    "update_self_join",
]
