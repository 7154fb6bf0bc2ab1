"""From a requirement to one machine, and the others that it was chosen over."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fewbits.design.baselines import Papers
from fewbits.design.buckets import Buckets
from fewbits.design.cells import rough_cells
from fewbits.design.counters import Counters, RandomizedCounters
from fewbits.design.family import Family, Role
from fewbits.design.goal import PATIENCE, Goal, Trial
from fewbits.design.holding import HoldingCounters
from fewbits.design.streaks import Streaks
from fewbits.design.windows import Windows
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.bounds import Chatter
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement

FAMILIES: tuple[type[Family], ...] = (
    Streaks,
    Buckets,
    Windows,
    HoldingCounters,
    Counters,
    Papers,
    RandomizedCounters,
)
_LESSONS = 3
_MOST_RUNNERS_UP = 3
_FINALISTS = 5
_MISJUDGED = 1.15
"""The most by which the estimate has been seen to overstate the cheaper of two machines."""


class Candidate(NamedTuple):
    """An `objection` is why it cannot be chosen, although it meets the bounds."""

    role: Role
    trial: Trial
    family: type[Family] = Counters
    objection: str | None = None

    @property
    def core(self) -> Decider:
        return self.trial.core

    @property
    def meets(self) -> bool:
        return self.trial.met and not self.objection


class NoneFoundError(Exception):
    """`closest` are the best machines that the search for `goal` came to."""

    def __init__(self, goal: Goal, closest: list[Candidate]) -> None:
        self.goal, self.closest = goal, closest


@dataclass(frozen=True)
class Chooser:
    """With several `channels`, each has a register and all share any LFSR.

    `prices` gives the cost of some machines, if it is not their bits that are to be minimized.
    """

    channels: int = 1
    prices: Callable[[Sequence[Decider]], Sequence[int]] | None = None
    families: tuple[type[Family], ...] = FAMILIES

    def choose(self, requirement: Requirement) -> list[Candidate]:
        """The chosen machine, then the rest."""
        goal = Goal(requirement)
        for _ in range(_LESSONS):
            goal, candidates = self.search(goal)
            found = self._screened(goal, list({each.core: each for each in candidates}.values()))
            for candidate in self._from_the_best(goal, found):
                verdict = goal.verify(candidate.trial)
                if verdict.met:
                    return self._table(goal, candidate._replace(trial=verdict), found)
                goal = goal.taught_by(verdict)
            if not any(each.meets for each in found):
                break
        raise NoneFoundError(goal, found)

    def search(self, goal: Goal) -> tuple[Goal, Iterator[Candidate]]:
        """The goal with any patience, and what each family comes to."""
        # No machine with fewer states than a streak can debounce, and the others are slow to try.
        kinds = (Streaks,) if goal.is_debouncer and Streaks in self.families else self.families
        families = [kind(goal, self.channels) for kind in kinds]
        if goal.budget:  # the usual machines are then sized for the least error found
            families.sort(key=lambda family: family.role != "candidate")
        yardsticks = (family.yardstick() for family in families if not goal.is_timed)
        if fast := next(filter(None, yardsticks), None):
            goal = goal.patient_with(fast)

        def candidates() -> Iterator[Candidate]:
            tried: list[Trial] = []
            for family in families:
                for trial in family.search(goal, tuple(tried)):
                    tried.append(trial)
                    yield Candidate(family.role, trial, type(family))

        return goal, candidates()

    def _screened(self, goal: Goal, found: list[Candidate]) -> list[Candidate]:
        """Mark those that meet the goal, but that a rule of the search keeps from being chosen."""
        found = list(map(_if_analyzable, found))
        if not (goal.is_timed or goal.budget):
            reactions = [each.trial.figures.log_reaction for each in found if each.trial.met]
            slowest = min(reactions, default=0) + math.log10(PATIENCE) + 1e-9
            found = _objected(found, "slow", lambda each: each.trial.figures.log_reaction > slowest)
        # Cells are not saved at the cost of more flip-flops than the usual window has.
        most = min((self._bits(each) for each in found if each.role == "window"), default=0)
        return (
            _objected(found, "flip-flops", lambda each: self._bits(each) > most)
            if self.prices
            else found
        )

    def _from_the_best(self, goal: Goal, candidates: list[Candidate]) -> list[Candidate]:
        """Those that meet the goal, from the cheapest or, in a bit budget, the most accurate."""
        found = [each for each in candidates if each.meets]
        if goal.budget:
            return sorted(found, key=lambda each: round(each.trial.figures.log_error, 6))
        prices = self._priced(found := sorted(found, key=self._size_then_speed))
        return sorted(found, key=lambda each: prices.get(each, math.inf))

    def _table(self, goal: Goal, best: Candidate, found: list[Candidate]) -> list[Candidate]:
        """List `best` and the machines to compare it with, or those of a row that is cheaper.

        Only the likeliest were priced before, and the estimate that picked them can be far off.
        """
        rows = self._compared(goal, best, found)
        if self.prices:
            (price,) = self.prices([best.core])
            rivals = [row for row in rows if row.meets and _least_price(goal, row) < price]
            prices = self.prices([each.core for each in rivals])
            if min(prices, default=price) < price:
                return self._table(goal, rivals[prices.index(min(prices))], found)
        return [best._replace(role="chosen"), *rows]

    def _size_then_speed(self, candidate: Candidate) -> tuple[int, float]:
        """A counter goes before a bucket of its size, since it needs no timer."""
        is_bucket = candidate.family is Buckets
        return self._bits(candidate), candidate.trial.lateness if is_bucket else -math.inf

    def _priced(self, found: list[Candidate]) -> dict[Candidate, int]:
        """The prices of the few that may be the cheapest, by a rough estimate."""
        if not (self.prices and found):
            return {}
        likely = sorted(found, key=lambda each: rough_cells(each.core))[:_FINALISTS]
        dearest = _MISJUDGED * rough_cells(likely[0].core)
        finalists = [each for each in likely if rough_cells(each.core) <= dearest]
        return dict(zip(finalists, self.prices([each.core for each in finalists]), strict=True))

    def _compared(self, goal: Goal, chosen: Candidate, found: list[Candidate]) -> list[Candidate]:
        """Other machines that show a trade-off, and then the usual ones."""
        own = sorted(
            (each for each in found if each.role == "candidate" and each.meets), key=self._bits
        )
        shown = [chosen]
        for each in own:
            if len(shown) <= _MOST_RUNNERS_UP and not any(_beats(kept, each) for kept in shown):
                shown.append(each)
        if chatter := goal.requirement.find(Chatter):
            bounds = tuple(bound for bound in goal.requirement.bounds if bound != chatter)
            free = self.choose(replace(goal.requirement, bounds=bounds))[0]
            shown.append(Candidate("no hysteresis", goal.judge(free.core), free.family))
        shown += (each for role in ("paper", "window") for each in found if each.role == role)
        return [
            each._replace(trial=goal.verify(each.trial)) if each.trial.met else each
            for each in shown[1:]
        ]

    def _bits(self, candidate: Candidate) -> int:
        return candidate.core.state_bits + (self.channels - 1) * candidate.core.register_bits


def _beats(one: Candidate, other: Candidate) -> bool:
    """In size, error and reaction alike. Of a family that has many, size alone counts."""
    if one.family is other.family and one.family in (Streaks, Buckets, HoldingCounters):
        return one.core.state_bits <= other.core.state_bits
    ours, theirs = (
        (trial.core.state_bits, trial.figures.log_error, trial.figures.log_reaction)
        for trial in (one.trial, other.trial)
    )
    return all(map(operator.le, ours, theirs))


def _objected(
    found: list[Candidate], objection: str, applies: Callable[[Candidate], bool]
) -> list[Candidate]:
    """Raise `objection` wherever it `applies`, unless that would leave nothing to choose."""
    marked = [
        each._replace(objection=objection) if each.meets and applies(each) else each
        for each in found
    ]
    return marked if any(each.meets for each in marked) else found


def _least_price(goal: Goal, row: Candidate) -> float:
    """Bound a row's price from below, since packing it takes a second.

    Each flip-flop takes a cell, and a constant one more. Only a counter's estimate is close enough
    to tell more than that.
    """
    estimate = rough_cells(row.core) / _MISJUDGED**3 if row.family is Counters else 0
    return max(row.core.state_bits + 1, estimate) if goal.requirement.minimize == "cells" else 0


def _if_analyzable(candidate: Candidate) -> Candidate:
    """A long window or block has closed forms, but `analyze` and `check` could not take it."""
    try:
        if candidate.meets and candidate.role != "candidate":
            analyzable(machine(candidate.core))
    except InputError:
        return candidate._replace(objection="too long to check")
    return candidate
