"""The one suite that every method passes."""

import numpy as np
import pytest

from mppostgres_kernel.detectors import METHODS, detect
from mppostgres_kernel.errors import DataError, InputError
from mppostgres_kernel.execution import configure

FAULT = slice(700, 780)
every_method = pytest.mark.parametrize("method", METHODS)


def machine(channels=3, count=1200):
    """Noisy sines, with a stretch in which channel 1 runs high."""
    random = np.random.default_rng(1)
    values = np.sin(np.arange(count)[:, None] * 2 * np.pi / 25 + np.arange(channels))
    values += random.normal(0, 0.1, values.shape)
    values[FAULT, 1] += 6 + random.normal(0, 1, 80)
    return values


def with_holes(values):
    values[np.random.default_rng(2).random(values.shape) < 0.38] = np.nan
    return values


def with_error_codes(values):
    values[[100, 101, 102], [0, 1, 2]] = 1.7e308, -3.4e38, np.inf
    return values


AWKWARD = {
    "constant channel": lambda: np.column_stack([machine(), np.full(1200, 7.0)]),
    "identical channels": lambda: machine()[:, [1, 1]],
    "empty channel": lambda: np.column_stack([machine(), np.full(1200, np.nan)]),
    "empty cells": lambda: with_holes(machine()),
    "wide": lambda: with_holes(machine(313)[400:1000]),
    "error codes": lambda: with_error_codes(machine()),
    "whole numbers": lambda: machine().round(),
    "mostly zero": lambda: (machine()[:, 1:2] > 3).astype(float),
    "sixteen points": lambda: machine()[:16],
}


@every_method
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_gives_finite_scores_in_any_units(method, case):
    values = AWKWARD[case]()
    found = detect(values, method)
    assert np.array_equal(np.isfinite(found.score), np.isfinite(values).any(axis=1))
    assert not found.is_anomaly[np.isnan(found.score)].any()
    rescaled = detect(values * np.resize([1e-9, 1, 1e-4], values.shape[1]), method)
    np.testing.assert_allclose(rescaled.score, found.score, rtol=1e-4, atol=1e-6)


@every_method
@pytest.mark.parametrize("normal_until", [0, 500])
def test_a_plain_fault_is_flagged_and_its_channel_blamed(method, normal_until):
    found = detect(machine(), method, normal_until=normal_until)
    worst = found.intervals.peak_score.argmax()
    assert found.intervals.first[worst] < FAULT.stop + 25 and found.intervals.last[worst] > FAULT.start - 25
    assert found.intervals.channels[worst, 0] == 1
    assert not found.is_anomaly[:normal_until].any()


@pytest.mark.parametrize("method", [name for name in METHODS if name != "bitmap"])  # it sees only changes
def test_a_healthy_stretch_exposes_a_fault_that_is_the_majority(method):
    values = machine()
    values[400:] += 8
    found = detect(values, method, normal_until=350)
    assert np.mean(found.is_anomaly == (np.arange(1200) >= 400)) > 0.9


@every_method
def test_a_constant_series_has_no_anomaly(method):
    found = detect(np.full((300, 2), 3.0), method)
    assert np.isfinite(found.score).all() and not found.is_anomaly.any() and not len(found.intervals.first)


@every_method
def test_a_constant_channel_changes_nothing(method):
    found = detect(np.column_stack([np.ones(1200), machine()]), method)
    np.testing.assert_array_equal(found.score, detect(machine(), method).score)
    assert 0 not in found.intervals.channels


@every_method
def test_the_reported_parameters_repeat_the_result_on_any_number_of_threads(method):
    values = machine()
    with configure(threads=1):
        first = detect(values, method, seed=5)
    with configure(threads=3):
        np.testing.assert_array_equal(detect(values, method, **first.parameters).score, first.score)
    np.testing.assert_array_equal(values, machine())


@pytest.mark.parametrize("method", ["bootstrap", "rrcf"])
def test_the_seed_matters(method):
    assert not np.array_equal(
        detect(machine(), method, seed=1).score, detect(machine(), method, seed=2).score
    )


@every_method
def test_a_threshold_decides_the_flags(method):
    threshold = float(np.median(detect(machine(), method).score))
    found = detect(machine(), method, threshold=threshold)
    np.testing.assert_array_equal(found.is_anomaly, found.score > threshold)


@every_method
def test_a_cancel_gets_through(method):
    def cancel(_):
        raise KeyboardInterrupt

    with configure(on_progress=cancel), pytest.raises(KeyboardInterrupt):
        detect(machine(), method)


@every_method
def test_too_few_points_are_refused(method):
    with pytest.raises(DataError, match="has 5 points"):
        detect(np.arange(5.0), method)
    with pytest.raises(DataError, match="3 points with a value before normal_until"):
        detect(machine(), method, normal_until=3)


@pytest.mark.parametrize(
    ("method", "parameters", "hint"),
    [
        ("forest", {}, "auto, camdats, bitmap, sax_repeat, knn, bootstrap, rrcf"),
        ("knn", {"trees": 5}, "k, metric, threshold, seed"),
        ("knn", {"metric": "cosine"}, "euclidean, manhattan, chebyshev"),
        ("knn", {"k": 0}, "from 1 to"),
        ("knn", {"k": 1200}, "smaller k"),
        ("bootstrap", {"confidence": 1}, "above 0 and below 1"),
        ("auto", {"threshold": float("nan")}, "Give a number"),
        ("bitmap", {"lag_window": 1190}, "smaller lag_window"),
        ("sax_repeat", {"window_size": 2, "paa_size": 3}, "smaller paa_size"),
    ],
)
def test_a_wrong_argument_is_told_what_is_valid(method, parameters, hint):
    with pytest.raises(InputError) as error:
        detect(machine(), method, **parameters)
    assert hint in error.value.hint
