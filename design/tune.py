"""Fits a counter's proportions to a goal, by the evolution strategy CMA-ES.

A trial's `score` is its inaccuracy, plus a penalty if it is late. Its `rank` puts trials that meet
the goal first, and then low scores. `goal.confirm` evaluates an estimate exactly if it is accurate
and in time, and otherwise returns it as it is. In a *bit budget* the width is given, and the least
error is sought. `goal.relative_trial_cost` is 1 for a simple requirement, and more where fewer
trials can be afforded.
"""

from typing import NamedTuple

import numpy as np

from fewbits.design.goal import Goal, Trial
from fewbits.design.shapes import Shape
from fewbits.spec.line import Line

# The effort has three limits: on the states of all trials together, and on the number of trials.
_STATES_TRIED = 2_000_000
_TRIALS_PER_DIMENSION = 150
_MOST_TRIALS = 2500
# A counter of so many states is given up if it still has that score after a third of its trials.
_COSTLY_STATES = 1024
_HOPELESS_SCORE = 0.25


class Tuned(NamedTuple):
    """A shape, and the trial of the counter that it was rounded to."""

    shape: Shape
    trial: Trial


def tune(goal: Goal, shape: Shape, states: int) -> Tuned:
    """Search around `shape` for a counter of so many `states`, and return the best one found.

    The search stops at the first that meets the goal, unless the least error is sought.

    CMA-ES draws offsets to the shape's numbers. Each moved shape is rounded to a counter, whose
    estimated score goes back to it. A new best that seems to meet the goal is evaluated exactly.
    """
    from cmaes import CMA  # slow to import, and a bucket needs none

    best_shape = shape
    best = goal.confirm(goal.estimate_counter(shape.core(states)))
    trials = min(_TRIALS_PER_DIMENSION * shape.dimensions, _MOST_TRIALS, _STATES_TRIED // states)
    strategy = CMA(np.zeros(shape.dimensions), sigma=0.4, seed=1)
    generations = int(trials / goal.relative_trial_cost) // strategy.population_size
    known: dict[Line, float] = {}  # many shapes round to the same counter
    for generation in range(generations):
        if (
            states >= _COSTLY_STATES
            and generation > generations / 3
            and best.score > _HOPELESS_SCORE
        ):
            break
        scores = []
        for _ in range(strategy.population_size):
            if best.met and not goal.bit_budget:
                return Tuned(best_shape, best)
            offsets = strategy.ask()
            # The offsets move logarithms, so the clip keeps their exponentials finite.
            moved = shape.moved(offsets.clip(-40, 40))
            core = moved.core(states)
            if core not in known:
                trial = goal.estimate_counter(core)
                if trial.rank < best.rank and (trial := goal.confirm(trial)).rank < best.rank:
                    best_shape = moved
                    best = trial
                known[core] = trial.score
            scores.append((offsets, known[core]))
        strategy.tell(scores)
    return Tuned(best_shape, best)
