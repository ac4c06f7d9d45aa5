"""How well groups agree with known labels, and whether chance could do as well."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..errors import LimitError
from .shapes import batches

MAX_CELLS = 100_000  # groups times labels


@dataclass(frozen=True)
class Agreement:
    patterns: int
    groups: int
    purity: float  # the share of patterns that carry their group's commonest label
    homogeneity: float
    completeness: float
    pure_groups: int
    pure_share: float  # of the patterns, in groups with one label
    p_value: float  # that shuffled labels are as pure
    pure_p_value: float  # that they give as many pure groups, or as many patterns in them


def nearest_events(times: Ints, moments: Ints) -> Ints:
    """For each moment, the nearest of the sorted times."""
    later = np.minimum(np.searchsorted(times, moments), len(times) - 1)
    earlier = np.maximum(later - 1, 0)
    return np.where(moments - times[earlier] <= times[later] - moments, earlier, later)


def match_labels(firsts: Ints, lasts: Ints | None, moments: Ints) -> Ints:
    """For each moment, the nearest label, or with `lasts` the latest to start of those around it; else -1."""
    if not len(firsts):
        return np.full(len(moments), -1)
    order = np.argsort(firsts, kind="stable")
    if lasts is None:
        return order[nearest_events(firsts[order], moments)]
    by_time = np.argsort(moments, kind="stable")
    matched = np.full(len(moments), -1)
    begins, ends = (
        np.searchsorted(moments[by_time], firsts),
        np.searchsorted(moments[by_time], lasts, "right"),
    )
    for label in order[ends[order] > begins[order]]:
        matched[by_time[begins[label] : ends[label]]] = label
    return matched


def agreement(groups: Ints, labels: Ints, trials: int) -> Agreement:
    from scipy.stats import random_table
    from sklearn.metrics import homogeneity_completeness_v_measure
    from sklearn.metrics.cluster import contingency_matrix

    if (cells := len(set(groups)) * len(set(labels))) > MAX_CELLS:
        raise LimitError(
            f"groups times labels is {cells}, and the limit is {MAX_CELLS}",
            hint="Check that label_column holds classes, and not a measurement or an id.",
        )
    table = contingency_matrix(groups, labels)
    observed = _purities(table[None])
    as_pure, as_many_pure = 1, 1  # the observed table is one of the trials
    # A shuffle keeps both margins of the table, so tables are drawn directly. A single line cannot vary.
    shuffled = random_table(table.sum(axis=1), table.sum(axis=0), seed=0)
    for rows in batches(trials, table.size):
        size = len(range(trials)[rows])
        tables = shuffled.rvs(size, method="patefield") if min(table.shape) > 1 else np.array([table] * size)
        matches = _purities(tables) >= observed
        as_pure += int(matches[0].sum())
        as_many_pure += int((matches[1] | matches[2]).sum())
    homogeneity, completeness, _ = homogeneity_completeness_v_measure(labels, groups)
    agreeing, pure_groups, in_pure = observed[:, 0].tolist()
    count = len(groups)
    return Agreement(
        count, len(table), agreeing / count, homogeneity, completeness, pure_groups, in_pure / count,
        as_pure / (trials + 1), as_many_pure / (trials + 1),
    )  # fmt: skip


def _purities(tables: Ints) -> Ints:
    """Per table: the patterns with their group's commonest label, the pure groups, and their patterns."""
    commonest = tables.max(axis=2)
    pure = commonest == tables.sum(axis=2)
    return np.array([commonest.sum(axis=1), pure.sum(axis=1), (commonest * pure).sum(axis=1)])
