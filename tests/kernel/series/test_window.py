"""The window chosen from the data."""

import numpy as np
import pytest

from mppostgres_kernel.series import choose_window
from mppostgres_kernel.series.window import _variogram
from tests.datasets import dataset


def cycles(period, count=20_000, noise=0.2):
    phase = np.arange(count) * 2 * np.pi / period
    return np.sin(phase) + 0.5 * np.sin(2 * phase) + noise * np.random.default_rng(0).normal(size=count)


def test_the_variogram_agrees_with_the_naive_one():
    values = cycles(20, 200) + np.arange(200) / 9
    values[[3, 50, 51]] = np.nan
    found = _variogram(values)
    np.testing.assert_allclose(found[1:], [np.nanvar(values[k:] - values[:-k]) for k in range(1, len(found))])


@pytest.mark.parametrize("period", [12, 24, 100, 1440])
@pytest.mark.parametrize("dirt", ["none", "trend", "error codes", "outage", "tiny units"])
def test_the_period_is_chosen(period, dirt):
    values, t = cycles(period), np.arange(20_000)
    values = {
        "none": values,
        "trend": values + t / 200,
        "error codes": np.where(t % 777 == 0, 3.4e38, values),
        "outage": np.where(abs(t - 9000) < 500, np.nan, values),
        "tiny units": values * 1e-12,
    }[dirt]
    assert choose_window(values) == pytest.approx(period, rel=0.02)


def test_a_short_period_is_taken_several_times():
    assert choose_window(cycles(7)) == 14


def test_a_machine_that_starts_late():
    assert choose_window(np.r_[np.zeros(140_000), cycles(60, 140_000)]) == 60


def test_appending_rows_seldom_changes_the_choice():
    walk = np.random.default_rng(0).normal(size=20_000).cumsum()
    for values in (cycles(60), walk, np.diff(walk)):
        assert len({choose_window(values[:count]) for count in range(5000, 20_000, 1500)}) == 1


def test_windows_fit_between_the_gaps():
    values = cycles(300)
    values[::50] = np.nan
    assert 10 <= choose_window(values) <= 25


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 9, 40, 1000])
def test_series_without_a_period(count):
    for values in (np.ones(count), np.full(count, np.nan), np.arange(count) / 3, cycles(1, count)):
        assert 4 <= choose_window(values) <= max(4, count // 4)


@pytest.mark.parametrize(
    ("name", "column", "period"),
    [("bdg/zurich_2013", 1, 168), ("bdg/phoenix_2015", 1, 24), ("hydraulic/sensors", 4, 60)],
)
def test_real_periods(name, column, period):
    values = np.loadtxt(dataset(f"{name}.csv.gz"), delimiter=",", skiprows=1, usecols=column)
    assert choose_window(values) == period
