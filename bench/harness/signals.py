"""Inputs, the same at every run."""

import numpy as np

from mppostgres_kernel.arrays import Floats
from tests.datasets import DATA


def noise(count: int, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).standard_normal(count)


def random_walk(count: int, seed: int = 0) -> Floats:
    return noise(count, seed).cumsum()


def machine(count: int, seed: int = 0) -> Floats:
    """A cycle of about 200 points whose speed and load drift, with noise: alike, but never repeated."""
    drift = noise(2 * (count // 5000 + 2), seed + 1).reshape(2, -1)
    speed, load = (np.interp(np.arange(count) / 5000, np.arange(len(knots)), knots) for knots in drift)
    phase = np.cumsum(2 * np.pi / 200 * (1 + 0.03 * speed))
    cycle = np.sin(phase) + (0.5 + 0.1 * load) * np.sin(3 * phase + 1) + 0.2 * np.sin(7 * phase)
    return cycle + 0.05 * noise(count, seed)


def ecg(count: int, *records: str) -> dict[str, Floats]:
    """The start of these MIT-BIH records, by title; none where the data sets are not beside the checkout."""
    paths = {f"ECG {record}": DATA / "mitbih" / f"{record}.csv.gz" for record in records}
    return {
        title: np.loadtxt(path, delimiter=",", skiprows=1, usecols=1, max_rows=count)
        for title, path in paths.items()
        if path.exists()
    }


def awkward(count: int) -> dict[str, Floats]:
    """What makes shortcuts fail: ties, huge values and gaps."""
    chance, signal = np.random.default_rng(1).random(count), machine(count)
    return {
        "ramp": np.arange(count, dtype=float),
        "sawtooth": np.arange(count) % 1000.0,
        "exact repeats": np.resize(signal[:333], count),
        "on/off switch": np.cumsum(chance < 0.02) % 2.0,
        "1% error codes": np.where(chance < 0.01, 2.0**32 - 1, signal),
        "many gaps": np.where(np.convolve(chance < 0.001, np.ones(10), "same") > 0, np.nan, signal),
    }
