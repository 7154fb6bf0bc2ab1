"""Improves a small counter by simulated annealing on its table of transitions.

The result need no longer be a counter, which can save one more bit.

A table is held as a `Machine`, whose `moves[state, symbol, 0]` is the next state. The last index is
the random event, of which a deterministic machine has only one.

A trial's `inaccuracy` and `lateness` are 0 or less if it meets the bounds on accuracy and on time.
Lateness is the natural logarithm of the worst ratio of a time to its bound. Its `rank` is lower for
a better machine. In a *bit budget* the width is given, and the least error is sought.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fewbits.design.goal import Goal, Trial
from fewbits.exact.machine import Machine
from fewbits.exact.tables import machine
from fewbits.spec.table import Table

MAX_ANNEALED_STATES = 256
_TRIALS_PER_STATE = 300
_MOST_TRIALS = 40_000
# Temperatures are in the units of `_energy`. They are tuned, as is the share of each change.
_FIRST_TEMPERATURE = 5e-4
_LAST_TEMPERATURE = 3e-5
_SHARE_OF_LEVEL_MOVES = 0.35


def anneal(goal: Goal, start: Trial, votes: tuple[int, ...]) -> Trial:
    """Return the first table that meets the goal, or else the best one found.

    Symbols with the same one of the `votes` keep the same transitions.

    Each trial makes one random change to the current table, which the Metropolis rule keeps or
    drops as the temperature falls geometrically. A table counts as the best only if it still is
    after `goal.confirm` has evaluated it exactly. In a bit budget, all the trials are spent.

    A changed table is analyzed in the place of `start.core`, which only lends its width. The best
    becomes a core at the end.
    """
    generator = np.random.default_rng(1)
    moore = best_moore = machine(start.core)
    best = start
    energy = _energy(start)
    energies: dict[int, float] = {}  # once cold, it stays put and meets the same neighbours again
    # Cubing the cost cuts the trials sharply where evaluations are slow.
    trials = int(min(_TRIALS_PER_STATE * moore.states, _MOST_TRIALS) / goal.relative_trial_cost**3)
    columns = [np.flatnonzero(np.equal(votes, vote)) for vote in (-1, 1)]
    for temperature in np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, trials):
        if best.met and not goal.bit_budget:
            break
        if generator.random() < _SHARE_OF_LEVEL_MOVES:
            changed = _level_moved(moore, generator)
        else:
            changed = _retargeted(moore, columns, generator)
        if (key := hash((changed.moves.tobytes(), changed.decisions.tobytes()))) not in energies:
            trial = goal.estimate(start.core, goal.figures(start.core, changed))
            if trial.rank < best.rank and (trial := goal.confirm(trial)).rank < best.rank:
                best = trial
                best_moore = changed
            energies[key] = _energy(trial)
        # The Metropolis rule
        if energies[key] - energy <= -temperature * math.log(1 - generator.random()):
            moore = changed
            energy = energies[key]
    return replace(best, core=table_of(best_moore))


def table_of(moore: Machine) -> Table:
    """Return the core that has the transitions of a deterministic machine."""
    moves = moore.moves[:, :, 0].tolist()
    decisions = moore.decisions.tolist()
    return Table(moves=moves, decisions=decisions, start=moore.start)


def _energy(trial: Trial) -> float:
    """Return a score that is mild on lateness, so that the search can cross a bound and return."""
    return trial.inaccuracy + max(trial.lateness, 0)


def _retargeted(
    moore: Machine, columns: list[NDArray[np.intp]], generator: np.random.Generator
) -> Machine:
    """Shift where a few neighbouring states go on a vote down, or on a vote up.

    `columns` has the symbols of those two votes. The longer step is shifted more often and further.
    """
    # `vote` is 0 for down and 1 for up, drawn in proportion to 1 + its step from state `first`. The
    # shift averages 1 + a sixth of that step, either way, and applies to 2.5 states on average.
    # Both means are tuned.
    first = generator.integers(moore.states)
    lengths = [1 + abs(int(moore.moves[first, symbols[0], 0]) - first) for symbols in columns]
    vote = int(generator.random() * sum(lengths) < lengths[1])
    shift = generator.geometric(6 / (5 + lengths[vote])) * (-1, 1)[generator.integers(2)]
    moves = moore.moves.copy()
    moves[first : first + generator.geometric(0.4), columns[vote]] += shift
    return Machine(moves.clip(0, moore.states - 1), moore.decisions, moore.start)


def _level_moved(moore: Machine, generator: np.random.Generator) -> Machine:
    """Drop a state and duplicate another. Long steps keep their targets, short ones their size."""
    dropped, duplicated = generator.integers(moore.states, size=2)
    levels = np.arange(moore.states)
    # New state n is a copy of old state `origins[n]`, so the states between the two move by one.
    origins = np.sort(np.where(levels == dropped, duplicated, levels))
    moves = moore.moves[origins]
    decisions = moore.decisions[origins]
    if moore.decisions[dropped] not in decisions:  # a decision would be lost
        return moore
    # A step of at most 1 is short. A longer one goes to the new number of its old target.
    steps = moves - origins[:, None, None]
    targets = np.where(abs(steps) <= 1, levels[:, None, None] + steps, origins.searchsorted(moves))
    return Machine(targets.clip(0, moore.states - 1).astype(np.int32), decisions, moore.start)
