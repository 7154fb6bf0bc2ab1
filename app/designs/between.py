"""Shows what a machine does under sources between its cases, where nothing is promised."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from fewbits.design.goal import Goal
from fewbits.exact.figures import Figures
from fewbits.exact.ranges import between
from fewbits.spec.bounds import Holds
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Independent, Source, rounded
from fewbits.units import format_duration

_FEW_STATES = 1 << 16


class Between(NamedTuple):
    """The `decision` that a machine mostly takes under `source`, its share, and how often it ends.

    For a latch, the share is 0 and the time is that from reset to the alarm.
    """

    source: Source
    decision: int
    log_share: float
    log_wrong_every: float


def between_cases(goal: Goal, figures: Figures) -> Iterator[Between]:
    """Analyze a quarter, half and three quarters of the way between neighbouring decisions' cases.

    The two facing sources are interpolated value by value, or as independent samples if their kinds
    differ. Each new source is analyzed with the lower decision as the right one, and then with the
    other if the first holds for some of the time but under half. A large machine is analyzed only
    at the half.

    Only bits have such an order. `goal.band_decisions` has the decisions from few ones to many,
    and `facing_probes` the two nearest sources of each pair of neighbours. A source's
    `values` are its chances and mean lengths. It has none if it is written as a distribution.
    """
    if not goal.is_binary:
        return
    is_small = len(figures.chains[0].moves) <= _FEW_STATES
    for (low, high), sides in zip(goal.facing_probes, pairwise(goal.band_decisions), strict=True):
        if low.kind != high.kind or not (low.values and high.values):
            low, high = Independent(p=low.ones), Independent(p=high.ones)
        for share in (0.25, 0.5, 0.75) if is_small else (0.5,):
            values = map(partial(between, share=share), low.values, high.values)
            source = low.at([rounded(value, 4) for value in values])
            for decision in sorted(sides):
                chain = figures.chain_under(source, decision)
                log_share = chain.log_share(~chain.wrong)
                if not -math.inf < log_share < math.log10(0.5):
                    break
            yield Between(source, decision, log_share, chain.log_wrong_every)


def flapping(asked: Requirement, rows: Sequence[Between]) -> str | None:
    """Say how often a design flaps between its cases, and which key stops that.

    A latch cannot flap, and a requirement with `holds` has already said where it must not.
    """
    if asked.latch or asked.find(Holds) or not rows:
        return None
    worst = min(rows, key=attrgetter("log_wrong_every"))
    return (
        f"Between the cases it flaps: at {worst.source} it changes and changes back every "
        f"{format_duration(worst.log_wrong_every, asked.rate, brief=True)}. To keep a decision "
        "there, add a case with that decision, those sources and only the key holds."
    )
