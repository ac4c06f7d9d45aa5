"""Each method beside a slow, obvious version of itself."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import cdist, mahalanobis
from scipy.stats import norm

from mppostgres_kernel.detectors import detect
from mppostgres_kernel.detectors.camdats import RIDGE, ROUNDS, _cluster, merge_clusters
from mppostgres_kernel.detectors.contract import prepare
from mppostgres_kernel.detectors.intervals import merge_intervals
from mppostgres_kernel.detectors.rrcf import displacements, grow


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("precision", "lag", "future", "chunk"), [(4, 30, 30, 2), (6, 9, 50, 3), (40, 30, 26, 24)]
)
def test_bitmap(random, precision, lag, future, chunk):
    values = np.repeat(random.normal(size=20), 20) + random.normal(0, 0.02, 400)
    letters = np.digitize(values, np.linspace(values.min(), values.max(), precision + 1)[1:-1])

    def counts(start, stop):
        return Counter(tuple(letters[i : i + chunk]) for i in range(start, stop - chunk + 1))

    expected = np.zeros(400)
    for i in range(lag, 400 - future + 1):
        before, after = counts(i - lag, i), counts(i, i + future)
        expected[i] = sum((before[word] - after[word]) ** 2 for word in before | after)
    found = detect(
        values, "bitmap", bitmap_precision=precision, lag_window=lag, future_window=future, chunk_size=chunk
    )
    np.testing.assert_array_equal(found.score, expected)


@pytest.mark.parametrize("healthy", [0, 100])
@pytest.mark.parametrize(("metric", "scipy_name"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_knn(random, metric, scipy_name, healthy):
    values = random.normal(size=(300, 2)).round()
    points = prepare(values, healthy, 0)[0].values
    distances = cdist(points, points[: healthy or None], scipy_name)
    distances[np.diag_indices(distances.shape[1])] = np.inf
    found = detect(values, "knn", k=5, metric=metric, normal_until=healthy)
    np.testing.assert_allclose(found.score, np.sort(distances)[:, 4])


@pytest.mark.parametrize("count", [1000, 20_000])
def test_bootstrap_of_normal_readings_gives_the_normal_interval(random, count):
    values = random.normal(size=count)
    expected = np.abs(values - values.mean()) / values.std() / norm.ppf(0.95)
    found = detect(values, "bootstrap", confidence=0.9, iterations=3000)
    np.testing.assert_allclose(found.score, expected, rtol=0.06, atol=1e-6)


def naive_codisp(points, target, random):
    """The CoDisp of `target`, one of `points`, in a fresh random cut tree."""
    largest = 0
    while (extent := np.ptp(points, axis=0)).any():
        axis = random.choice(len(extent), p=extent / extent.sum())
        cut = random.uniform(points[:, axis].min(), points[:, axis].max())
        own = (points[:, axis] <= cut) == (target[axis] <= cut)
        largest, points = max(largest, (~own).sum() / own.sum()), points[own]
    return largest


@pytest.mark.parametrize(
    ("target", "is_new"), [((4, 1), False), ((0, 0), False), ((-3, 2), True), ((0, 0), True)]
)
def test_rrcf(random, target, is_new):
    points = np.vstack([random.normal(size=(20, 2)), [(4, 1), (0, 0), (0, 0)]])
    query = np.array([target], float)
    found = [displacements(query, np.array([is_new]), *grow(points, random.random(23))) for _ in range(2000)]
    together = np.vstack([points, query]) if is_new else points
    expected = [naive_codisp(together, target, random) for _ in range(1500)]
    assert np.mean(found) == pytest.approx(np.mean(expected), rel=0.08)


def test_camdats_clusters(random):
    points = np.column_stack([np.arange(120) / 20, random.normal(size=(120, 2)).cumsum(axis=0)])
    cluster = np.arange(120) // 20
    for _ in range(ROUNDS):
        distances = np.full((120, 6), np.inf)
        for c in set(cluster):
            members = points[cluster == c]
            inverse = np.linalg.inv(np.cov(members.T, bias=True) + RIDGE * np.eye(3))
            for i in range(max(c - 1, 0) * 20, min(c + 2, 6) * 20):
                distances[i, c] = mahalanobis(points[i], members.mean(axis=0), inverse)
        cluster = distances.argmin(axis=1)
    np.testing.assert_array_equal(_cluster(points, 20), cluster)


def test_camdats_merges_around_the_most_ordinary_cluster():
    centroids = np.array([[0.0], [0.9], [-0.9], [1.8], [2.5], [0.0], [-0.1]])
    assert merge_clusters(centroids, 1.0).tolist() == [0, 0, 0, 1, 1, 0, 0]


def test_sax_repeat(random):
    values = random.normal(size=300).cumsum()
    normalized = (values - values.mean()) / values.std()
    cuts = norm.ppf([1 / 3, 2 / 3])
    words = [tuple(np.digitize(normalized[i : i + 12].reshape(3, 4).mean(axis=1), cuts)) for i in range(289)]
    words = [words[0]] * 6 + words + [words[-1]] * 5
    found = detect(values, "sax_repeat", window_size=12, paa_size=3, alphabet_size=3)
    np.testing.assert_allclose(found.score, [300 / words.count(word) for word in words])
    assert len(set(zip(words, found.pattern, strict=True))) == len(set(words)) == found.pattern.max() + 1
    assert found.score[found.pattern == 0][0] == found.score.max()


def test_intervals():
    flagged = np.array([0, 1, 1, 1, 0, 1], bool)
    blame = np.array([[1, 0, 9], [1, 0, 9], [4, 0, 0], [0, 5, 0]], float)
    found = merge_intervals(
        flagged, np.array([1, 2, 7, 9]), np.array([2.0, 3, 3, 1]), blame, np.array([0, 2, 3])
    )
    assert (found.first.tolist(), found.last.tolist(), found.peak.tolist()) == ([1, 9], [7, 9], [2, 9])
    assert found.channels.tolist() == [[3, 0, -1], [2, -1, -1]]
    assert found.shares[0].tolist() == [0.75, 0.25, 0]
