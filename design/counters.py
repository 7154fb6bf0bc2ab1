"""Searches saturating up/down counters for the one with the fewest bits.

A counter whose steps are log-likelihood ratios is about the fastest for its error, so the search
starts there. It then tries one bit fewer, again and again, with ever more freedom at each width:
one pair of steps, steps for each section, twice the sections, and at last any table.

A counter's *depth* for a case is the evidence, in nats, that it takes to cross from that case's end
to the threshold. Each nat divides the error by about e.

A `Shape` holds a counter's proportions as real numbers, and `shape.core(states)` rounds them to a
counter. `tune` optimizes a shape, and a `Tuned` is a shape with its trial. An `Axis` says which
symbols step up and down, and orders the cases along the counter. In a *bit budget* the width is
given, and the least error is sought.

A trial's `inaccuracy` and `lateness` are 0 or less if it meets the bounds on accuracy and on time.
Lateness is the natural logarithm of the worst ratio of a time to its bound. Its `score` is the
inaccuracy, plus a penalty if it is late. `goal.estimate` makes a trial quickly, with deadlines only
estimated, and `goal.evaluate` makes it exactly. `goal.estimate_counter` also gives a counter any
latch that is required.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from fewbits.design.anneal import MAX_ANNEALED_STATES, anneal
from fewbits.design.axis import Axis, axes
from fewbits.design.buckets import Buckets
from fewbits.design.family import Candidate, MachineFamily
from fewbits.design.goal import NEAR_MISS, Goal, Trial
from fewbits.design.shapes import Shape, Vector, by_likelihood
from fewbits.design.simplify import simplify
from fewbits.design.tune import Tuned, tune
from fewbits.exact.limit import least_bits
from fewbits.spec.bounds import MAX_DESIGN_BITS, AverageError, Chatter, Glitch, Holds
from fewbits.spec.lfsr import MAX_DRAW_BITS
from fewbits.spec.table import MAX_TABLE_MOVES

log = logging.getLogger(__name__)

# The scores from which the next freer shape has been seen to reach the goal, with a margin.
_WITHIN_REACH_OF_SECTIONS = 0.15
_WITHIN_REACH_OF_ANNEALING = 0.05
_MOST_SECTIONS = 8
_MOST_BITS_SHOWN_UNROUNDED = 16
_MOST_EXTRA_BITS = 2
_MOST_RANDOMIZED_BITS = 12
_MOST_DEPTHS_TRIED = 20
_EFFORT_DIVISOR_BESIDE_A_BUCKET = 4
# Counters up to these widths are quick to analyze, so they are tried whatever else was found.
_QUICK_BITS = 16
_QUICK_BITS_IN_BURSTS = 8
_HOPELESS_LATENESS = 0.2
"""A counter's finer steps never make up for more lateness than this in a bucket."""


