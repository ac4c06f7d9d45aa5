"""Slow, obvious twins of the engine's routines: every window against every other, by definition."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def shapes(values, m, normalize=True):
    """Each window as the vector that distances are taken between; NaN if it has no distance."""
    windows = sliding_window_view(np.where(np.isfinite(values), values, np.nan), m)
    if not normalize:
        return windows
    _, exponents = np.frexp(np.abs(windows).max(axis=1, keepdims=True))
    windows = np.ldexp(windows, -exponents)  # exact, and keeps the squares in range
    centred = windows - windows[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    return centred / np.where(spread > 0, spread, np.nan)


def distance_matrix(values, other, m, normalize=True):
    columns = shapes(other, m, normalize)
    with np.errstate(over="ignore"):
        length = (lambda rows: np.linalg.norm(rows, axis=1)) if normalize else _safe_length
        return np.array([length(columns - row) for row in shapes(values, m, normalize)])


def _safe_length(rows):
    return np.minimum(np.hypot.reduce(rows, axis=1), 1e308) + np.where(np.isnan(rows).any(axis=1), np.nan, 0)


def rounded(distances, normalize=True):
    """Equal for distances that are equal to within rounding; infinite for none."""
    lifted = distances**2 + 0.125 if normalize else distances
    shift = 29 - np.maximum(np.frexp(lifted)[1], np.finfo(np.float64).minexp + 1)
    return np.where(np.isnan(distances), np.inf, np.ldexp(np.floor(np.ldexp(lifted, shift) + 0.5), -shift))


def self_matrix(values, m, normalize=True, direction="both", queries=None, candidates=None):
    matrix = distance_matrix(values, values, m, normalize)
    ahead = np.arange(len(matrix)) - np.arange(len(matrix))[:, None]
    matrix[{"both": abs(ahead), "future": ahead, "past": -ahead}[direction] <= m // 2] = np.nan
    if queries is not None:
        matrix[~queries] = np.nan
    if candidates is not None:
        matrix[:, ~candidates] = np.nan
    return matrix


def nearest(matrix, normalize=True, rank=1, radius=0):
    """Each row's distance and column, after striking out all within `radius` of the lower ranks."""
    matrix = matrix.copy()
    for _ in range(rank):
        neighbour = rounded(matrix, normalize).argmin(axis=1)
        distance = matrix[np.arange(len(matrix)), neighbour]
        matrix[abs(np.arange(matrix.shape[1]) - neighbour[:, None]) <= radius] = np.nan
    return distance, np.where(np.isnan(distance), -1, neighbour)


def self_join(values, m, normalize=True, rank=1, **options):
    return nearest(self_matrix(values, m, normalize, **options), normalize, rank, m // 2)


def top_discords(distance, m, k, normalize=True):
    picks = []
    for i in np.argsort(-rounded(distance, normalize), kind="stable"):
        if not np.isnan(distance[i]) and all(abs(i - pick) >= m for pick in picks):
            picks.append(int(i))
    return picks[:k]


def top_motifs(values, m, k, normalize=True, skip=None):
    free = None if skip is None else ~skip
    keys, pairs = rounded(self_matrix(values, m, normalize, "future", free, free), normalize), []
    while len(pairs) < k and np.isfinite(keys.min()):
        pairs.append(tuple(map(int, np.unravel_index(keys.argmin(), keys.shape))))
        for offset in pairs[-1]:
            overlapping = slice(max(0, offset - m + 1), offset + m)
            keys[overlapping] = keys[:, overlapping] = np.inf
    return pairs


def assert_profile(profile, expected):
    np.testing.assert_allclose(profile.distance, expected[0], rtol=1e-9, atol=1e-9 * profile.normalize)
    np.testing.assert_array_equal(profile.neighbour, expected[1])
