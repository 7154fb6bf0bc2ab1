"""The counter that steps by likelihood: the fastest kind, and the start of every search."""

import math

import numpy as np

from fewbits.design.axis import Axis
from fewbits.design.goal import Goal
from fewbits.design.shape import HYSTERESIS_NATS, Shape, Vector
from fewbits.design.tune import Tuned
from fewbits.spec.requirement import MAX_DESIGN_BITS

_ROUNDS = 12


def estimate(goal: Goal, axis: Axis) -> Shape:
    """Its proportions, from the rule that each nat of depth divides the error by e."""
    return Shape.likelihood(axis, _first_depths(goal), goal.requirement.hysteresis)


def shallowest(goal: Goal, axis: Axis) -> Tuned | None:
    """With just the depths that the bounds on error need, or None if that is past the limit."""
    depths, attempts = _first_depths(goal), list[Tuned]()
    for attempt in range(1, _ROUNDS + 1):
        shape = Shape.likelihood(axis, depths, goal.requirement.hysteresis)
        if shape.levels > 1 << MAX_DESIGN_BITS:
            attempts = [each for each in attempts if each.trial.inaccuracy <= 0]
            break
        trial = goal.judge(shape.core(max(math.ceil(shape.levels), len(shape.sizes))))
        attempts.append(Tuned(shape, trial))
        excess = np.clip(goal.excess(trial.figures), -2, 2) * math.log(10)
        if trial.inaccuracy <= 0 and (excess.min() > -0.5 or attempt > 3):
            break
        # Steps are rounded, so each round aims a little further past the bound.
        depths = np.maximum(depths + excess + 0.02 * attempt**2, _least_depth(goal))
    return min(attempts, key=lambda t: (max(t.trial.inaccuracy, 0), t.shape.levels), default=None)


def _first_depths(goal: Goal) -> Vector:
    return np.maximum(goal.decades * math.log(10), _least_depth(goal))


def _least_depth(goal: Goal) -> float:
    return HYSTERESIS_NATS + 1 if goal.requirement.hysteresis else 0.5
