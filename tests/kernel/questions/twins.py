"""Slow, obvious twins of the routines in mppostgres_kernel.questions."""

import math

import numpy as np

from tests.kernel import naive


def matches(query, values, normalize=True, skip=()):
    """Every match, the nearest first."""
    m = len(query)
    distances, picks = naive.distance_matrix(query, values, m, normalize)[0], []
    for at in np.argsort(naive.rounded(distances, normalize), kind="stable"):
        if np.isfinite(distances[at]) and at not in skip and all(abs(at - pick) >= m for pick in picks):
            picks.append(at)
    return np.array(picks), distances[picks]


def chains(values, m, normalize=True):
    """Every chain, the longest first."""
    left, right = (naive.self_join(values, m, normalize, direction=side)[1] for side in ("past", "future"))
    following = {i: j for i, j in enumerate(right) if j >= 0 and left[j] == i}
    found = [[first] for first in sorted(following.keys() - following.values())]
    for chain in found:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return sorted(found, key=len, reverse=True)


def _mpdist_of(matrix, points):
    matrix = np.nan_to_num(matrix, nan=np.inf)
    nearest = np.sort(np.concatenate([matrix.min(axis=0), matrix.min(axis=1)]))
    return nearest[min(math.ceil(0.05 * points), len(nearest) - 1)]


def mpdist(a, b, m, normalize=True):
    return _mpdist_of(naive.distance_matrix(a, b, m, normalize), len(a) + len(b))


def mpdist_profile(values, offset, m, part, normalize=True):
    matrix, width = naive.distance_matrix(values[offset : offset + m], values, part, normalize), m - part + 1
    return np.array([_mpdist_of(matrix[:, at : at + width], 2 * m) for at in range(len(values) - m + 1)])


def snippets(values, m, k, part, normalize=True):
    """Their offsets and shares."""
    offsets = range(0, len(values) - m + 1, m)
    profiles, picks = np.array([mpdist_profile(values, at, m, part, normalize) for at in offsets]), []
    for _ in range(k):
        cover = profiles[picks].min(axis=0, initial=np.inf)
        picks.append(np.minimum(profiles, cover).sum(axis=1).argmin())
    owners = profiles[picks].argmin(axis=0)
    return [offsets[pick] for pick in picks], np.bincount(owners, minlength=k) / len(owners)


def consensus(fleet, m, normalize=True):
    """Its radius, series and offset."""
    entries = []
    for seed, values in enumerate(fleet):
        nearest = np.array(
            [naive.distance_matrix(values, other, m, normalize).min(axis=1) for other in fleet]
        )
        entries += [(round(each.max(), 9), each.sum(), seed, at) for at, each in enumerate(nearest.T)]
    radius, _, seed, offset = min(entries)
    return radius, seed, offset


def multi_profile(channels, m, normalize=True, farthest=False):
    matrices = np.array([naive.self_matrix(values, m, normalize) for values in channels])
    ordered = np.sort(np.where(np.isnan(matrices), np.inf, matrices), axis=0)[:: -1 if farthest else 1]
    means = ordered.cumsum(axis=0) / np.arange(1, len(channels) + 1)[:, None, None]
    found = [naive.nearest(np.where(np.isinf(mean), np.nan, mean), normalize) for mean in means]
    return tuple(map(np.array, zip(*found, strict=True)))
