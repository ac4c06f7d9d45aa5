"""Small sensor series that break other matrix profile libraries."""

import numpy as np


def cases(seed=0, n=4000):
    rng = np.random.default_rng(seed)
    t = np.arange(n)
    wave = np.sin(t / rng.uniform(7, 11)) + 0.4 * np.sin(t / 23) + 0.2 * rng.normal(size=n)
    somewhere = int(rng.integers(n // 8, n // 4))

    def put(values, where, what):
        values = values.copy()
        values[where] = what
        return values

    return {
        "clean": wave,
        "uint32_error_code": put(wave, somewhere, 2.0**32 - 1),
        "float32_max_error_code": put(wave, somewhere, 3.4e38),
        "many_error_codes": put(wave, rng.choice(n, 12), -99999.0),
        "loud_then_quiet": wave * np.where(t < n // 3, 1e6, 1e-2),
        "slow_decay": wave * 1e9 * np.exp(-30 * t / n),
        "nano_units": wave * 1e-9,
        "large_offset": wave + 1e9,
        "meter_counter": 4e9 + np.cumsum(np.abs(wave)),
        "high_level_dropout": put(wave + 1e6, slice(somewhere, somewhere + 10), np.nan),
        "outage": put(wave, slice(somewhere, somewhere + 300), np.nan),
        "stuck_sensor": put(wave, slice(somewhere, somewhere + 300), 0.1),
        "exact_repeats": np.resize(wave[:333], n),
        "on_off_switch": (np.cumsum(rng.random(n) < 0.02) % 2).astype(float),
    }


def harsher_cases(seed=0, n=4000):
    """Values at the ends of float64's range, and series in which a great many distances are equal."""
    rng, t = np.random.default_rng(seed), np.arange(n)
    wave, largest = cases(seed, n)["clean"], np.finfo(np.float64).max
    return {
        "enormous": wave * 1e300,
        "minute": wave * 1e-300,
        "largest_error_codes": np.where(rng.random(n) < 0.005, rng.choice([largest, -largest], n), wave),
        "decay_to_nothing": wave * np.exp(700 - 1500 * t / n),
        "infinities": np.where(rng.random(n) < 0.005, np.inf, wave),
        "frequent_error_codes": np.where(rng.random(n) < 0.04, 2.0**32 - 1, wave),
        "ramp": 0.1 * t,
        "parabola": t**2.0,
        "pure_sine": np.sin(t / 7),
        "three_levels": rng.integers(0, 3, n).astype(float),
        "idle_with_spikes": (rng.random(n) < 0.02) * rng.normal(size=n),
        "random_walk": rng.normal(size=n).cumsum(),
        "constant": np.full(n, 0.1),
        "all_missing": np.full(n, np.nan),
    }


def all_cases(seed=0, n=4000):
    return cases(seed, n) | harsher_cases(seed, n)