class Counters(MachineFamily):
    """Deterministic counters, and the tables that annealing makes of them."""

    def fastest(self) -> Trial | None:
        """Return the fastest of the counters that the search starts from."""
        starts = (start.trial for start in self.starts)
        return min(starts, key=attrgetter("figures.log_reaction"), default=None)

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield ever narrower counters or, in a bit budget, ever more accurate ones.

        Each of `starts` begins a search of its own. Nothing is searched if the buckets and other
        timed machines in `tried` show that a counter cannot win. If a bucket already meets the
        goal, the effort is cut, unless bits are minimized and no case has a range.
        """
        if cannot_beat_timers(goal, tried):
            return
        # Against a bucket that meets the goal, a counter can at best save a bit.
        has_ranges = any(len(case.source.corners) > 1 for case in goal.cases)
        has_bucket = any(each.met and each.family is Buckets for each in tried)
        if has_bucket and (has_ranges or goal.requirement.minimize != "bits"):
            goal = replace(goal, effort_divisor=_EFFORT_DIVISOR_BESIDE_A_BUCKET)
        for start in self.starts:
            yield from (_most_accurate if goal.bit_budget else _narrowest)(goal, *start)

    @cached_property
    def starts(self) -> list[Tuned]:
        """List, for each axis, the counter whose steps are log-likelihood ratios.

        It is the shallowest that is accurate enough or, in a bit budget, a first guess at its shape
        that is rounded to all the budget's states.

        A counter takes one sample at a time, so there are none for words or pipeline stages.
        """
        goal = self.goal
        if not goal.takes_single_samples:
            return []
        if not goal.bit_budget:
            return [start for axis in axes(goal) if (start := shallowest(goal, axis))]
        states = 1 << goal.bit_budget
        shapes = (first_shape(goal, axis) for axis in axes(goal))
        fitting = (shape for shape in shapes if len(shape.sizes) <= states)
        return [Tuned(shape, goal.estimate_counter(shape.core(states))) for shape in fitting]


class RandomizedCounters(MachineFamily):
    """Counters that take a short step only with some chance, and so need fewer levels.

    Their LFSR pays where a bank's channels share it, or where all else is too large.
    """

    def search(self, goal: Goal, tried: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield a tuned counter of each width, up to the first that meets the goal.

        The widths rise from the least that Hellman and Cover's limit allows, and stay below that of
        any machine which already meets the goal. A single channel is searched only if no
        deterministic counter is in reach. If nothing has set a bound on time yet, the reaction of
        the widest randomized counter does.

        A randomized counter has one threshold and takes single samples. It is not tried for a bound
        on glitches. In a bit budget, only that width is tried.
        """
        is_single = self.channels == 1
        has_other = any(each.met or each.family is Buckets for each in tried)
        is_needless = is_single and (has_other or goal.bit_budget)
        if is_needless or not goal.takes_single_samples or goal.requirement.find(Glitch):
            return
        widths = [each.core.register_bits for each in tried if each.met]
        narrowest = min([_MOST_RANDOMIZED_BITS + 1, *widths])
        for axis in axes(goal):
            start = None if goal.bit_budget else shallowest(goal, axis)
            shape = start.shape if start else first_shape(goal, axis)
            is_too_fine = shape.levels > 16 << MAX_DRAW_BITS  # for any draw to give a step's chance
            if is_too_fine or len(axis.bands) > 2 or (is_single and start):
                continue
            if not (widths or goal.bounds_time):
                states = 1 << _MOST_RANDOMIZED_BITS
                widest = goal.estimate_counter(shape.randomized(states).core(states))
                goal = goal.with_reaction_limit(widest)
            allowed = [goal.bit_budget] if goal.bit_budget else range(narrowest)
            for trial in _widening(
                goal, shape.randomized, (n for n in allowed if n >= _least_bits(goal))
            ):
                yield trial
                if trial.met:
                    narrowest = trial.core.register_bits


def first_shape(goal: Goal, axis: Axis) -> Shape:
    """Guess a counter's shape without analysis, from the rule that a nat divides the error by e."""
    return by_likelihood(axis, _deep_enough_to_jump(goal, goal.nats_required), _jump(goal))


def shallowest(goal: Goal, axis: Axis) -> Tuned | None:
    """Find the least depths at which a counter with log-likelihood steps is accurate enough.

    Each round corrects the depths by the last one's shortfall. The result is None if the counter
    outgrows the limit on bits first.
    """
    depths = goal.nats_required
    attempts = list[Tuned]()
    earlier: Vector | float = math.inf
    for attempt in range(1, _MOST_DEPTHS_TRIED + 1):
        depths = _deep_enough_to_jump(goal, depths)
        shape = by_likelihood(axis, depths, _jump(goal))
        if shape.levels > 1 << MAX_DESIGN_BITS:
            attempts = [each for each in attempts if each.trial.inaccuracy <= 0]
            break
        trial = goal.estimate_counter(shape.core(max(math.ceil(shape.levels), len(shape.sizes))))
        attempts.append(Tuned(shape, trial))
        # This is each case's shortfall in nats, and is negative for room to spare. The clip keeps
        # it finite, and lets a round take off at most two decades.
        short = goal.shortfalls(trial.figures).clip(-2, 1e3) * math.log(10)
        # An accurate counter will do if no case has half a nat to spare, or after three rounds.
        if trial.inaccuracy <= 0 and (short.min() > -0.5 or attempt > 3):
            break
        # A round adds at most two decades. Steps are rounded, so each aims further past the bound.
        deeper = np.minimum(short, 2 * math.log(10)) + 0.02 * attempt**2
        # Against bursts or a glitch, a nat of depth does far less than divide the error by e.
        # That shows in a last round which gained under half of `deeper`, or in a shortfall of over
        # 10 nats. Such a depth grows by a share of itself, up to 70%. These limits are tuned.
        is_slow = (short > 0.5) & (earlier - short < deeper / 2) | (short > 10)
        depths = depths + np.where(is_slow, depths * np.minimum(short / 2, 0.7), deeper)
        earlier = short
    return min(attempts, key=lambda t: (max(t.trial.inaccuracy, 0), t.shape.levels), default=None)


