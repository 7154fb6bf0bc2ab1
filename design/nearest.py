"""For a requirement that nothing meets, the nearest one that the search really does."""

import math
from dataclasses import replace

from fewbits.design.choose import Chooser, NoneFoundError
from fewbits.design.goal import Goal, Trial
from fewbits.spec.bounds import MAX_DESIGN_BITS, Bits, Bound, Glitch
from fewbits.spec.requirement import Requirement

_SLACKS = (1.01, 1.04, 1.1, 1.3)
"""A search for the very figure that a machine has may just fail to find that machine again."""
_FINALISTS = 2
_ALIKE = 0.05


def nearest(failure: NoneFoundError, channels: int) -> dict[Bound, float]:
    """The bounds that bind, and values at which a design is found. It is empty if size binds."""
    goal, asked = failure.goal, failure.goal.requirement
    if budget := asked.find(Bits):
        others = tuple(bound for bound in asked.bounds if bound != budget)
        if any(bound.aims(asked.cases) for bound in others):
            return _with_more_bits(replace(asked, bounds=others, minimize="bits"), budget, channels)
    accurate = [each for each in failure.closest if each.trial.inaccuracy <= 0]
    finalists = sorted(accurate, key=lambda each: _distance(each.trial))[:_FINALISTS]
    verdicts = [each._replace(trial=goal.verify(each.trial)) for each in finalists]
    for closest in sorted(verdicts, key=lambda each: _distance(each.trial)):
        misses = [each for each in closest.trial.misses if each.bound in asked.bounds]
        decades = {each.bound: each.excess for each in misses}
        if decades and max(decades.values()) - min(decades.values()) < _ALIKE:
            # Bounds that are eased alike lead the search along the same path.
            decades = dict.fromkeys(decades, max(decades.values()))
        for slack in _SLACKS if all(each < 300 for each in decades.values()) else ():
            offer = {bound: _eased(bound, slack * 10**each) for bound, each in decades.items()}
            if is_met(asked, offer, Chooser(channels, families=(closest.family,))):
                return offer
    return {}


def missed(failure: NoneFoundError) -> list[Bound]:
    """List what the closest machine misses, unless it may only be too small to be accurate."""
    for closest in sorted((each.trial for each in failure.closest), key=lambda each: each.rank)[:1]:
        bounds = [each.bound for each in closest.misses]
        if closest.inaccuracy <= 0 or any(isinstance(each, Glitch) for each in bounds):
            return [each for each in bounds if each in failure.goal.requirement.bounds]
    return []


def _with_more_bits(unbudgeted: Requirement, budget: Bits, channels: int) -> dict[Bound, float]:
    try:
        bits = Chooser(channels).choose(unbudgeted)[0].core.register_bits
    except NoneFoundError as failure:
        return nearest(failure, channels)
    for wider in range(max(bits, budget.needed + 1), min(bits + 2, MAX_DESIGN_BITS) + 1):
        budgeted = replace(unbudgeted, bounds=(*unbudgeted.bounds, budget))
        if is_met(budgeted, {budget: wider}, Chooser(channels)):
            return {budget: wider}
    return {}


def _distance(trial: Trial) -> tuple[int, float]:
    """Bounds that ask for the same in several cases count as one."""
    return len({(each.bound.key, each.bound.needed) for each in trial.misses}), trial.lateness


def _eased(bound: Bound, factor: float) -> float:
    """What it needs, looser by `factor` and rounded that way to three digits."""
    eased = bound.needed * factor**bound.sign
    unit = 10.0 ** (math.floor(math.log10(eased)) - 2)
    return float(f"{bound.sign * math.ceil(bound.sign * eased / unit) * unit:.3g}")


def is_met(asked: Requirement, offer: dict[Bound, float], chooser: Chooser) -> bool:
    bounds = tuple(replace(bound, needed=offer.get(bound, bound.needed)) for bound in asked.bounds)
    goal, candidates = chooser.search(Goal(replace(asked, bounds=bounds)))
    return any(each.meets and goal.verify(each.trial).met for each in candidates)
