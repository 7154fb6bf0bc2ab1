"""Finds the reachable states of a circuit: one by one if they are few, or beside a long counter."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fewbits.spec.errors import InputError
from fewbits.verify.extract.candidates import candidates
from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits, all_codes, distinct
from fewbits.verify.extract.counters import IrregularError, LongCounter
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.search import (
    MAX_STATES,
    Graph,
    TooManyStatesError,
    UnknownOutputError,
    explore,
)
from fewbits.verify.extract.stretches import (
    MAX_STATES_BESIDE,
    MAX_STRETCHES,
    StretchSearch,
    TooManyStretchesError,
)

_FAILURES = (TooManyStatesError, TooManyStretchesError, IrregularError, MemoryError)
"""How a wrong guess at the long counter fails."""

MAX_UNKNOWN_BITS = 20
FEW_STATES = 1 << 14
"""Up to here, the whole state space is as quick to analyze as a machine with a timer."""


class States(NamedTuple):
    """The reachable states, as a `graph`.

    `counter` has the positions of the registers that were set aside as a timer. With
    `tried_every_value`, a register without an initial value mattered, and each of its values became
    a start.
    """

    graph: Graph
    tried_every_value: bool = False
    counter: tuple[int, ...] = ()


class Explorer:
    """Searches `circuit` from the states `starts`, with one row of `letters` as input each clock.

    `netlist` gives the registers' names and their grouping into words.
    """

    def __init__(self, circuit: Circuit, starts: Trits, letters: Trits, netlist: Netlist) -> None:
        self._circuit, self._starts = circuit, starts
        self._letters, self._netlist = letters, netlist

    def states(self, whole_up_to: int) -> States:
        """Return the reachable states: all of them if they are at most `whole_up_to`.

        Beyond that a long counter is set aside. If none can be, the search goes on to its limit.
        """
        is_small = 1 << len(self._circuit.registers) <= whole_up_to
        with suppress(TooManyStatesError):
            return self._whole(whole_up_to if is_small else min(whole_up_to, FEW_STATES))
        obstacles = []
        words = self._netlist.words(self._circuit.registers)
        for bits, stepping in candidates(self._circuit, words):
            if UNKNOWN in self._starts[0, bits]:
                obstacles.append(f"there is no reset or initial value for {self._names(bits)}")
                continue
            try:
                counter = LongCounter(self._circuit, words, bits, stepping)
                search = StretchSearch(self._circuit, self._letters, counter).graph
                timed = self._from_every_start(search, MAX_STRETCHES.bit_length())
            except _FAILURES as error:
                obstacles.append(self._obstacle(bits, stepping, error))
                continue
            graph: Any = timed.graph
            if whole_up_to > FEW_STATES and graph.lengths.sum() <= 2 * whole_up_to:
                with suppress(TooManyStatesError):
                    return self._whole(whole_up_to)
            return timed._replace(counter=bits)
        try:
            return self._whole(MAX_STATES)
        except TooManyStatesError as error:
            raise InputError("; ".join([str(error), *obstacles[:1]])) from None

    def _whole(self, most: int) -> States:
        """Search up to `most` states, with every register in them."""
        search = partial(explore, self._circuit, letters=self._letters, most=most)
        return self._from_every_start(search, MAX_UNKNOWN_BITS)

    def _from_every_start(self, search: Callable[[Trits], Graph], most_unknown: int) -> States:
        """Run `search` with unknown initial bits as x, or for all their values if the x shows.

        Those values are tried only if they are fewer than 2^most_unknown.
        """
        starts = self._starts
        further_starts = sum(2**unknown - 1 for unknown in (starts == UNKNOWN).sum(axis=1).tolist())
        if 0 < further_starts < 1 << most_unknown:
            with suppress(UnknownOutputError):
                return States(search(starts))
            return States(search(distinct(np.vstack(list(map(_every_value, starts))))[0]), True)
        return States(search(starts))

    def _obstacle(self, bits: Sequence[int], stepping: int, error: Exception) -> str:
        """Return for the user why the registers `bits` could not be set aside as a timer."""
        names = self._names(bits, " with ")
        name = f"the register {names}" if names else "the tick"
        if isinstance(error, TooManyStatesError):
            rest = set(range(len(self._circuit.registers))) - set(bits)
            return (
                f"only one long counter can be set aside, and beside {name} the other registers "
                f"({self._names(rest)}) have over {MAX_STATES_BESIDE:,} states"
            )
        if not isinstance(error, TooManyStretchesError):
            return f"{name} is no plain count, as a timer must be: an LFSR is not, for one"
        if not stepping:
            return (
                f"{name} runs freely, but sets something off at over {MAX_STRETCHES} of its "
                "values, as it does if it is stored or compared with a register"
            )
        return f"{name} is no timer, since samples do more than restart it: it can pause or turn"

    def _names(self, bits: Iterable[int], separator: str = ", ") -> str:
        """Return the names of the registers at these positions in the state."""
        registers = (self._circuit.registers[index] for index in bits)
        return separator.join(self._netlist.names_of(registers))


def _every_value(state: Trits) -> Trits:
    """List the states that `state` stands for, with each value of its unknown bits."""
    unknown = np.flatnonzero(state == UNKNOWN)
    states = np.tile(state, (1 << len(unknown), 1))
    states[:, unknown] = all_codes(len(unknown))
    return states
