"""Chooses a monitor's rule, width and decider, so that its times hold with learning included.

Each predictor is first simulated briefly with a CUSUM test behind it, to see which could be in
time. Those are then given a real decider, from the cheapest, and the whole is simulated again.

`p` lists each case's predictability: the chance of the likeliest symbol in each context. Case 0 is
the good source, and the others are bad ones that must raise the alarm.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, NoReturn, cast

from fewbits.design.axis import bit_evidence
from fewbits.design.choose import Chooser, NoneFoundError
from fewbits.design.counters import Counters, finished
from fewbits.design.family import Candidate
from fewbits.design.goal import Goal, Trial, with_bounds
from fewbits.design.monitors.hit_counter import fastest_monitor
from fewbits.design.monitors.hit_rates import hit_rates, tuned_steps
from fewbits.design.monitors.learning import monitor_figures, predictabilities
from fewbits.design.monitors.monte_carlo import EFFORT, HORIZON, MonteCarloRuns, simulate
from fewbits.design.monitors.predictors import predictors
from fewbits.spec.bounds import Bits, Glitch, Holds, Reaction, Within
from fewbits.spec.core import MAX_LEVELS, Decider
from fewbits.spec.errors import ImpossibleError, InputError
from fewbits.spec.line import Steps
from fewbits.spec.monitor import Monitor
from fewbits.spec.numbers import counted
from fewbits.spec.predictor import Predictor
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Independent

_MOST_SLOWDOWN = 1.25
"""Without a bound on time, cheaper parts may be this much slower than the quickest."""
# To compare predictors: the most error to assume, and the samples in a wrong episode.
_ROUGH_ERROR = 1e-3
_ROUGH_EPISODE = 1000
_ESTIMATE_ERROR = 1.1
"""A predictor's estimate may be this much too late, and its monitor still be in time."""
_MOST_DECIDERS = 5
"""One predictor gets so many searches for a decider that leaves it time to learn."""
_LOOSENING = 1.1
"""A refusal looks for times that can be met, in steps of this factor."""
_MOST_LOOSENINGS = 8

Times = dict[Any, float]
"""For each bound on a reaction or a deadline, the samples to allow in place of its own."""


@dataclass(eq=False)
class TooSlowError(Exception):
    """No monitor is in time, for the `cause` given. One is with the times in `offer`."""

    cause: str
    offer: Times


def choose_monitor(predictor: Predictor, asked: Requirement, chooser: Chooser) -> Candidate:
    """Return a monitor that meets `asked`, with its figures.

    The keys of `predictor` that were left open are chosen too.

    The predictors are tried from the fewest state bits, and the first that gets a decider in time
    is checked against every bound. They are compared at the `depth` in nats that the strictest
    bound on accuracy needs.
    """
    if asked.word > 1 or asked.latch or asked.tick or asked.stages or asked.find(Glitch | Holds):
        raise InputError(
            "a monitor takes no word, stages, tick, latch, glitch or holds; leave that out"
        )
    p = predictabilities(asked.cases, predictor.alphabet)
    errors = (each.most_error(_ROUGH_EPISODE) for each in chain(*Goal(asked).accuracy_targets))
    depth = -math.log(min(_ROUGH_ERROR, *errors))
    cheapest_first = sorted(predictors(predictor, p), key=attrgetter("state_bits"))
    options = [_PredictorOption(each, p, depth, asked, chooser) for each in cheapest_first]
    if not options:
        width = f" of width {predictor.width}" if predictor.width_chosen else ""
        remedy = "leave the width out, or raise it" if width else "the sources are too alike"
        raise ImpossibleError(
            f"no predictor{width} reliably hits a {min(p[1:]):g}-predictable source more than "
            f"{p[0]:g} of the time; {remedy}"
        )
    times = {each: each.needed for each in asked.bounds if isinstance(each, Reaction | Within)}
    core = _cheapest_in_time(options, times) or _refuse(options, times)
    figures = monitor_figures(core, asked.cases)
    chosen = Candidate(cast(Decider, core), figures, figures.readings(asked.bounds))
    for miss in chosen.misses:
        raise ImpossibleError(
            f"no monitor was found that keeps {miss.bound.key} over the whole of each case"
        )
    return chosen