def finished(goal: Goal, trial: Trial, rounded: bool = True) -> Trial:
    """Turn an estimated trial that meets the goal into a final machine, and evaluate that afresh.

    A counter's constants are `rounded`. The machine resets to its most likely state under the
    decision that the requirement resets to.

    An estimate is first evaluated exactly, if it is accurate and no later than `NEAR_MISS`, the
    most by which estimates have overstated lateness. A trial that still misses the goal is returned
    without those changes. Rounding spends accuracy, so a bit budget gets none. A latch keeps its
    reset state, which is already as far from the alarm as it can be.
    """
    trial = goal.confirm(trial, most_lateness=NEAR_MISS)
    if not trial.met:
        return trial
    if rounded and not goal.bit_budget:
        trial = simplify(goal, trial)
    if trial.core.latch:
        return goal.evaluate(trial.core)
    # A chain's `truth` is the decision that is right under its source. Its states are numbered
    # machine state × source states + source state, and `chances` has a row for each source state,
    # so the division below gives the machine's state.
    chain = next(each for each in trial.figures.chains if each.truth == goal.requirement.reset)
    return goal.evaluate(trial.core.changed(start=chain.likeliest_state() // len(chain.chances)))


def cannot_beat_timers(goal: Goal, tried: Sequence[Candidate]) -> bool:
    """Tell whether the machines with timers show that a long counter is not worth analyzing.

    The counter's width is guessed from its first shape. Past a width that is quick to analyze, it
    is ruled out if there are buckets and bursts or `Holds`, if a timed machine meets the goal (with
    fewer bits, where bits are minimized), or if none does and every bucket is hopelessly late.
    """
    buckets = [each.lateness for each in tried if each.family is Buckets]
    met = [each.core.state_bits for each in tried if each.has_timer and each.met]
    if not (buckets or met):
        return False
    bits = math.log2(first_shape(goal, axes(goal)[0]).levels)
    if buckets and (goal.has_bursts or goal.requirement.find(Holds)):
        return bits > _QUICK_BITS_IN_BURSTS
    if met:
        return bits > _QUICK_BITS and (min(met) < bits or goal.requirement.minimize != "bits")
    return bits > _QUICK_BITS_IN_BURSTS and min(buckets) > _HOPELESS_LATENESS


def _narrowest(goal: Goal, shape: Shape, start: Trial) -> Iterator[Trial]:
    """From the width of `start`, go down while the goal is met, or else up until it is.

    At the first width it yields `start` and its variants, or tunes it if it misses the goal. Going
    down ends where the sections no longer fit, or at Hellman and Cover's limit.

    `start` is estimated again, since `goal` may have gained a bound on time. `shape.stretched`
    lengthens the steps in proportion to the states, and so keeps the depth.
    """
    bits = start.core.register_bits
    plain = goal.estimate(start.core, start.figures)
    yield (trial := finished(goal, plain))
    if trial.met:
        if bits <= _MOST_BITS_SHOWN_UNROUNDED:
            yield finished(goal, plain, rounded=False)
        if goal.requirement.minimize != "bits":  # a spare bit allows rounder numbers
            yield finished(goal, goal.estimate_counter(shape.core(2 << bits)))
    else:
        yield (trial := _first_to_meet(goal, shape.stretched(1 << bits), 1 << bits))
    if not trial.met:  # More levels make finer steps, which are a little faster.
        widest = min(bits + _MOST_EXTRA_BITS, MAX_DESIGN_BITS)
        yield from _widening(goal, shape.stretched, range(bits + 1, widest + 1))
    while trial.met and len(shape.sizes) <= 1 << bits - 1 and bits > _least_bits(goal):
        bits -= 1
        yield (trial := _first_to_meet(goal, shape, 1 << bits))


def _widening(goal: Goal, fitted: Callable[[int], Shape], widths: Iterable[int]) -> Iterator[Trial]:
    """Tune the shape `fitted` to the states of each width in turn, until one meets the goal."""
    for states in (1 << bits for bits in widths):
        yield (trial := finished(goal, tune(goal, fitted(states), states).trial))
        if trial.met:
            return


def _most_accurate(goal: Goal, shape: Shape, start: Trial) -> Iterator[Trial]:
    """Yield the least error found with each degree of freedom, in the states of `start`.

    In a bit budget, an accurate trial's inaccuracy is the logarithm of its error, divided by at
    least `least_decades`. That is set to the first machine's decades, to keep the scores on a scale
    of about 1.
    """
    states = 1 << start.core.register_bits
    # Steps that are e^x times as long cross the counter about that much sooner, so a late counter
    # starts with its steps scaled by its lateness.
    lateness = goal.estimate(start.core, start.figures).lateness
    shape = replace(shape, scale=min(max(lateness, 0), math.log(states)))
    # There is no bound to measure errors by, so the first machine's error stands in.
    decades = -goal.estimate_counter(shape.core(states)).figures.log_error
    return _ever_freer(replace(goal, least_decades=min(max(decades, 1), 1e9)), shape, states)


def _first_to_meet(goal: Goal, shape: Shape, states: int) -> Trial:
    """Return the first of `_ever_freer` that meets the goal, or else the last."""
    for trial in _ever_freer(goal, shape, states):
        if trial.met:
            break
    return trial


def _ever_freer(goal: Goal, shape: Shape, states: int) -> Iterator[Trial]:
    """Yield the best machine of so many `states` as the shape is refined, and then annealed.

    Each round tunes the shape, and `finer` then gives its sections their own steps, or halves them.
    It gives up on more sections, and on annealing, if the score is too far from the goal.
    """
    log.info("Searching machines of %s states", f"{states:,}")
    first_sections = len(shape.sizes)
    while True:
        shape, best = tune(goal, shape, states)
        yield finished(goal, best)
        shape = shape.finer()
        if len(shape.sizes) > min(max(_MOST_SECTIONS, first_sections), states):
            break
        if len(shape.sizes) > first_sections and best.score > _WITHIN_REACH_OF_SECTIONS:
            return
    is_small = states <= min(MAX_ANNEALED_STATES, MAX_TABLE_MOVES // len(shape.votes))
    if is_small and not best.core.latch and best.score < _WITHIN_REACH_OF_ANNEALING:
        yield finished(goal, anneal(goal, best, shape.votes), rounded=False)


def _least_bits(goal: Goal) -> int:
    """Return the fewest bits in which Hellman and Cover's limit is below the average error.

    It is 1, which rules out nothing, if the average error has no bound or no such width is known.
    """
    error = goal.requirement.find(AverageError)
    # `least_bits` allows 1e-12 for rounding. Taking off twice that makes the comparison strict.
    return (error and least_bits(math.log10(error.needed) - 2e-12, goal.cases)) or 1


def _deep_enough_to_jump(goal: Goal, depths: Vector) -> Vector:
    """Raise `depths` to leave a nat beyond any jump, or else to half a nat."""
    return np.maximum(depths, _jump(goal) + 1 if _jump(goal) else 0.5)


def _jump(goal: Goal) -> float:
    """Return the nats that a change of decision must jump, to chatter as seldom as is asked.

    A walk falls back by x nats with a chance of about e^−x. So this is minus the logarithm of the
    needless toggles allowed, plus a nat of margin. For a decision that `Holds`, it is the evidence
    that its case requires, and at least a nat.
    """
    if held := [bound.case for bound in goal.bounds if isinstance(bound, Holds)]:
        return float(goal.nats_required[held].max(initial=1))
    chatter = goal.requirement.find(Chatter)
    return max(round(1 - math.log(chatter.needed)), 0) if chatter else 0
