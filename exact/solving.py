"""Solves a Markov chain whose states have been eliminated, by substituting back.

Every exact figure comes down to one of two questions: where the chain spends its time, and what
rewards it earns on its way out of a set of states. The rest of this file is arithmetic on arrays of
wide numbers.

An eliminated `chain` has its states in their `order` of removal, each with its links at that time.
The links into the state of rank n are `ends[n]` up to `ends[n + 1]` of `sources` and `inflows`.
State s's own links are at `places(rows, s)` of `targets` and `outflows`, and `exits[s]` is its
chance of being left. A wide number's real part is 0 only if it is zero.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.elimination import Eliminated, Wides, places
from fewbits.exact.interrupts import uninterrupted
from fewbits.exact.wide import ONE, ZERO, log10, over, plus, times, widen
from fewbits.loops import compiled


@uninterrupted
@compiled()
def stationary_distribution(
    chain: Eliminated, odds: NDArray[np.float64]
) -> tuple[Wides, NDArray[np.int32]]:
    """Return the long-run share of time in each state, and the closed set that it is in.

    The chain starts in each state with the chance in `odds`.

    Every state must have been eliminated. A closed set is one that the chain never leaves. It is
    named by its root, the last of its states to be eliminated, and transient states have −1.

    With several closed sets, `arrivals` finds the chance of ending up in each. A forward pass hands
    each state's starting chance on to the states that outlasted it. The backward pass adds what
    flows in from the mean visits to transient states, which is all else that reaches a root.
    """
    states = len(odds)
    arrivals = np.array([widen(chance) for chance in odds])
    has_several = (chain.exits == ZERO).sum() > 1
    if has_several:
        for state in chain.order:
            for link in places(chain.rows, state):
                onward = times(over(arrivals[state], chain.exits[state]), chain.outflows[link])
                arrivals[chain.targets[link]] = plus(arrivals[chain.targets[link]], onward)

    # In reverse order, each root gets one visit, and any other state its inflow over its exits.
    visits, totals = np.full(states, ZERO), np.full(states, ZERO)
    roots = np.full(states, -1, np.int32)
    for rank in range(states - 1, -1, -1):
        state, inflow = chain.order[rank], ZERO
        for link in range(chain.ends[rank], chain.ends[rank + 1]):
            source = chain.sources[link]
            flow = times(visits[source], chain.inflows[link])
            if roots[source] < 0:
                arrivals[state] = plus(arrivals[state], flow)
            else:
                inflow = plus(inflow, flow)
                roots[state] = roots[source]
        root = roots[state]
        if not chain.exits[state].real:
            visits[state] = totals[state] = ONE
            roots[state] = state
        elif root < 0:
            visits[state] = over(arrivals[state], chain.exits[state])
        else:
            visits[state] = over(inflow, chain.exits[state])
            totals[root] = plus(totals[root], visits[state])

    # Each closed set is then scaled to the chance of ending up in it.
    for state, root in enumerate(roots):
        weight = arrivals[root] if has_several else ONE
        visits[state] = ZERO if root < 0 else times(visits[state], over(weight, totals[root]))
    return visits, roots


@uninterrupted
@compiled()
def expected_rewards(chain: Eliminated, rewards: Wides) -> Wides:
    """Return from each state the mean sum of `rewards` until the chain leaves the eliminated
    ones.

    A forward pass adds what each state earns before it is left to the predecessors that outlasted
    it. A backward pass then adds the totals of its successors, which are known by then.
    """
    sums = rewards.copy()
    for rank, state in enumerate(chain.order):
        sums[state] = over(sums[state], chain.exits[state])
        for link in range(chain.ends[rank], chain.ends[rank + 1]):
            source = chain.sources[link]
            sums[source] = plus(sums[source], times(chain.inflows[link], sums[state]))
    totals = np.full(len(rewards), ZERO)
    for state in chain.order[::-1]:
        onward = ZERO
        for link in places(chain.rows, state):
            onward = plus(onward, times(chain.outflows[link], totals[chain.targets[link]]))
        totals[state] = plus(sums[state], over(onward, chain.exits[state]))
    return totals


@uninterrupted
@compiled()
def weighted_sums(values: Wides, weights: NDArray[Any]) -> Wides:
    """Return the weighted sum of each run of as many `values` as there are `weights`.

    The weights are floats or wide numbers. Zero times infinity is zero.
    """
    sums = np.full(len(values) // len(weights), ZERO)
    for run in range(len(sums)):
        for place, weight in enumerate(weights):
            value = values[run * len(weights) + place]
            if value.real and weight.real:
                sums[run] = plus(sums[run], times(value, widen(weight)))
    return sums


def largest(values: Wides) -> int:
    """Return the index of the first largest value."""
    # numpy orders complex numbers by their real parts first, so the exponents go there.
    return int((values.imag + 1j * values.real).argmax())


def log_largest(values: Wides) -> float:
    """Return the base-10 logarithm of the largest value."""
    return log10(values[largest(values)])


@uninterrupted
@compiled()
def wides(values: NDArray[np.floating[Any]]) -> Wides:
    """Convert floats to wide numbers."""
    return np.array([widen(value) for value in values])


@uninterrupted
@compiled()
def floats(values: Wides) -> NDArray[np.float64]:
    """Convert wide numbers to floats, holding those that are not 0 between 1e-200 and 1e200."""
    return np.array([10 ** min(max(log10(v), -200), 200) if v.real else 0.0 for v in values])