def _cheapest_in_time(options: Sequence["_PredictorOption"], times: Times) -> Monitor | None:
    """Return the monitor of the first of `options` that keeps `times`, or None.

    The options come cheapest first. Only those whose estimate is about in time are tried or,
    without `times`, those nearly as quick as the quickest. If there is none, the quickest is.
    """
    slowness = {each: each.lateness(times) if times else each.alarm.reaction for each in options}
    quickest = min(options, key=slowness.__getitem__)
    if quickest.alarm.reaction == math.inf:
        return None
    limit = _ESTIMATE_ERROR if times else _MOST_SLOWDOWN * slowness[quickest]
    likely = [each for each in options if slowness[each] <= limit] or [quickest]
    return next(filter(None, (each.monitor(times) for each in likely)), None)


def _refuse(options: Sequence["_PredictorOption"], times: Times) -> NoReturn:
    """Say why no monitor was found, if possible with times that one does keep.

    All the times are stretched by the quickest predictor's lateness, and then step by step further,
    rounded up to two digits, until a monitor keeps them.
    """
    quickest = min(options, key=lambda each: each.lateness(times))
    factor = max(quickest.lateness(times), 1)
    two_digits = Context(2, ROUND_CEILING)
    for _ in range(_MOST_LOOSENINGS if times and factor < math.inf else 0):
        factor *= _LOOSENING
        looser = {b: float(two_digits.create_decimal(time * factor)) for b, time in times.items()}
        if _cheapest_in_time(options, looser):
            raise TooSlowError(quickest.cause_of_delay(), looser)
    # Time is not what binds, so the decider's own refusal says more, if it has one.
    quickest.decider(dict.fromkeys(times, HORIZON))
    raise ImpossibleError(
        f"no monitor was found that alarms within {HORIZON:,} samples, which is as far as it "
        "is simulated; ask for a lower order or width, or for sources further apart"
    )


def _lateness(times: Times, by_case: Mapping[int, Any]) -> float:
    """Return the largest ratio of a time to what `times` allow, in the cases of `by_case`.

    Each entry of that has a mean `reaction`, and a deadline `within(confidence)`.

    A reaction is infinite if a simulated run outlasted the horizon.
    """
    if any(each.reaction == math.inf for each in by_case.values()):
        return math.inf
    ratios = (
        (timing.within(bound.confidence) if isinstance(bound, Within) else timing.reaction) / time
        for bound, time in times.items()
        if (timing := by_case.get(bound.case))
    )
    return max(ratios, default=0)


