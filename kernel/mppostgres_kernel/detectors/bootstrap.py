"""Bootstrap (Efron 1979): how far each reading lies outside a confidence interval around the mean."""

import numpy as np

from ..arrays import Floats
from ..execution import checkpoint
from .contract import Sample, Scores

LARGEST_RESAMPLE = 4096
RESAMPLES_PER_BATCH = 256


def bootstrap(sample: Sample, *, confidence: float = 0.95, iterations: int = 200) -> Scores:
    random = sample.random()
    tail = (1 - confidence) / 2
    blame = np.empty_like(sample.values)
    for index, channel in enumerate(sample.values.T):
        deviation = channel - channel[sample.reference].mean()
        low, high = np.quantile(
            _scaled_deltas(deviation[sample.reference], iterations, random), [tail, 1 - tail]
        )
        reach = np.abs(np.where(deviation > 0, high, low))
        # A channel that never moved in the healthy stretch is measured in standard units.
        blame[:, index] = np.square(deviation / np.where(reach > 1e-9, reach, 1))
    parameters = {"confidence": confidence, "iterations": iterations}
    return Scores(np.sqrt(blame.mean(axis=1)), 1.0, parameters, blame)


def _scaled_deltas(deviation: Floats, iterations: int, random: np.random.Generator) -> Floats:
    """Each resample's mean less the data's (Figueirêdo et al. 2020, Eq. 5), scaled to one reading.

    The interval of the mean itself shrinks with the series, until nearly every reading lies outside it.
    """
    size = min(len(deviation), LARGEST_RESAMPLE)
    deltas = []
    for done in range(0, iterations, RESAMPLES_PER_BATCH):
        checkpoint()
        deltas.append(
            random.choice(deviation, (min(RESAMPLES_PER_BATCH, iterations - done), size)).mean(axis=1)
        )
    return np.concatenate(deltas) * np.sqrt(size)
