"""A decider with a timer, taken apart so that each part can be proved by itself."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from fewbits.rtl.rule import rule
from fewbits.verify.extract.circuit import FIRST_LEAF, ONE, UNKNOWN, Trits
from fewbits.verify.proofs.diagrams import Diagrams, Formula, Values
from fewbits.verify.proofs.gates import Gates, RefutedError

TIMERS = ("timer", "position")
"""The usual names of a timer's register."""


class Parts:
    """Its registers are the `timer`, the `stages` of the front end, and the small `machine`.

    Each is a list of places in the state. The rule's layout says which is which, but no claim
    rests on that: a wrong split can only make one fail.

    The front end is all logic that only the word and the stages feed. `border` has its nodes that
    any other logic reads, and `heard` those that the machine does. With a variable in `free` for
    each of them, one clock of the rest stays small whatever the word's width.
    """

    def __init__(self, gates: Gates, timers: Sequence[str] = TIMERS) -> None:
        self.gates, self.circuit = gates, gates.circuit
        self.diagrams = Diagrams(self.circuit)
        fields = [name for name, _ in rule(gates.core).layout]
        self.timer = self._places(name for name in fields if name in timers)
        self.stages = self._places(name for name in fields if name.startswith("stage"))
        every = range(len(self.circuit.registers))
        self.machine = sorted(set(every) - {*self.timer, *self.stages})
        self.flags = self.port("sample")
        self.border = self._border(self.circuit.roots.tolist())
        self.heard = self._border(self.roots(self.machine))

    @cached_property
    def free(self) -> dict[int, Formula]:
        """Any state and inputs, with reset and `clear` off."""
        ports, variables = self.gates.core.firmware_ports, self.diagrams.variables
        free = variables(self.port("valid") + self.port("tick"))
        free |= variables(nodes(self.timer), self.port("period"))
        numbers = [self.port(name) for name in ports if name != "period"]
        level = nodes(self.gates.register("level") or self.gates.register("count"))
        free |= variables([node for node in nodes(self.machine) if node not in level])
        free |= variables(level, self.heard, *numbers)
        free |= variables(sorted({*self.border, *nodes(self.stages)} - free.keys()))
        return free | self.driven()

    @cached_property
    def running(self) -> Formula:
        """No latch has stopped it."""
        return ~self.decision if self.gates.core.latch else self.diagrams.true

    @cached_property
    def decision(self) -> Formula:
        """That of a core with two decisions."""
        output = self.circuit.roots[-1:].tolist()
        return self.diagrams.known(output, self.free, "the decision can be x")[0]

    def now(self, places: Sequence[int]) -> list[Formula]:
        return [self.free[node] for node in nodes(places)]

    def after(self, places: Sequence[int], *changes: Values) -> list[Formula]:
        """Those registers a clock later, where `changes` hold and all else is free."""
        given = {node: value for each in (self.free, *changes) for node, value in each.items()}
        return self.diagrams.known(self.roots(places), given, "a register can become x")

    def input(self, name: str) -> list[Formula]:
        return [self.free[node] for node in self.port(name)]

    def driven(self, **values: int) -> dict[int, Formula]:
        """Ports held at `values`."""
        inputs = range(len(self.circuit.registers), self.circuit.first_gate - FIRST_LEAF)
        return self.held(nodes(inputs), self.gates.inputs(**values))

    def held(self, chosen: Sequence[int], values: Trits) -> dict[int, Formula]:
        return {
            node: self.diagrams.true if value == ONE else self.diagrams.false
            for node, value in zip(chosen, values.tolist(), strict=True)
            if value != UNKNOWN
        }

    def at_reset(self, places: Sequence[int]) -> dict[int, Formula]:
        if UNKNOWN in self.circuit.initial:
            raise RefutedError("the state has no initial value")
        return self.held(nodes(places), self.circuit.initial[list(places)])

    def roots(self, places: Sequence[int]) -> list[int]:
        return [int(self.circuit.roots[place]) for place in places]

    def port(self, name: str) -> list[int]:
        """Its nodes, or none if there is no such port."""
        return nodes(len(self.circuit.registers) + np.array(self.gates.ports.get(name, []), int))

    def _places(self, names: Iterable[str]) -> list[int]:
        return [place for name in names for place in self.gates.register(name)]

    @cached_property
    def _front_end(self) -> set[int]:
        front = {*self.flags, *nodes(self.stages)}
        for node, literals in enumerate(self.circuit.gates.tolist(), self.circuit.first_gate):
            if all(literal >> 1 in front for literal in literals):
                front.add(node)
        return front

    def _border(self, literals: list[int]) -> list[int]:
        front = self._front_end
        return [node for node in self.diagrams.cone(literals, front) if node in front]


def nodes(places: Iterable[int]) -> list[int]:
    """Those of the circuit's registers and inputs, which it numbers in that order."""
    return [FIRST_LEAF + int(place) for place in places]
