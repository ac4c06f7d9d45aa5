"""Ranking the pairs of meters that may have been swapped."""

from itertools import combinations

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mppostgres_kernel.cases.swaps import closest_matches, rank_swaps
from tests.datasets import dataset


def shapes(values, m):
    windows = sliding_window_view(values, m)
    return (windows - windows.mean(axis=1, keepdims=True)) / windows.std(axis=1, keepdims=True)


def test_closest_matches_agree_with_the_naive_ones():
    rng = np.random.default_rng(0)
    heads, tails = ([rng.normal(size=size) for size in sizes] for sizes in ((90, 16, 200), (40, 70, 16)))
    heads[0][30] = tails[1][5] = np.nan
    expected = [
        [np.nanmin(np.linalg.norm(shapes(head, 16)[:, None] - shapes(tail, 16), axis=2)) for tail in tails]
        for head in heads
    ]
    np.testing.assert_allclose(closest_matches(heads, tails, 16), expected)


def test_idle_meters_do_not_match_each_other():
    t = np.arange(2000)
    meters = [np.where(t % 1000 < 300, t % 2, 100 * np.sin(t / period)) for period in (3, 5, 8)]
    closest = closest_matches([each[:1000] for each in meters], [each[1000:] for each in meters], 50)
    assert closest[~np.eye(3, dtype=bool)].min() > 3


def test_exact_repeats_give_finite_scores():
    first, *rest = rank_swaps(np.array([[0.0, 5, 5], [5, 4, 0], [5, 0, 4]]), 3)
    assert (first.one, first.other) == (1, 2)
    assert all(np.isfinite(swap.forward * swap.backward) for swap in rest)


@pytest.mark.parametrize(("m", "share"), [(168, 1.0), pytest.param(24, 0.9, marks=pytest.mark.long)])
def test_every_swap_of_two_phoenix_meters(m, share):
    meters = np.loadtxt(dataset("bdg/phoenix_2015.csv.gz"), delimiter=",", skiprows=1, usecols=range(1, 21)).T
    closest = closest_matches(meters[:, :7500], meters[:, 7500:], m)
    found = []
    for pair in combinations(range(20), 2):
        # Swapping two tails swaps two columns.
        tails = np.arange(20)
        tails[list(pair)] = pair[::-1]
        (first,) = rank_swaps(closest[:, tails], 1)
        found.append((first.one, first.other) == pair)
    assert np.mean(found) >= share
