"""Solves a Markov chain whose states have been eliminated, by substituting back.

Every exact figure comes down to one of two questions: where the chain spends its time, and what
rewards it earns on its way out of a set of states. The rest of this file is arithmetic on arrays of
wide numbers.

A chain is `moves[state, input]` with `chances[state, input]`, whose rows repeat if they are fewer.

An eliminated `chain` has its states in their `order` of removal, each with its links at that time.
The links into the state of rank n are `ends[n]` up to `ends[n + 1]` of `sources` and `inflows`.
`rows[s]` has the start and the number of state s's links in `targets` and `outflows`, and
`exits[s]` is its chance of being left. A wide number's real part is 0 only if it is zero.
"""

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.elimination import Eliminated, Wides
from fewbits.exact.interrupts import uninterrupted
from fewbits.exact.wide import ONE, ZERO, exceeds, log10, over, plus, times, widen
from fewbits.loops import compiled


@uninterrupted
@compiled()
def stationary_distribution(
    chain: Eliminated, start: int, odds: NDArray[np.float64]
) -> tuple[Wides, NDArray[np.int32]]:
    """Return the long-run share of time in each state, and the closed set that it is in.

    The chain starts in the states from `start` on, with the chances `odds`.

    Every state must have been eliminated. A closed set is one that the chain never leaves. It is
    named by its root, the last of its states to be eliminated, and transient states have −1.
    """
    states = len(chain.order)
    shares, totals = np.full(states, ZERO), np.full(states, ZERO)
    roots = np.full(states, -1, np.int32)
    # In reverse order, each root gets the weight 1, and any other state its inflow over its exits.
    for rank in range(states - 1, -1, -1):
        state, inflow = chain.order[rank], ZERO
        for link in range(chain.ends[rank], chain.ends[rank + 1]):
            source = chain.sources[link]
            if roots[source] >= 0:
                inflow = plus(inflow, times(shares[source], chain.inflows[link]))
                roots[state] = roots[source]
        if chain.exits[state].real:
            shares[state] = over(inflow, chain.exits[state])
        else:
            shares[state], roots[state] = ONE, state
        if roots[state] >= 0:
            totals[roots[state]] = plus(totals[roots[state]], shares[state])

    # Each closed set is then scaled to the chance of ending up in it.
    several = (roots == np.arange(states)).sum() > 1
    weights = _arrivals(chain, start, odds) if several else np.full(states, ONE)
    for state, root in enumerate(roots):
        if root >= 0:
            shares[state] = times(shares[state], over(weights[root], totals[root]))
    return shares, roots


@compiled()
def _arrivals(chain: Eliminated, start: int, odds: NDArray[np.float64]) -> Wides:
    """Return for each root the chance that the chain ends up in its closed set.

    A forward pass hands each state's starting chance on to the states that outlasted it. A backward
    pass then adds what flows in from the mean visits to those, which is all that reaches a root.
    """
    arrivals, visits = np.full(len(chain.order), ZERO), np.full(len(chain.order), ZERO)
    for offset, chance in enumerate(odds):
        arrivals[start + offset] = widen(chance)
    for state in chain.order:
        for link in range(chain.rows[state, 0], chain.rows[state, 0] + chain.rows[state, 1]):
            onward = times(over(arrivals[state], chain.exits[state]), chain.outflows[link])
            arrivals[chain.targets[link]] = plus(arrivals[chain.targets[link]], onward)
    for rank in range(len(chain.order) - 1, -1, -1):
        state = chain.order[rank]
        for link in range(chain.ends[rank], chain.ends[rank + 1]):
            inflow = times(visits[chain.sources[link]], chain.inflows[link])
            arrivals[state] = plus(arrivals[state], inflow)
        if chain.exits[state].real:
            visits[state] = over(arrivals[state], chain.exits[state])
    return arrivals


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
        for link in range(chain.rows[state, 0], chain.rows[state, 0] + chain.rows[state, 1]):
            onward = plus(onward, times(chain.outflows[link], totals[chain.targets[link]]))
        totals[state] = plus(sums[state], over(onward, chain.exits[state]))
    return totals


@uninterrupted
@compiled()
def crossing_chances(
    moves: NDArray[np.int32], chances: NDArray[np.float64], labels: NDArray[np.uint8]
) -> Wides:
    """Return for each state the chance that the next one has another label."""
    crossings = np.empty(len(moves), np.complex128)
    for state in range(len(moves)):
        chance = 0.0
        for symbol, target in enumerate(moves[state]):
            if labels[target] != labels[state]:
                chance += chances[state % len(chances), symbol]
        crossings[state] = widen(chance)
    return crossings


@compiled()
def total(values: Wides, where: NDArray[np.bool_]) -> complex:
    """Add up the `values` at the places `where`."""
    result = ZERO
    for index, value in enumerate(values):
        if where[index]:
            result = plus(result, value)
    return result


@uninterrupted
@compiled()
def products(first: Wides, second: Wides) -> Wides:
    """Multiply two arrays element by element. Zero times infinity is zero."""
    result = np.full(len(first), ZERO)
    for index, value in enumerate(first):
        if value.real:
            result[index] = times(value, second[index])
    return result


@uninterrupted
@compiled()
def weighted_sums(values: Wides, weights: NDArray[np.float64]) -> Wides:
    """Return the weighted sum of each run of as many `values` as there are `weights`."""
    sums = np.full(len(values) // len(weights), ZERO)
    for index, value in enumerate(values):
        run, weight = index // len(weights), weights[index % len(weights)]
        if weight:
            sums[run] = plus(sums[run], times(value, widen(weight)))
    return sums


@compiled()
def largest(values: Wides) -> int:
    """Return the index of the first largest value."""
    best = 0
    for index, value in enumerate(values):
        if exceeds(value, values[best]):
            best = index
    return best


@uninterrupted
@compiled()
def at_most(values: Wides, bound: float) -> NDArray[np.bool_]:
    """Tell for each of `values` whether it is no more than `bound`."""
    return np.array([not exceeds(value, widen(bound)) for value in values])


@uninterrupted
@compiled()
def wides(values: NDArray[np.float64]) -> Wides:
    """Convert floats to wide numbers."""
    return np.array([widen(value) for value in values])


@uninterrupted
@compiled()
def floats(values: Wides) -> NDArray[np.float64]:
    """Convert wide numbers to floats, holding those that are not 0 between 1e-200 and 1e200."""
    return np.array([10 ** min(max(log10(v), -200), 200) if v.real else 0.0 for v in values])
