"""Lines the hypotheses up by how often they push a counter up and down."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import rel_entr

from fewbits.spec.hypotheses import Hypotheses

_LEAST_CHANCE = 1e-30


@dataclass(frozen=True)
class Axis:
    """`order` lists the hypotheses from the bottom up.

    For each pair of neighbours there, `evidence` has the log-likelihood ratios of a vote up and of
    a vote down, in nats. Steps in their proportion make the fastest counter.
    """

    votes: tuple[int, ...]
    order: tuple[int, ...]
    evidence: tuple[tuple[float, float], ...]


def axes(hypotheses: Hypotheses) -> list[Axis]:
    """Bits have one axis. Other alphabets are quantized by likelihood, in up to three ways."""
    ways = [(-1, 1)] if hypotheses.alphabet == 2 else _quantizations(hypotheses)
    return [_axis(hypotheses, votes) for votes in dict.fromkeys(ways)]


def _axis(hypotheses: Hypotheses, votes: tuple[int, ...]) -> Axis:
    sources = np.array(hypotheses.distributions)
    up, down = (
        np.log(np.maximum(sources[:, np.equal(votes, vote)].sum(axis=1), _LEAST_CHANCE))
        for vote in (1, -1)
    )
    order = np.argsort(up - down, kind="stable").tolist()
    evidence = [
        (max(float(up[high] - up[low]), 1e-17), max(float(down[low] - down[high]), 1e-17))
        for low, high in pairwise(order)
    ]
    return Axis(votes, tuple(order), tuple(evidence))


def _quantizations(hypotheses: Hypotheses) -> list[tuple[int, ...]]:
    """The fastest with two levels, the fastest with three, and a slower one with fewer states."""
    sources = np.maximum(hypotheses.distributions, _LEAST_CHANCE)
    by_ratio = np.argsort(sources[0] / sources[1], kind="stable")
    # A choice sends the `low` symbols that most favour H1 down, and those from `high` on up.
    low, high = (cut + 1 for cut in np.triu_indices(hypotheses.alphabet - 1))
    down = np.cumsum(sources[:, by_ratio], axis=1)[:, low - 1]
    up = np.cumsum(sources[:, by_ratio[::-1]], axis=1)[:, hypotheses.alphabet - high - 1]
    speed = np.minimum(*(rel_entr(up, up[::-1]) + rel_entr(down, down[::-1])))
    nats_per_state = np.minimum(np.log(up[0] / up[1]), np.log(down[1] / down[0]))
    speed[nats_per_state <= 0] = -np.inf
    choices = (
        np.argmax(np.where(low == high, speed, -np.inf)),
        np.argmax(speed),
        np.argmax(np.where(speed >= speed.max() / 2, nats_per_state, -np.inf)),
    )
    rank = np.argsort(by_ratio)
    return [tuple(((rank >= high[c]).astype(int) - (rank < low[c])).tolist()) for c in choices]
