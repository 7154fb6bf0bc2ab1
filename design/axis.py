"""Reduces a requirement to one dimension, along which a counter can move up and down.

Each symbol votes up, down or not at all, and the cases are ordered by how often they vote up. For
bits there is one way to do that. A larger alphabet is quantized by its likelihood ratios.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from fewbits.design.goal import Goal, vote_chances
from fewbits.spec.sources import Chances, Source

LEAST_CHANCE = 1e-30
"""This stands in for a chance of 0, so that likelihood ratios stay finite."""


class Axis(NamedTuple):
    """The order of the cases along a counter, given each symbol's vote.

    `bands` has the cases from the bottom up, in groups with one of the `decisions` each. For each
    pair of neighbouring bands, `evidence` has the log-likelihood ratios of a vote up and of a vote
    down, in nats. Steps in that proportion make the fastest counter, as in Wald's sequential test.
    """

    votes: tuple[int, ...]
    bands: Sequence[list[int]]
    decisions: tuple[int, ...]
    evidence: Sequence[tuple[float, float]]


def axes(goal: Goal) -> list[Axis]:
    """List the axes that are worth trying: one for bits, and up to three for other alphabets.

    For bits, a zero votes down and a one up. A larger alphabet has just two cases, and each way to
    quantize it puts the first case, with decision 0, at the top.

    `goal.facing_probes` has the nearest two sources across each threshold, with the fewer ones
    first.
    """
    if goal.is_binary:
        evidence = [_vote_evidence(low, high, (-1, 1)) for low, high in goal.facing_probes]
        return [Axis((-1, 1), goal.bands, goal.band_decisions, evidence)]
    first, second = (case.source for case in goal.cases)
    ways = dict.fromkeys(_quantizations(first.distribution, second.distribution))
    return [Axis(v, [[1], [0]], (1, 0), [_vote_evidence(second, first, v)]) for v in ways]


def bit_evidence(low: float, high: float) -> tuple[float, float]:
    """Return the nats by which a one favours the chance `high`, and a zero the chance `low`."""
    return math.log(high / low), math.log1p(-low) - math.log1p(-high)


def _vote_evidence(low: Source, high: Source, votes: tuple[int, ...]) -> tuple[float, float]:
    """Return the nats by which a vote up favours `high`, and a vote down favours `low`.

    Each is a log-likelihood ratio, kept just above 0 so that it can be divided by.
    """
    chances = np.maximum([vote_chances(low, votes), vote_chances(high, votes)], LEAST_CHANCE)
    # The rows are `low` and `high`, and the columns are the votes down, none and up.
    under_low, under_high = np.log(chances)
    down, _, up = under_high - under_low
    return max(up, 1e-17), max(-down, 1e-17)


def _quantizations(*distributions: Chances) -> list[tuple[int, ...]]:
    """Choose the symbols' votes for two distributions, in three ways.

    Those are the fastest in which every symbol votes, the fastest in which some may abstain, and
    the one that needs the fewest levels at half that speed. Speed is the lesser of the two
    Kullback-Leibler divergences.

    The symbols are sorted by likelihood ratio, and every pair of cuts in that order is rated at
    once. Rows 0 and 1 of `down` and `up` are the two distributions, and each column is a pair of
    cuts. A vote up favours distribution 0.
    """
    sources = np.maximum(distributions, LEAST_CHANCE)
    by_ratio = np.argsort(sources[0] / sources[1], kind="stable")
    # In that order, a choice votes down up to symbol `low`, and up for those after `high`.
    low, high = np.triu_indices(len(by_ratio) - 1)
    down = sources[:, by_ratio].cumsum(axis=1)[:, low]
    up = sources[:, by_ratio[::-1]].cumsum(axis=1)[:, -2 - high]
    speed = (rel_entr(up, up[::-1]) + rel_entr(down, down[::-1])).min(axis=0)
    nats_per_level = np.log(np.minimum(up[0] / up[1], down[1] / down[0]))
    speed[nats_per_level <= 0] = -np.inf
    merits = (
        np.where(low == high, speed, -np.inf),
        speed,
        np.where(speed >= speed.max() / 2, nats_per_level, -np.inf),
    )
    cuts = np.c_[low, high][np.argmax(merits, axis=1)]
    # A symbol's vote is the number of cuts below its rank, less 1.
    return [tuple((each.searchsorted(by_ratio.argsort()) - 1).tolist()) for each in cuts]
