"""A machine that starts and stops, with its true state, for tests and benchmarks."""

import numpy as np

STYLES = ("tones", "rumble", "impacts", "two speeds")


def vibration(seed, noise, style="tones", points=240_000, starts=8):
    """The signal, whose running part has unit power, and whether the machine is on at each point."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(0.3, 1.7, 2 * starts + 1)
    shares[1::2] *= rng.uniform(0.3, 3)
    t = np.arange(points)
    period = np.searchsorted(np.cumsum(shares) / shares.sum() * points, t, side="right")
    on = period % 2 == 1
    speed = rng.uniform(0.02, 0.4) * rng.uniform(0.97, 1.03, len(shares) + 1)[period]
    phase = np.cumsum(speed * (np.where(on, 1, 0.5) if style == "two speeds" else 1))
    running = np.sin(phase) + 0.5 * np.sin(2 * phase + 1) + 0.3 * np.sin(5 * phase)
    if style == "rumble":
        running = np.convolve(rng.normal(size=points), np.hanning(9), "same")
    elif style == "impacts":
        knocks = rng.exponential(size=points) * (rng.random(points) < 0.02)
        running = np.convolve(knocks, np.sin(t[:60]) * np.exp(-t[:60] / 12), "same")
    # It takes 200 points to run up or down, and no two runs carry the same load.
    load = np.convolve(on * rng.uniform(0.8, 1.2, len(shares) + 1)[period], np.ones(200) / 200, "same")
    loudness = 0.6 + 0.4 * load if style == "two speeds" else load
    return 9.81 + loudness * running / running.std() + noise * rng.normal(size=points), on
