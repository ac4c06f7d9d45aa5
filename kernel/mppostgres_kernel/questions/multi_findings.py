"""Motifs and discords of several channels, with the channels that take part."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..errors import DataError
from ..execution import stage
from ..mining import pick_apart
from ..profiles import Windows
from ..profiles.engine import Nearest
from ..profiles.joins import check_count, join_within
from .masks import overlapping, sample_windows
from .multi_profile import MultiProfile, channel_distances, multi_profile

TOLERANCE = 1.3  # a channel shares a motif if it matches about as well as its windows usually do


class Finding(NamedTuple):
    offset: int
    neighbour: int
    distance: float  # the mean over the dimensions of its profile
    channels: Ints  # the most telling first
    distances: Floats  # in those channels


def _check(channels: list[Windows], k: int, dimensions: int | None) -> None:
    check_count("k", k)
    if dimensions is not None:
        check_count("dimensions", dimensions)
        if dimensions > len(channels):
            raise DataError(
                f"dimensions is {dimensions}, but only {len(channels)} channels can be mined",
                hint="Pass a smaller number, or leave it out.",
            )


def _sharing_limit(windows: Windows) -> float:
    nearest, queries = Nearest(windows), sample_windows(windows.usable, windows.m)
    with stage(0, 0):
        join_within(nearest, queries, windows.usable).run()
    if not (found := nearest.neighbour >= 0).any():
        return 0.0
    size = np.sqrt(windows.m) if windows.normalize else np.median(windows.norm[queries])
    # At a distance of one window's size the correlation is 1/2; noise seldom does better.
    return float(np.clip(TOLERANCE * np.median(nearest.distance[found]), 0.1 * size, size))


def _closest_pair(channels: list[Windows], profile: MultiProfile, d: int, taken: Ints) -> Finding | None:
    m, neighbour = channels[0].m, profile.neighbour[d - 1]
    used = overlapping(taken, m, m, len(neighbour))
    free = np.where(used | used[neighbour], np.nan, profile.distance[d - 1])
    for offset in pick_apart(free, m, 1, normalize=channels[0].normalize):
        left, right = sorted((int(offset), int(neighbour[offset])))
        distances = channel_distances(channels, np.array([left]), np.array([right]))[:, 0]
        nearest = np.argsort(distances, kind="stable")[:d]
        return Finding(left, right, float(distances[nearest].mean()), nearest, distances[nearest])
    return None


def multi_motifs(channels: list[Windows], k: int, dimensions: int | None = None) -> list[Finding]:
    """Up to k closest pairs, in so many dimensions or in as many as share each."""
    _check(channels, k, dimensions)
    profile, motifs = multi_profile(channels), list[Finding]()
    limits = np.array([np.inf if dimensions else _sharing_limit(windows) for windows in channels])
    while len(motifs) < k:
        taken = np.array([motif[:2] for motif in motifs], np.int64).ravel()
        for d in [dimensions] if dimensions else range(len(channels), 0, -1):
            pair = _closest_pair(channels, profile, d, taken)
            if pair and (d == 1 or (pair.distances <= limits[pair.channels]).all()):
                motifs.append(pair)
                break
        else:
            break
    return motifs


def multi_discords(channels: list[Windows], k: int, dimensions: int | None = None) -> list[Finding]:
    """Up to k windows farthest from their neighbours, in their worst `dimensions` channels or in all.

    In all, the channels named are those that are much farther from the neighbour than they usually are.
    """
    _check(channels, k, dimensions)
    profile = multi_profile(channels, farthest=dimensions is not None)
    offsets = np.arange(profile.distance.shape[1])
    # A channel that is flat or missing for a while must not hide a fault in the others.
    rows = (
        dimensions - 1 if dimensions else np.maximum(np.count_nonzero(profile.neighbour >= 0, axis=0) - 1, 0)
    )
    distance, neighbour = profile.distance[rows, offsets], profile.neighbour[rows, offsets]
    sample = np.flatnonzero(sample_windows(neighbour >= 0, channels[0].m))
    usual = np.ma.median(np.ma.masked_invalid(channel_distances(channels, sample, neighbour[sample])), axis=1)
    top = pick_apart(distance, channels[0].m, k, normalize=channels[0].normalize, largest=True)
    discords = []
    for offset, distances in zip(top, channel_distances(channels, top, neighbour[top]).T, strict=True):
        blame = np.where(np.isfinite(distances), distances - (0 if dimensions else usual.filled(0)), -np.inf)
        count = dimensions or max(1, np.count_nonzero(blame >= blame.max() / 2))
        named = np.argsort(-blame, kind="stable")[:count]
        discords.append(
            Finding(int(offset), int(neighbour[offset]), distance[offset], named, distances[named])
        )
    return discords
