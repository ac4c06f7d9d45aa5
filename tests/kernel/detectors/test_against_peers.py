import numpy as np
import pytest

from mppostgres_kernel.detectors import detect
from mppostgres_kernel.detectors.contract import prepare
from tests.anomaly_peers import luminol_scores, rrcf_scores


@pytest.mark.parametrize(("precision", "lag", "future", "chunk"), [(4, 50, 50, 2), (6, 40, 70, 3)])
def test_bitmap_gives_luminols_scores(precision, lag, future, chunk):
    values = np.sin(np.arange(2000) / 9) + np.random.default_rng(0).normal(0, 0.2, 2000)
    values[1500:1560] *= 0.2
    found = detect(
        values, "bitmap", bitmap_precision=precision, lag_window=lag, future_window=future, chunk_size=chunk
    )
    np.testing.assert_array_equal(found.score, luminol_scores(values, precision, lag, future, chunk))


def test_rrcf_gives_the_packages_scores_within_their_noise():
    points = np.random.default_rng(0).normal(size=(256, 2))
    points[5] = 6, 6
    theirs = rrcf_scores(prepare(points, 0, 0)[0].values, trees=60, tree_size=64)
    ours = detect(points, "rrcf", trees=200, tree_size=64).score
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.05)
