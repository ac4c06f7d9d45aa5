"""Time series bitmaps (Wei et al. 2005): how the words before a point differ from the words after it."""

import numpy as np

from ..arrays import Floats, Ints
from ..execution import checkpoint
from ..jit import kernel
from .contract import Sample, Scores, outlier_threshold, require_fit
from .words import number_words

WINDOWS_PER_SERIES = 80
SHORTEST_WINDOW, LONGEST_WINDOW = 25, 200


def bitmap(
    sample: Sample,
    *,
    bitmap_precision: int = 4,
    lag_window: int | None = None,
    future_window: int | None = None,
    chunk_size: int = 2,
) -> Scores:
    count = len(sample.rows)
    default = min(max(count // WINDOWS_PER_SERIES, SHORTEST_WINDOW), LONGEST_WINDOW, count // 4)
    lag, future = lag_window or default, future_window or default
    # A window too short for one chunk is read as a number of chunks.
    before, after = (size if size >= chunk_size else size + chunk_size - 1 for size in (lag, future))
    require_fit("lag_window + future_window", before + after, count)
    blame = np.empty_like(sample.values)
    for index, channel in enumerate(sample.values.T):
        checkpoint(index / blame.shape[1])
        chunks = number_words(_letters(channel, bitmap_precision), chunk_size)
        blame[:, index] = _distances(chunks, np.zeros(chunks.max() + 1), before, after, chunk_size)
    score = blame.mean(axis=1)
    parameters = {
        "bitmap_precision": bitmap_precision,
        "lag_window": lag,
        "future_window": future,
        "chunk_size": chunk_size,
    }
    return Scores(score, outlier_threshold(score, sample), parameters, blame)


def _letters(channel: Floats, precision: int) -> Ints:
    """Which of `precision` equal slices of the channel's range each value is in."""
    share = (channel - channel.min()) / (np.ptp(channel) or 1)
    return np.minimum((share * precision).astype(np.int64), precision - 1)


@kernel
def _distances(chunks: Ints, surplus: Floats, lag: int, future: int, chunk_size: int) -> Floats:
    """The summed squares of `surplus`: each chunk's count in the lag window less that in the future one."""

    def add(chunk: int, change: int) -> float:
        surplus[chunk] += change
        return 2 * change * surplus[chunk] - 1

    count = len(chunks) + chunk_size - 1
    distances = np.zeros(count)
    total = 0.0
    for i in range(lag - chunk_size + 1):
        total += add(chunks[i], 1)
    for i in range(lag, lag + future - chunk_size + 1):
        total += add(chunks[i], -1)
    distances[lag] = total
    for i in range(lag, count - future):
        total += add(chunks[i - lag], -1) + add(chunks[i - chunk_size + 1], 1)
        total += add(chunks[i], 1) + add(chunks[i + future - chunk_size + 1], -1)
        distances[i + 1] = total
    return distances
