"""Walks down through the register's widths, trying ever freer families at each."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewbits.design.anneal import MAX_ANNEALED_STATES, anneal
from fewbits.design.axis import Axis, axes
from fewbits.design.goal import Goal, Trial
from fewbits.design.likelihood import estimate, shallowest
from fewbits.design.shape import Shape
from fewbits.design.simplify import simplify
from fewbits.design.tune import Tuned, tune
from fewbits.golden.limit import log_limit
from fewbits.spec.requirement import MAX_DESIGN_BITS, Requirement

log = logging.getLogger(__name__)

PATIENCE = 3
"""With no bound on time, a machine may be this many times slower than the fastest."""

# The scores from which the next freer family has been seen to reach the goal, with room to spare.
_WITHIN_REACH_OF_SECTIONS = 0.15
_WITHIN_REACH_OF_ANNEALING = 0.05
_MOST_SECTIONS = 8
_SPARE_BITS = 3
_MOST_RANDOMIZED_BITS = 12


class Search:
    """`found` are the machines that meet the requirement, and `missed` the best that did not."""

    def __init__(self, requirement: Requirement, randomized: bool = False) -> None:
        self.goal = Goal(requirement)
        self.found: list[Trial] = []
        self.missed: list[Trial] = []
        lines = axes(requirement)
        if requirement.bits:
            for axis in lines:
                self._fill(axis, requirement.bits, randomized)
            return
        starts = [(axis, shallowest(self.goal, axis)) for axis in lines]
        if not self.goal.is_timed:
            reactions = [10**start.trial.figures.log_reaction for _, start in starts if start]
            self.goal.reaction = PATIENCE * min(reactions, default=math.inf)
        for axis, start in starts:
            if start:
                self._shrink(axis, start)
            if len(requirement) == 2 and (randomized or not start):
                self._randomize(start.shape if start else estimate(self.goal, axis))

    def _shrink(self, axis: Axis, start: Tuned) -> None:
        """From the likelihood counter's width, go up until one meets the goal, or else down."""
        shape, bits = start.shape, start.trial.core.register_bits
        if not self._keep(start.trial):
            widths = range(bits, min(bits + _SPARE_BITS, MAX_DESIGN_BITS) + 1)
            finer = (replace(shape, scale=math.log((1 << b) / shape.levels)) for b in widths)
            met = (self._try(each, 1 << b) for each, b in zip(finer, widths, strict=True))
            if next((b for b, success in zip(widths, met, strict=True) if success), None) != bits:
                return
        while bits > 1 and self._could_fit(bits - 1) and self._try(shape, 1 << bits - 1):
            bits -= 1

    def _randomize(self, shape: Shape) -> None:
        smallest = min((trial.core.register_bits for trial in self.found), default=math.inf)
        for bits in range(1, int(min(smallest, _MOST_RANDOMIZED_BITS + 1))):
            if self._could_fit(bits):
                seed = shape.randomized(1 << bits)
                if math.isinf(self.goal.reaction) and not self.goal.is_timed:
                    self._set_patience(shape.randomized(1 << _MOST_RANDOMIZED_BITS), None)
                if self._keep(tune(self.goal, seed, 1 << bits).trial):
                    return

    def _fill(self, axis: Axis, bits: int, randomized: bool) -> None:
        """The least error in `bits`."""
        shape, states = estimate(self.goal, axis), 1 << bits
        if not self.goal.is_timed:
            self._set_patience(shape, states)
        self._try(shape, states)
        if randomized and len(axis.order) == 2:
            self._keep(tune(self.goal, replace(shape, exits=(0, 0)), states).trial)

    def _set_patience(self, shape: Shape, states: int | None) -> None:
        states = max(states or 1 << _MOST_RANDOMIZED_BITS, len(shape.sizes))
        reaction = 10 ** self.goal.judge(shape.core(states)).figures.log_reaction
        self.goal.reaction = min(self.goal.reaction, PATIENCE * reaction)

    def _try(self, shape: Shape, states: int) -> bool:
        """Whether some family meets the goal in `states`. A bit budget gets them all."""
        log.info("Searching machines of %s states", f"{states:,}")
        kept = map(self._keep, self._families(shape, states))
        return any(list(kept) if self.goal.requirement.bits else kept)

    def _families(self, shape: Shape, states: int) -> Iterator[Trial]:
        """One step for each pair of hypotheses, then sections, then any table."""
        first_sections = len(shape.sizes)
        if states < first_sections:
            return
        while True:
            shape, best = tune(self.goal, shape, states)
            yield best
            shape = shape.finer()
            if len(shape.sizes) > min(max(_MOST_SECTIONS, first_sections), states):
                break
            if len(shape.sizes) > first_sections and best.score > _WITHIN_REACH_OF_SECTIONS:
                return
        if states <= MAX_ANNEALED_STATES and best.score < _WITHIN_REACH_OF_ANNEALING:
            yield anneal(self.goal, best, shape.votes)

    def _could_fit(self, bits: int) -> bool:
        requirement = self.goal.requirement
        limit = log_limit(1 << bits, requirement)
        if limit is None or not isinstance(requirement.error, float):
            return True
        return limit < math.log10(requirement.error)

    def _keep(self, trial: Trial) -> bool:
        """Round `trial` off, start it at home under H0, and check the result from scratch."""
        if trial.met:
            trial = simplify(self.goal, self.goal.confirm(trial))
            normal = trial.figures.behaviours[0]
            home = normal.home(np.arange(len(normal.moves)))
            trial = self.goal.verdict(replace(trial.core, start=home))  # type: ignore[call-arg]
        (self.found if trial.met else self.missed).append(trial)
        return trial.met
