"""One entry point for every detector."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..errors import InputError
from .contract import Parameters, prepare
from .intervals import Intervals, merge_intervals
from .methods import METHODS, check_parameters


@dataclass(frozen=True)
class Detection:
    score: Floats  # NaN where no channel has a value
    is_anomaly: Mask
    pattern: Ints  # 0 is the rarest; -1 where there is no value, or the method finds no patterns
    intervals: Intervals
    parameters: Parameters  # as used, with defaults filled in


def detect(values: Floats, method: str = "auto", *, normal_until: int = 0, **parameters: Any) -> Detection:
    """Score each point of values[points] or values[points, channels].

    The first `normal_until` points are known to be healthy: they define normal, and are never flagged.
    """
    check_parameters(method, parameters)
    if normal_until < 0:
        raise InputError(f"normal_until is {normal_until}", hint="Give the number of healthy points.")
    threshold, seed = parameters.pop("threshold", None), parameters.pop("seed", 0)
    values = np.asarray(values, np.float64)
    sample, varies = prepare(values if values.ndim == 2 else values[:, None], normal_until, seed)
    scores = METHODS[method](sample, **parameters)
    threshold = scores.threshold if threshold is None else threshold
    flagged = scores.score > threshold
    flagged[: sample.healthy] = False
    rows = sample.rows[flagged]
    blame = np.square(sample.grid[rows]) if scores.blame is None else scores.blame[flagged]
    blame[np.isnan(sample.grid[rows])] = 0

    def on_all_points(per_row: np.ndarray | int, elsewhere: float) -> np.ndarray:
        result = np.full(len(values), elsewhere)
        result[sample.rows] = per_row
        return result

    return Detection(
        on_all_points(scores.score, np.nan),
        on_all_points(flagged, False),
        on_all_points(-1 if scores.pattern is None else scores.pattern, -1),
        merge_intervals(flagged, rows, scores.score[flagged], blame, np.flatnonzero(varies)),
        {**scores.parameters, "threshold": threshold, "seed": seed},
    )
