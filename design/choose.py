"""Chooses one machine for a requirement, and the others to compare it with.

Each family puts machines forward, evaluated under a few sources only. The cheapest that also passes
under every source is chosen. If none does, the sources that they failed under are added, and the
search runs again. The machines to compare it with are worked out only when they are asked for.

A candidate is `met` if it keeps the bounds, and `meets` if it has no objection either. A family
gives it the `role` "candidate", unless it is one of the usual machines. In a *bit budget* the width
is given, and the least error is sought.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from fewbits.design.baselines import Papers
from fewbits.design.buckets import Buckets
from fewbits.design.cells import rough_cells
from fewbits.design.counters import Counters, RandomizedCounters
from fewbits.design.family import Candidate, FamilyMaker
from fewbits.design.goal import MOST_SLOWDOWN, Goal, with_bounds
from fewbits.design.holding import HoldingCounters
from fewbits.design.streaks import Streaks
from fewbits.design.windows import Windows
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.bounds import Chatter
from fewbits.spec.core import Decider
from fewbits.spec.errors import InputError
from fewbits.spec.requirement import Requirement

FAMILIES = (Streaks, Buckets, Windows, HoldingCounters, Counters, Papers, RandomizedCounters)
"""In the order of the search. A family may skip work that the earlier ones make pointless."""

_MOST_SEARCHES = 3
_MOST_RUNNERS_UP = 3
_MOST_SYNTHESIZED = 5
_ESTIMATE_ERROR = 1.15
"""The most by which `rough_cells` has been seen to overstate the cheaper of two machines."""


@dataclass(eq=False)
class NoneFoundError(Exception):
    """No machine met `goal`. `closest` are the best that the search came to."""

    goal: Goal
    closest: list[Candidate]


class Choice(NamedTuple):
    """The `chosen` machine, and a function that lists the machines to compare it with."""

    chosen: Candidate
    comparisons: Callable[[], list[Candidate]] = list


@dataclass(frozen=True)
class Chooser:
    """Runs the search over some `families`.

    With several `channels`, each has its own register and all share any LFSR. `prices` synthesizes
    machines and returns their sizes. Without it, state bits are minimized.

    Synthesis is slow, so two facts about the prices save most of it. If they `follow_estimate`,
    they rank machines about as `rough_cells` does. If they are `in_cells`, they are also in its
    unit.
    """

    channels: int = 1
    prices: Callable[[Sequence[Decider]], Sequence[int]] | None = None
    families: tuple[FamilyMaker, ...] = FAMILIES
    follow_estimate: bool = True
    in_cells: bool = True

    def choose(self, requirement: Requirement) -> Candidate:
        """Return the cheapest machine that meets `requirement`, or raise NoneFoundError."""
        return next(self.choices(requirement)).chosen

    def choices(self, requirement: Requirement) -> Iterator[Choice]:
        """Yield the machines that meet `requirement` from the cheapest, or raise NoneFoundError.

        The candidates that meet the goal under its probes are verified under every source. Each
        failure adds its sources to the probes of the next search, which runs only if none passed.
        A caller asks for a further machine if the last one missed its clock.
        """
        goal = Goal(requirement)
        for _ in range(_MOST_SEARCHES):
            goal, candidates = self.search(goal)
            found = self._with_objections(goal, candidates)
            if not (meeting := [each for each in found if each.meets]):
                break
            chosen = None
            for candidate in self._ranked(goal, meeting):
                if (verified := goal.verify(candidate)).met:
                    chosen = replace(verified, role="chosen")
                    yield Choice(chosen, partial(self._comparisons, goal, chosen, found))
                    verified = replace(verified, objection="clock")
                else:
                    goal = goal.with_counterexamples(verified)
                found = [verified if each is candidate else each for each in found]
            if chosen:
                return
        raise NoneFoundError(goal, found)

    def search(self, goal: Goal) -> tuple[Goal, Iterator[Candidate]]:
        """Return `goal` with any bound on time that it lacked, and a lazy search for it.

        The missing bound is a multiple of the reaction of the first family that offers a `fastest`
        machine. The families then search in turn, and each sees what the earlier ones found.
        """
        # No machine with fewer states than a streak can debounce, and the others are slow to try.
        makers: Sequence[FamilyMaker] = (
            (Streaks,) if goal.is_debouncer and Streaks in self.families else self.families
        )
        if goal.bit_budget:  # The usual machines are then sized for the least error found.
            makers = sorted(makers, key=lambda maker: maker in (Windows, Papers))
        families = {maker: maker(goal, self.channels) for maker in makers}
        fastest = (family.fastest() for family in families.values() if not goal.bounds_time)
        if reference := next(filter(None, fastest), None):
            goal = goal.with_reaction_limit(reference)

        def candidates() -> Iterator[Candidate]:
            """Yield each family's trials in turn, marked with that family and its role."""
            tried: list[Candidate] = []
            for maker, family in families.items():
                if maker is Counters and self.follow_estimate and _beats_clamps(goal, tried):
                    continue
                for trial in family.search(goal, tuple(tried)):
                    tried.append(Candidate(**vars(trial), role=family.role, family=maker))
                    yield tried[-1]

        return goal, candidates()

    def _with_objections(self, goal: Goal, candidates: Iterator[Candidate]) -> list[Candidate]:
        """Drop repeats, and mark machines that meet the goal but should not be chosen.

        A machine is objected to if it is too long to check, if it is far slower than the fastest
        where no bound limits time, or if it has more flip-flops than a window.
        """
        found = list({each.core: _if_analyzable(each) for each in candidates}.values())
        if not (goal.bounds_time or goal.bit_budget):
            fastest = min((each.figures.log_reaction for each in found if each.met), default=0)
            slowest = fastest + math.log10(MOST_SLOWDOWN) + 1e-9
            found = _objected(found, "slow", lambda each: each.figures.log_reaction > slowest)
        if self.prices:  # Cells are not saved at the cost of more flip-flops than a window has.
            most = min((self._bits(each) for each in found if each.role == "window"), default=0)
            found = _objected(found, "flip-flops", lambda each: self._bits(each) > most)
        return found

    def _ranked(self, goal: Goal, found: list[Candidate]) -> list[Candidate]:
        """Sort machines from the cheapest or, in a bit budget, from the most accurate.

        The order is by state bits, and among buckets of one size the least late goes first. With
        `prices`, those that are synthesized go before the others, in the order of their price. Only
        the few whose estimates are near the lowest are synthesized at first. An estimate can be far
        off, so any machine that would be listed beside the cheapest follows, unless it cannot be
        cheaper.
        """
        if goal.bit_budget:
            return sorted(found, key=lambda each: round(each.figures.log_error, 6))
        # A counter goes before a bucket of its size, since it needs no timer.
        found.sort(key=lambda c: (self._bits(c), c.lateness if c.family is Buckets else -math.inf))
        ranked = found
        prices: dict[Candidate, int] = {}
        unpriced = sorted(found, key=lambda each: rough_cells(each.core))
        if self.follow_estimate:
            most = _ESTIMATE_ERROR * rough_cells(unpriced[0].core)
            unpriced = [c for c in unpriced[:_MOST_SYNTHESIZED] if rough_cells(c.core) <= most]
        while self.prices and unpriced:
            prices.update(zip(unpriced, self.prices([c.core for c in unpriced]), strict=True))
            best, *_ = ranked = sorted(found, key=lambda each: prices.get(each, math.inf))
            rows = self._listed(best, found)
            unpriced = [r for r in rows if r not in prices and self._least_price(r) < prices[best]]
        return ranked

    def _comparisons(self, goal: Goal, best: Candidate, found: list[Candidate]) -> list[Candidate]:
        """Verify the machines that are listed beside `best`.

        If chatter is bounded, a new search adds the design without that bound.
        """
        rows = self._listed(best, found)
        if chatter := goal.requirement.find(Chatter):
            free = self.choose(with_bounds(goal.requirement, {chatter: None}))
            rows.append(replace(free, **vars(goal.evaluate(free.core)), role="no hysteresis"))
        return [goal.verify(each) if each.met else each for each in rows]

    def _listed(self, best: Candidate, found: list[Candidate]) -> list[Candidate]:
        """List machines that show a trade-off against `best`, and then the usual ones.

        The first are a few runners-up, from the smallest, that no machine already shown dominates.
        Hellman's machine (the role "paper") and the window come last.
        """
        shown = [best]
        for each in sorted(found, key=self._bits):
            is_eligible = each.role == "candidate" and each.meets and len(shown) <= _MOST_RUNNERS_UP
            if is_eligible and not any(_dominates(kept, each) for kept in shown):
                shown.append(each)
        return shown[1:] + [c for role in ("paper", "window") for c in found if c.role == role]

    def _least_price(self, row: Candidate) -> float:
        """Bound a machine's price from below. Only a price in cells has a bound above 0.

        Each flip-flop takes a cell, and a constant one more. Only a counter's estimate is close
        enough to tell more than that.
        """
        # The estimate's error is divided out three times over, as a margin.
        estimate = rough_cells(row.core) / _ESTIMATE_ERROR**3 if row.family is Counters else 0
        return max(row.core.state_bits + 1, estimate) if self.in_cells else 0

    def _bits(self, candidate: Candidate) -> int:
        """Count the state bits of all channels together.

        Each channel has the `register_bits`, and the `state_bits` add what they share, such as an
        LFSR.
        """
        return candidate.core.state_bits + (self.channels - 1) * candidate.core.register_bits


