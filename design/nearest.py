"""Finds, for a requirement that nothing meets, the nearest one that the search really does meet.

The bounds that the closest machine misses are loosened to its figures. The search then runs again,
so that an offer is made only if `design` would keep it.

`failure.closest` has the best machines of the failed search. One is *accurate* if its `inaccuracy`
is 0 or less. A bound `aims` at something if it needs some accuracy, as all but those on the mean
reaction, on chatter and on bits do.
"""

from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_UP, Context
from operator import attrgetter

from fewbits.design.choose import Chooser, NoneFoundError
from fewbits.design.goal import Goal, Trial, with_bounds
from fewbits.spec.bounds import MAX_DESIGN_BITS, Bits, Bound, Glitch
from fewbits.spec.requirement import Requirement

_SLACKS = (1.01, 1.04, 1.1, 1.3)
"""A search for the very figure that a machine has may just fail to find that machine again."""
_FINALISTS = 2
_SIMILAR_DECADES = 0.05
"""Misses this close are loosened alike, which leads the search along the same path."""


def nearest(failure: NoneFoundError, channels: int) -> dict[Bound, float]:
    """Return a looser value for each bound that binds, at which a design is found.

    The result is empty if no machine was accurate enough, or if no retry succeeds. `channels` is
    that of a bank, whose bits count too. Each of `failure.closest` is a trial with the `family`
    that built it.

    The accurate machines that miss least are verified in turn. For each, the bounds that
    it misses are loosened to its figures with ever more slack, until a search of its own family
    succeeds. A bit budget beside bounds on accuracy is widened instead.
    """
    asked = failure.goal.requirement
    if (budget := asked.find(Bits)) and any(bound.aims(asked.cases) for bound in asked.bounds):
        return _with_more_bits(replace(asked, minimize="bits"), budget, channels)
    accurate = [each for each in failure.closest if each.inaccuracy <= 0]
    for closest in map(failure.goal.verify, sorted(accurate, key=_distance)[:_FINALISTS]):
        decades = {each.bound: each.excess for each in closest.misses if each.bound in asked.bounds}
        most = max(decades.values(), default=0)
        if all(most - each < _SIMILAR_DECADES for each in decades.values()):
            decades = dict.fromkeys(decades, most)
        # A miss of 300 decades is at the end of a float's range.
        for slack in _SLACKS if most < 300 else ():
            offer = {bound: _loosened(bound, slack * 10**each) for bound, each in decades.items()}
            if is_met(with_bounds(asked, offer), Chooser(channels, families=(closest.family,))):
                return offer
    return {}


def missed(failure: NoneFoundError) -> list[Bound]:
    """List what the closest machine misses, unless it may only be too small to be accurate.

    So the list is empty for an inaccurate machine, unless it misses a bound on glitches or bounces.
    Bounds that the search added itself are left out.
    """
    if closest := min(failure.closest, key=attrgetter("rank"), default=None):
        bounds = [each.bound for each in closest.misses]
        if closest.inaccuracy <= 0 or any(isinstance(each, Glitch) for each in bounds):
            return [each for each in bounds if each in failure.goal.requirement.bounds]
    return []


def is_met(asked: Requirement, chooser: Chooser) -> bool:
    """Tell whether the search finds any machine for `asked`. It stops at the first."""
    goal, candidates = chooser.search(Goal(asked))
    return any(each.meets and goal.verify(each).met for each in candidates)


def _with_more_bits(asked: Requirement, budget: Bits, channels: int) -> dict[Bound, float]:
    """Find the least bit budget in which the other bounds are met, or else what binds anyway.

    It designs without the budget, and then tries budgets from that design's width to two bits more.
    """
    try:
        bits = Chooser(channels).choose(with_bounds(asked, {budget: None})).core.register_bits
    except NoneFoundError as failure:
        return nearest(failure, channels)
    for wider in range(max(bits, budget.needed + 1), min(bits + 2, MAX_DESIGN_BITS) + 1):
        if is_met(with_bounds(asked, {budget: wider}), Chooser(channels)):
            return {budget: wider}
    return {}


def _distance(trial: Trial) -> tuple[int, float]:
    """Return the bounds missed and the lateness. The same bound in several cases counts once."""
    return len({(each.bound.key, each.bound.needed) for each in trial.misses}), trial.lateness


def _loosened(bound: Bound, factor: float) -> float:
    """Return the value of `bound` loosened by `factor`, and rounded that way to three digits."""
    # `sign` is 1 for an upper bound and −1 for a lower one.
    rounding = Context(3, ROUND_UP if bound.sign > 0 else ROUND_DOWN)
    return float(rounding.create_decimal(f"{bound.needed * factor**bound.sign:.12g}"))
