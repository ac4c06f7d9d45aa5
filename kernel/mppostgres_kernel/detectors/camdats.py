"""C-AMDATS (Nascimento, Tavares and De Souza 2015): clusters in time and value, merged into patterns."""

import numpy as np

from ..arrays import Floats, Ints
from ..errors import LimitError
from ..execution import checkpoint
from ..jit import kernel
from .contract import Sample, Scores, require_fit
from .patterns import default_length, score_by_rarity

ROUNDS = 10
# A cluster of a few dozen points cannot support a covariance in hundreds of dimensions.
MAX_AXES = 4
AXES_SAMPLE = 4096
RIDGE = 1e-3
MAX_PATTERNS = 1000


def camdats(
    sample: Sample, *, initial_cluster_size: int | None = None, clustering_factor: float = 1.5
) -> Scores:
    size = initial_cluster_size or default_length(sample)
    require_fit("initial_cluster_size", size, len(sample.rows))
    deviation = sample.values[sample.reference].std(axis=0)
    values = sample.values / np.where(deviation > 0, deviation, 1)
    time = np.arange(len(values)) / size
    cluster = _cluster(np.column_stack([time, _principal_axes(values, sample)]), size)
    _, cluster, counts = np.unique(cluster, return_inverse=True, return_counts=True)
    centroids = np.column_stack([np.bincount(cluster, channel) / counts for channel in values.T])
    parameters = {"initial_cluster_size": size, "clustering_factor": clustering_factor}
    return score_by_rarity(merge_clusters(centroids, clustering_factor)[cluster], sample, parameters)


def _principal_axes(values: Floats, sample: Sample) -> Floats:
    if values.shape[1] <= MAX_AXES:
        return values
    drawn = values[sample.draw(AXES_SAMPLE, sample.random())]
    _, axes = np.linalg.eigh(np.cov(drawn.T))
    return values @ axes[:, -MAX_AXES:]


def _cluster(points: Floats, size: int) -> Ints:
    cluster = np.arange(len(points)) // size
    count = int(cluster[-1]) + 1
    identity = np.eye(points.shape[1])
    for done in range(ROUNDS):
        checkpoint(done / ROUNDS)
        members, means, covariances = _moments(points, cluster, count)
        # The second term keeps a cluster that holds an error code invertible.
        ridge = RIDGE + 1e-9 * np.trace(covariances, axis1=1, axis2=2)
        precisions = np.linalg.inv(covariances + ridge[:, None, None] * identity)
        checkpoint(done / ROUNDS)
        previous, cluster = cluster, _reassign(points, size, members, means, precisions)
        if np.array_equal(previous, cluster):
            break
    return cluster


@kernel
def _moments(points: Floats, cluster: Ints, count: int) -> tuple[Floats, Floats, Floats]:
    axes = points.shape[1]
    members, means, covariances = np.zeros(count), np.zeros((count, axes)), np.zeros((count, axes, axes))
    for c in cluster:
        members[c] += 1
    for i, c in enumerate(cluster):
        for a in range(axes):
            means[c, a] += points[i, a] / members[c]
    for i, c in enumerate(cluster):
        for a in range(axes):
            share = (points[i, a] - means[c, a]) / members[c]
            for b in range(axes):
                covariances[c, a, b] += share * (points[i, b] - means[c, b])
    return members, means, covariances


@kernel
def _reassign(points: Floats, size: int, members: Floats, means: Floats, precisions: Floats) -> Ints:
    """The nearest by Mahalanobis distance of each point's first cluster and the two beside it."""
    cluster = np.empty(len(points), np.int64)
    for i in range(len(points)):
        nearest = np.inf
        for c in range(max(i // size - 1, 0), min(i // size + 2, len(members))):
            distance = 0.0
            for a in range(points.shape[1]):
                for b in range(points.shape[1]):
                    distance += (
                        (points[i, a] - means[c, a]) * precisions[c, a, b] * (points[i, b] - means[c, b])
                    )
            if members[c] and distance < nearest:
                nearest, cluster[i] = distance, c
    return cluster


def merge_clusters(centroids: Floats, factor: float) -> Ints:
    """The most ordinary cluster left takes all within `factor` deviations (RMS over the channels)."""
    pattern = np.empty(len(centroids), np.int64)
    left = np.argsort(np.square(centroids - np.median(centroids, axis=0)).sum(axis=1), kind="stable")
    for label in range(MAX_PATTERNS):
        checkpoint()
        near = np.square(centroids[left] - centroids[left[0]]).mean(axis=1) <= factor * factor
        pattern[left[near]] = label
        left = left[~near]
        if not len(left):
            return pattern
    raise LimitError(
        f"clustering_factor {factor:g} gives more than {MAX_PATTERNS} patterns",
        detail="With so many, every pattern is rare.",
        hint="Give a larger clustering_factor.",
    )