class _PlainCounters(Counters):
    """Counters that step by likelihood. A long search could save only a bit among hundreds."""

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield the counters that the full search would only start from.

        Each of `starts` is a shape and its trial, and `finished` rounds and evaluates it exactly.
        Without a bound on time, the fastest of them sets one. A bit budget gets the full search.
        """
        if goal.bit_budget:
            return super().search(goal, tried)
        if not goal.bounds_time and (fastest := self.fastest()):
            goal = goal.with_reaction_limit(fastest, _MOST_SLOWDOWN)
        return (
            finished(goal, goal.estimate(start.core, start.figures)) for _, start in self.starts
        )


class _CrossingTime(NamedTuple):
    """The time for a random walk with drift to cross `depth` nats, which is inverse Gaussian."""

    reaction: float
    depth: float

    def within(self, confidence: float) -> float:
        """Return the quantile of that time."""
        from scipy.stats import invgauss  # slow to import

        # A log-likelihood ratio's variance is about twice its drift. So the distribution's mean
        # over its λ, which is scipy's parameter, is 2/depth.
        shape = 2 / self.depth
        return float(invgauss.ppf(confidence, shape, scale=self.reaction / shape))


@dataclass(frozen=True, eq=False)
class _PredictorOption:
    """One predictor for a monitor of sources with the predictabilities `p`, the good one first.

    It is compared with others in front of the quickest decider: a CUSUM test of `depth` nats.
    """

    predictor: Predictor
    p: Sequence[float]
    depth: float
    asked: Requirement
    chooser: Chooser

    @cached_property
    def rates(self) -> tuple[float, ...]:
        """Return the rate of independent hits that stands for each case."""
        return hit_rates(self.predictor, self.p)

    @cached_property
    def alarm(self) -> MonteCarloRuns:
        """Simulate briefly how soon the CUSUM test alarms on the nearest bad source.

        The test is a counter whose shorter step is one level, with `depth` nats on each side of its
        threshold. It gets a twentieth of the usual samples.
        """
        good, bad = self.p[0], min(self.p[1:])
        up, down = tuned_steps(self.predictor, good, bad)
        unit = min(up, down)
        half = min(math.ceil(self.depth / unit), MAX_LEVELS // 4)
        cusum = Steps(states=2 * half, up=up / unit, down=down / unit, decisions=(0, 1), start=0)
        core = Monitor(predictor=self.predictor, decider=cusum)
        return simulate(core, good, bad, effort=EFFORT // 20)

    def lateness(self, times: Times) -> float:
        """Estimate the largest ratio of a monitor's time to what `times` allow.

        Every bad case takes the simulated time to alarm. The good case takes the time to clear,
        which is `depth` over the drift in nats per sample at the good hit rate.
        """
        good = self.p[0]
        up, down = bit_evidence(good, min(self.rates[1:]))
        clearing = _CrossingTime(self.depth / abs(good * up - (1 - good) * down), self.depth)
        return _lateness(times, dict.fromkeys(range(len(self.p)), self.alarm) | {0: clearing})

    def cause_of_delay(self) -> str:
        """Say what takes the time."""
        contexts = counted(self.predictor.contexts, "context")
        return (
            f"the predictor must first learn {contexts} in "
            f"counters of {self.predictor.width} bits, and the decider must then tell a hit "
            f"rate of {min(self.rates[1:]):g} from {self.p[0]:g}"
        )

    def monitor(self, times: Times) -> Monitor | None:
        """Find a monitor with this predictor that keeps `times`.

        Unless the fastest counter serves, the search for a decider gets a shrinking share of the
        time to alarm, until the rest is enough for learning.

        Each decider is simulated behind the predictor, and a late one divides the `share` by a
        little more than its lateness. `too_much` is the last share that was late. If no decider
        fits a share, the next is the geometric mean of the two.

        The fastest counter is that of `fastest_monitor`, which takes one bad source and no bound on
        bits. Only the bad cases' times are shared with learning, so case 0 keeps its own.
        """
        good, *bad = self.p
        is_plain = len(bad) == 1 and not self.asked.find(Bits)
        if is_plain and (core := fastest_monitor(self.predictor, self.p, self._with(times))):
            return core
        share = too_much = 1.0
        for _ in range(_MOST_DECIDERS):
            try:
                decider = self.decider({b: t * share if b.case else t for b, t in times.items()})
            except NoneFoundError:
                if share == too_much:
                    break
                share = math.sqrt(share * too_much)
                continue
            core = Monitor(predictor=self.predictor, decider=decider)
            runs = {truth: simulate(core, good, p, truth) for truth, p in enumerate(bad, 1)}
            if (lateness := _lateness(times, runs)) <= 1:
                return core
            if lateness == math.inf:
                break
            share, too_much = share / (_LOOSENING * lateness), share
        return None

    def decider(self, times: Times) -> Decider:
        """Choose a counter that keeps `times` on independent hits, or raise NoneFoundError."""
        pairs = zip(self.asked.cases, self.rates, strict=True)
        cases = tuple(replace(case, source=Independent(p=rate)) for case, rate in pairs)
        on_hits = replace(self._with(times), cases=cases)
        return replace(self.chooser, families=(_PlainCounters,)).choose(on_hits).core

    def _with(self, times: Times) -> Requirement:
        """Return the requirement with these `times`, as far as they can be simulated."""
        return with_bounds(self.asked, {b: min(max(t, 1), HORIZON) for b, t in times.items()})
