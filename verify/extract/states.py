"""Finds the states of a running circuit: one by one if they are few, or beside a long counter."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from fewbits.spec.errors import InputError
from fewbits.verify.extract.candidates import candidates
from fewbits.verify.extract.circuit import UNKNOWN, Circuit, Trits, all_codes, distinct
from fewbits.verify.extract.counters import Counter, IrregularError
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.search import Graph, TooManyStatesError, UnknownOutputError, explore
from fewbits.verify.extract.stretches import (
    MAX_STATES_BESIDE,
    MAX_STRETCHES,
    TimedGraph,
    TooManyStretchesError,
    walk,
)

MAX_UNKNOWN_BITS = 20
FEW_STATES = 1 << 14
"""Up to here, the whole state space is as quick to analyze as a machine with a timer."""


class States(NamedTuple):
    """`counter` has the places of the registers that were set aside from `graph`.

    With `tried_every_value`, an unknown start mattered, and each of its values became a start.
    """

    graph: Graph
    tried_every_value: bool = False
    counter: tuple[int, ...] = ()


class Explorer:
    """`letters` are the rows of inputs that `circuit` can get, from any of the states `starts`."""

    def __init__(self, circuit: Circuit, starts: Trits, letters: Trits, netlist: Netlist) -> None:
        self._circuit, self._starts = circuit, starts
        self._letters, self._netlist = letters, netlist
        self._obstacles: list[str] = []

    def states(self, whole_up_to: int) -> States:
        """With no counter set aside, if there are at most `whole_up_to` or no other way serves."""
        is_small = 1 << len(self._circuit.registers) <= whole_up_to
        with suppress(TooManyStatesError):
            return self._whole(whole_up_to if is_small else min(whole_up_to, FEW_STATES))
        timed = next(self._beside_counters(), None)
        if timed is None:
            try:
                return self._whole()
            except TooManyStatesError as error:
                raise InputError("; ".join([str(error), *self._obstacles[:1]])) from None
        assert isinstance(timed.graph, TimedGraph)
        if whole_up_to > FEW_STATES and timed.graph.lengths.sum() <= 2 * whole_up_to:
            with suppress(TooManyStatesError):
                return self._whole(whole_up_to)
        return timed

    def _whole(self, *most: int) -> States:
        return self._from_every_start(
            lambda starts: explore(self._circuit, starts, self._letters, *most), MAX_UNKNOWN_BITS
        )

    def _beside_counters(self) -> Iterator[States]:
        circuit = self._circuit
        for counter in candidates(circuit, self._netlist.words(circuit.registers)):
            names = self._names(counter.bits)
            if UNKNOWN in self._starts[0, counter.bits]:
                self._obstacles.append(f"there is no reset or initial value for {', '.join(names)}")
                continue
            search = partial(walk, circuit, letters=self._letters, counter=counter)
            try:
                found = self._from_every_start(search, MAX_STRETCHES.bit_length())
            except (
                TooManyStatesError,
                TooManyStretchesError,
                IrregularError,
                MemoryError,
            ) as error:
                self._obstacles.append(self._obstacle(counter, error))
            else:
                yield found._replace(counter=tuple(counter.bits))

    def _from_every_start(self, search: Callable[[Trits], Graph], most_unknown: int) -> States:
        """Carry the unknown bits along as x. If that reaches the output, try all their values."""
        starts = self._starts
        if 0 < (2.0 ** (starts == UNKNOWN).sum(axis=1).clip(max=99) - 1).sum() < 1 << most_unknown:
            with suppress(UnknownOutputError):
                return States(search(starts))
            return States(search(distinct(np.vstack(list(map(_every_value, starts))))[0]), True)
        return States(search(starts))

    def _obstacle(self, counter: Counter, error: Exception) -> str:
        names = self._names(counter.bits)
        name = f"the register {' with '.join(names)}" if names else "the tick"
        if isinstance(error, TooManyStatesError):
            rest = set(range(len(self._circuit.registers))) - set(counter.bits)
            return (
                f"only one long counter can be set aside, and beside {name} the other registers "
                f"({', '.join(self._names(sorted(rest)))}) have over {MAX_STATES_BESIDE:,} states"
            )
        if not isinstance(error, TooManyStretchesError):
            return f"{name} is no plain count, as a timer must be: an LFSR is not, for one"
        if counter.is_free:
            return (
                f"{name} runs freely, but sets something off at over {MAX_STRETCHES} of its "
                "values, as it does if it is stored or compared with a register"
            )
        return f"{name} is no timer, since samples do more than restart it: it can pause or turn"

    def _names(self, bits: list[int]) -> list[str]:
        return self._netlist.names_of(self._circuit.registers[index] for index in bits)


def _every_value(state: Trits) -> Trits:
    """List the states that `state` stands for, with each value of its unknown bits."""
    unknown = np.flatnonzero(state == UNKNOWN)
    states = np.tile(state, (1 << len(unknown), 1))
    states[:, unknown] = all_codes(len(unknown))
    return states
