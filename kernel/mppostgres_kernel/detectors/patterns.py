"""What C-AMDATS and SAX-REPEAT share: a default length, and scoring patterns by their rarity."""

import numpy as np

from ..arrays import Ints
from ..series import choose_window
from .contract import Parameters, Sample, Scores

FLAGGED_SHARE = 0.25
MIN_STRETCHES = 20
SHORTEST = 4


def default_length(sample: Sample) -> int:
    """The series' natural window, but short enough for a rare stretch to be possible."""
    longest = len(sample.rows) // MIN_STRETCHES
    if longest <= SHORTEST:
        return SHORTEST
    return int(np.clip(choose_window(sample.values.mean(axis=1)), SHORTEST, longest))


def score_by_rarity(labels: Ints, sample: Sample, parameters: Parameters) -> Scores:
    """|T| / |P| (Figueirêdo et al. 2020, Eq. 2), counted in the reference. Pattern 0 is the rarest."""
    _, labels = np.unique(labels, return_inverse=True)
    sizes = np.bincount(labels[sample.reference], minlength=labels.max() + 1)
    # A pattern that the healthy stretch never shows counts as half a point of it.
    rarity = sample.reference_size / np.maximum(sizes, 0.5)
    rank = np.argsort(np.argsort(-rarity, kind="stable"))
    score = rarity[labels]
    threshold = np.quantile(
        score[sample.reference], 1 if sample.healthy else 1 - FLAGGED_SHARE, method="higher"
    )
    return Scores(score, float(threshold), parameters, pattern=rank[labels])
