"""Compiles the engine."""

import numpy as np

from . import describe, distance_profile, pair_distances, self_join


def warm_up() -> None:
    values, m = np.sin(np.arange(64.0)), 8
    profile, windows = self_join(values, m), describe(values, m)
    distance_profile(values[:m], values)
    pair_distances(windows, profile.neighbour, windows, profile.neighbour)
