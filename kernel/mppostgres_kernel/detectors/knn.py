"""k-NN: the distance from each point to its k-th nearest point, over all channels at once."""

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..execution import parallel_map
from .contract import Sample, Scores, outlier_threshold, require_fit

NORMS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}
LARGEST_DEFAULT_K = 32
# A search tree slows with each channel. Searching a bounded sample keeps the whole linear.
REFERENCE_BUDGET, SMALLEST_REFERENCE = 2**17, 2048
BATCH_BUDGET = 2**17


def knn(sample: Sample, *, k: int | None = None, metric: str = "euclidean") -> Scores:
    from scipy.spatial import KDTree

    if metric not in NORMS:
        raise InputError(f'there is no metric "{metric}"', hint=f"The metrics are {', '.join(NORMS)}.")
    k = k or min(round(sample.reference_size**0.5), LARGEST_DEFAULT_K)
    require_fit("k", k, sample.reference_size - 1)
    values, channels = sample.values, sample.values.shape[1]
    drawn = sample.draw(max(REFERENCE_BUDGET // channels**2, SMALLEST_REFERENCE, 2 * k), sample.random())
    # More than k + 1 copies of a point change no answer, and a tree cannot split them.
    distinct, copies = np.unique(values[drawn], axis=0, return_counts=True)
    tree = KDTree(np.repeat(distinct, np.minimum(copies, k + 1), axis=0))
    finds_itself = np.zeros(len(values), bool)
    finds_itself[drawn] = True
    batch = max(BATCH_BUDGET // (k + 16 * channels), 1)

    def distances(start: int) -> Floats:
        found, _ = tree.query(values[start : start + batch], [k, k + 1], p=NORMS[metric])
        return np.where(finds_itself[start : start + batch], found[:, 1], found[:, 0])

    starts = range(0, len(values), batch)
    score = np.concatenate(list(parallel_map(distances, starts, len(starts))))
    return Scores(score, outlier_threshold(score, sample), {"k": k, "metric": metric})
