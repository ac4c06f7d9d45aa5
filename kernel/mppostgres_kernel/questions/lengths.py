"""Discords and motifs over a range of window lengths, after the pan matrix profile (Madrid et al. 2019).

Distances scaled by the length still favour short windows, which match by chance and drown in noise. So a
finding is ranked by how far its score lies from those that are ordinary at its own length.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..errors import InputError
from ..execution import stage
from ..mining import Discord, Motif, discord_score, find_discords, top_discords, top_motifs
from ..profiles import Profile, self_join
from ..profiles.joins import check_count
from .matches import overlapping
from .multi_findings import spread_sample

PER_DOUBLING = 4
ORDINARY_DISCORD, ORDINARY_MOTIF = 0.9, 0.25  # quantiles of a profile


class Entry(NamedTuple):
    merit: float
    m: int
    offsets: list[int]  # of the windows that it takes up
    finding: Discord | Motif


# The best at one length, given the windows to skip.
Contender = Callable[[Mask], Entry | None]


def choose_lengths(shortest: int, longest: int, step: int | None = None) -> list[int]:
    """Every `step` points, or a few for each doubling, with both ends."""
    if longest < shortest:
        raise InputError(f"max_m is {longest} points, which is below m, {shortest}", hint="Swap them.")
    if step is not None:
        check_count("m_step", step)
        return list(range(shortest, longest + 1, step))
    count = 1 + int(np.ceil(PER_DOUBLING * np.log2(longest / shortest)))
    return np.unique(np.geomspace(shortest, longest, count).round().astype(np.int64)).tolist()


def _surplus(values: Floats, profile: Profile, idle: Mask, quantile: float) -> Callable[[float], float]:
    known = profile.distance[~np.isnan(profile.distance) & ~idle]
    ordinary = np.quantile(known, quantile) if len(known) else 0.0
    unit = float(discord_score(np.ones(1), values, profile.m, normalize=profile.normalize)[0])
    return lambda distance: (distance - ordinary) * unit


def motif_contender(values: Floats, profile: Profile, idle: Mask) -> Contender:
    surplus = _surplus(values, profile, idle, ORDINARY_MOTIF)

    def best(skip: Mask) -> Entry | None:
        for motif in top_motifs(values, profile, 1, skip=skip | idle):
            # Every part of a motif matches as well as the whole, so length must count for a little.
            merit = -surplus(motif.distance) * np.log(profile.m)
            return Entry(merit, profile.m, [motif.left, motif.right], motif)
        return None

    return best


def discord_contender(values: Floats, profile: Profile, idle: Mask) -> Contender:
    surplus = _surplus(values, profile, idle, ORDINARY_DISCORD)

    def best(skip: Mask) -> Entry | None:
        for at in top_discords(profile, 1, skip=skip | idle).tolist():
            discord = Discord(at, profile.neighbour[at], profile.distance[at])
            return Entry(surplus(discord.distance), profile.m, [at], discord)
        return None

    return best


def pruned_contender(values: Floats, m: int, idle: Mask, normalize: bool) -> Contender:
    """Discords with no full profile. What is ordinary comes from a sample."""
    queries = np.zeros_like(idle)
    queries[spread_sample(np.flatnonzero(~idle))] = True
    surplus = _surplus(
        values, self_join(values, m, normalize=normalize, queries=queries), idle, ORDINARY_DISCORD
    )

    def best(skip: Mask) -> Entry | None:
        for discord in find_discords(values, m, 1, normalize=normalize, skip=skip | idle):
            return Entry(surplus(discord.distance), m, [discord.offset], discord)
        return None

    return best


def best_of_lengths(
    points: int, lengths: list[int], contender: Callable[[int], Contender], k: int
) -> list[Entry]:
    """Up to k findings that do not overlap, of any of these lengths."""
    check_count("k", k)
    contenders: dict[int, Contender] = {}
    waiting: dict[int, Entry | None] = {}
    for done, m in enumerate(lengths):
        with stage(done / len(lengths), (done + 1) / len(lengths)):
            contenders[m] = contender(m)
            waiting[m] = contenders[m](np.zeros(points - m + 1, bool))
    winners = list[Entry]()
    while len(winners) < k and any(waiting.values()):
        best = max(filter(None, waiting.values()), key=lambda entry: entry.merit)
        taken = _taken(winners, best.m, points)
        if taken[best.offsets].any():  # its merit was only a bound
            with stage(0, 0):
                waiting[best.m] = contenders[best.m](taken)
        else:
            winners.append(best)
    return winners


def _taken(winners: list[Entry], m: int, points: int) -> Mask:
    stretches: Ints = np.array([(at, entry.m) for entry in winners for at in entry.offsets], np.int64)
    offsets, lengths = stretches.reshape(-1, 2).T
    return overlapping(offsets, lengths, m, points - m + 1)
