"""Finds the reachable states of a circuit: one by one if they are few, or beside a long counter.

A *candidate* is a guess at which registers are such a counter. A *stretch* is a run of its values
during which nothing else depends on it.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fewbits.exact.paths import closed_set_names
from fewbits.verify.extract.candidates import candidates
from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits, all_codes, distinct
from fewbits.verify.extract.counters import IrregularError, LongCounter
from fewbits.verify.extract.free_timer import search_beside_free_timer
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.search import (
    MAX_STATES,
    Graph,
    TooManyStatesError,
    UnknownOutputError,
    explore,
)
from fewbits.verify.extract.stretches import (
    MAX_STRETCHES,
    StretchSearch,
    TimedGraph,
    TooManyStretchesError,
)

MAX_UNKNOWN_BITS = 20
FEW_STATES = 1 << 14
"""Up to here, the whole state space is as quick to analyze as a machine with a timer."""
_LEAST_RESTARTED_BITS = 8
"""Few states fit beside a count that samples restart, so a narrower one fits among them too."""


def find_states(
    circuit: Circuit, starts: Trits, letters: Trits, netlist: Netlist, whole_up_to: int
) -> Graph:
    """Return the states that `circuit` reaches from `starts`, with a row of `letters` each clock.

    If they are more than `whole_up_to`, a long counter is set aside. If none can be, the search
    goes on to its limit. `netlist` gives the registers' names and their grouping into words.

    A plain search goes first, and gives up early unless the registers are so few that it must fit.
    Then each candidate is tried, and the first that works is taken. Each failure is noted as an
    obstacle, and the first of those explains a refusal.

    A candidate's `stepping` is 0 if no input reaches it, and otherwise the number of its bits that
    count by one. Registers with no name are taken for the counter that was added to drive a tick.
    """

    def whole(most: int) -> Graph:
        search = partial(explore, circuit, letters=letters, most=most)
        return _from_every_start(search, starts, MAX_UNKNOWN_BITS)

    with suppress(TooManyStatesError):
        return whole(
            whole_up_to if 1 << circuit.state_bits <= whole_up_to else min(whole_up_to, FEW_STATES)
        )
    obstacles, words = [], netlist.words(circuit.registers)
    for bits, stepping in candidates(circuit, words):
        if stepping and len(bits) < _LEAST_RESTARTED_BITS and whole_up_to > 1:
            continue
        registers = [circuit.registers[index] for index in bits]
        names = netlist.names_of(registers)
        if UNKNOWN in starts[0, bits] and not stepping:
            obstacles.append(f"there is no reset or initial value for {', '.join(names)}")
            continue
        name = f"the register {' with '.join(names)}" if names else "the tick"
        try:
            counter = LongCounter(circuit, words, bits, stepping)
            search: Any = (
                StretchSearch(circuit, letters, counter).graph
                if stepping
                else partial(search_beside_free_timer, circuit, letters, counter)
            )
            timed: TimedGraph = _from_every_start(search, starts, MAX_STRETCHES.bit_length())  # type: ignore[assignment]
        except TooManyStatesError as error:
            obstacles.append(
                f"only one long counter can be set aside, and beside {name} the other registers "
                f"have over {error.limit:,} states"
            )
        except (IrregularError, MemoryError):
            obstacles.append(
                f"{name} is no plain count, as a timer must be: an LFSR is not, for one"
            )
        except TooManyStretchesError:
            obstacles.append(
                f"{name} is no timer, since samples do more than restart it: it can pause or turn"
                if stepping
                else f"{name} runs freely, but sets something off at over {MAX_STRETCHES} of its "
                "values, as it does if it is stored or compared with a register"
            )
        else:
            # The states' periods add up to an estimate of the whole count. If that is within twice
            # the limit, the plain search gets a full try after all.
            if whole_up_to > FEW_STATES and timed.lengths.sum() <= 2 * whole_up_to:
                with suppress(TooManyStatesError):
                    return whole(whole_up_to)
            return replace(timed, counter=registers)
    try:
        return whole(MAX_STATES)
    except TooManyStatesError as error:
        raise TooManyStatesError(error.limit, *obstacles[:1]) from None


def _from_every_start(search: Callable[..., Graph], starts: Trits, most_unknown: int) -> Graph:
    """Run `search` with the unknown bits of `starts` as x, or else for all their values.

    The values are tried if the x reaches an output, and they add fewer than 2^most_unknown starts.
    If they add more, the outputs may be x at first, but must be known in every closed set.
    """
    further_starts = sum(2**unknown - 1 for unknown in (starts == UNKNOWN).sum(axis=1).tolist())
    try:
        return search(starts)
    except UnknownOutputError:
        if not further_starts:
            raise
    if further_starts < 1 << most_unknown:
        every_start, _ = distinct(np.vstack(list(map(_every_value, starts))))
        return replace(search(every_start), start_matters=True)
    graph = search(starts, keeps_x=True)
    # An x in a closed set of states is shown for good, and one such state is enough to report.
    for state in graph.states[graph.shows_x & (closed_set_names(graph.moves) >= 0)][:1]:
        raise UnknownOutputError(state, may_be_unset=True)
    return replace(graph, start_matters=True)


def _every_value(state: Trits) -> Trits:
    """List the states that `state` stands for, with each value of its unknown bits."""
    unknown = np.flatnonzero(state == UNKNOWN)
    states = np.tile(state, (1 << len(unknown), 1))
    states[:, unknown] = all_codes(len(unknown))
    return states
