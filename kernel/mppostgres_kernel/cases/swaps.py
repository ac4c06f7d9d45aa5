"""Which two meters were swapped at a known time (the MPPostgres paper, section 4.1).

A meter's head is its readings before that time and its tail is the rest. After a swap, each of the two
heads has a much closer match in the other meter's tail than in its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import execution
from ..arrays import Floats, Mask
from ..profiles import ab_join, describe
from ..series import idle_windows

EPSILON = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Swap:
    """The paper's SwapScore from `one` to `other`, and back. Lower is more suspect."""

    one: int
    other: int
    forward: float
    backward: float


def telling_windows(values: Floats, m: int) -> Mask:
    """The windows that can tell meters apart: all idle meters look the same."""
    return (
        describe(values, m, True).usable & ~idle_windows(values, m) if len(values) >= m else np.zeros(0, bool)
    )


def closest_matches(heads: Sequence[Floats], tails: Sequence[Floats], m: int) -> Floats:
    """At [i, j], the least distance between a window of head i and one of tail j."""
    # One join serves all the heads, since a gap after each keeps them apart.
    joined = np.concatenate([np.append(head, np.nan) for head in heads])
    queries = np.concatenate([np.pad(telling_windows(head, m), (0, m)) for head in heads])[: 1 - m]
    starts = np.cumsum([0] + [len(head) + 1 for head in heads[:-1]])
    closest = np.empty((len(heads), len(tails)))
    for place, tail in enumerate(tails):
        with execution.stage(place / len(tails), (place + 1) / len(tails)):
            closest[:, place] = np.fmin.reduceat(ab_join(joined, tail, m, queries=queries).distance, starts)
    return closest


def rank_swaps(closest: Floats, k: int) -> list[Swap]:
    """The k likeliest pairs. One direction alone also suspects any meter that merely changed its habits."""
    scores = closest / (np.diag(closest)[:, None] + EPSILON)
    ones, others = np.triu_indices(len(scores), 1)
    forward, backward = scores[ones, others], scores[others, ones]
    # Exact repeats score 0 one way; the other way must then still decide.
    order = np.lexsort((forward + backward, forward * backward))[:k]
    return [Swap(int(ones[at]), int(others[at]), float(forward[at]), float(backward[at])) for at in order]
