"""luminol and rrcf, each called as its manual shows."""

import warnings
from unittest.mock import patch

import numpy as np
from luminol.anomaly_detector import AnomalyDetector

with warnings.catch_warnings(action="ignore"):  # it imports pkg_resources
    import rrcf


def luminol_scores(values, precision, lag, future, chunk):
    settings = {
        "precision": precision,
        "lag_window_size": lag,
        "future_window_size": future,
        "chunk_size": chunk,
    }
    # luminol still calls a function that numpy has removed.
    with patch.object(np, "asscalar", np.generic.item, create=True):
        series = dict(enumerate(values.tolist()))
        detector = AnomalyDetector(series, algorithm_name="bitmap_detector", algorithm_params=settings)
    return np.array(detector.get_all_scores().values)


def rrcf_scores(points, trees, tree_size):
    """In batches, its fastest way: each point's mean CoDisp over `trees` trees that hold it."""
    random, total = np.random.default_rng(0), np.zeros(len(points))
    for _ in range(trees):
        for batch in np.array_split(random.permutation(len(points)), len(points) // tree_size):
            tree = rrcf.RCTree(points[batch], index_labels=batch, random_state=int(random.integers(2**31)))
            total[batch] += [tree.codisp(leaf) for leaf in batch]
    return total / trees