def _beats_clamps(goal: Goal, tried: Sequence[Candidate]) -> bool:
    """Tell whether a machine in `tried` is sure to be chosen over any counter that is clamped.

    A counter that holds takes a cell for each bit, and one that stops at its ends takes two. The
    search for those is the slowest of all, and saves a bit or two at most. It is still needed if
    the first is wider than the window, or once a search has failed its verification.
    """
    bits = {each.family: each.core.state_bits for each in reversed(tried)}  # each family's first
    wins = 4 < bits.get(HoldingCounters, 0) <= bits.get(Windows, math.inf)
    return wins and not goal.counterexamples


def _dominates(one: Candidate, other: Candidate) -> bool:
    """Tell whether `one` is as good as `other` in size, error and reaction.

    Within a family that yields many similar machines, size alone counts.
    """
    if one.family is other.family and one.family in (Streaks, Buckets, HoldingCounters):
        return one.core.state_bits <= other.core.state_bits
    merits = operator.attrgetter("core.state_bits", "figures.log_error", "figures.log_reaction")
    return all(map(operator.le, merits(one), merits(other)))


def _objected(
    found: list[Candidate], objection: str, applies: Callable[[Candidate], bool]
) -> list[Candidate]:
    """Set `objection` wherever it `applies`, unless that would leave nothing to choose."""
    marked = [
        replace(each, objection=objection) if each.meets and applies(each) else each
        for each in found
    ]
    return marked if any(each.meets for each in marked) else found


def _if_analyzable(candidate: Candidate) -> Candidate:
    """Object to a window or block counter that is too long for `analyze` and `check` to take.

    Those are the usual machines, which may have been evaluated by closed forms without a table of
    moves. `machine` or `analyzable` raises InputError for one that is too large.
    """
    try:
        if candidate.meets and candidate.role != "candidate":
            analyzable(machine(candidate.core))
    except InputError:
        return replace(candidate, objection="too long to check")
    return candidate
