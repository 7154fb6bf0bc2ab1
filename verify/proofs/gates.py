"""A decider's exported Verilog as an and-inverter graph, with two ways to evaluate it.

Three-valued simulation takes given states and inputs, with x for an input that must not matter.
The result is then known only if it truly does not. Binary decision diagrams (BDDs) take all states
and inputs at once, which serves registers that have too many values to try.

A *place* is the index of a flip-flop in the state. A *node* is the index of a flip-flop, an input
or a gate in the graph.

A *literal* is twice a node, plus one if it is inverted. The circuit's *roots* are the literals of
each place's next value, and then of the decision's bits. A `Formula` is a BDD, and a `Number` is a
list of them, lowest bit first.

From `Diagrams` come `variables`, which makes a BDD variable for each node of some words, and
`evaluate`, which gives None for a literal that depends on a node without a value. `circuit.step`
gives the next states and then the outputs.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewbits.hdl.style import Style
from fewbits.rtl.decider import SYNCHRONIZER
from fewbits.verify.extract.circuit import FIRST_LEAF, ONE, UNKNOWN, Trits, numbers, trits
from fewbits.verify.extract.diagrams import Diagrams, Formula, Number, Values
from fewbits.verify.extract.lowering import lower
from fewbits.verify.extract.netlist import Netlist

LFSR_REGISTER = "lfsr_state"
_NOTHING: Values = {}

VariableOrder = list[list[Sequence[int]]]
"""Groups of words of nodes, in the order of their BDD variables. A group's words interleave."""


class RefutedError(Exception):
    """A claim is false. The message is the counterexample."""


class Gates(Diagrams):
    """The logic of `netlist` over one clock.

    With `cut`, an LFSR's register becomes the input `lfsr`, so that every draw is covered, and a
    synchronizer's output becomes the input `sample`.

    `ports` has the indices of each port's bits among the inputs, and `places` is every place.
    """

    def __init__(self, netlist: Netlist, style: Style, *, cut: bool = True) -> None:
        """Lower `netlist` to a graph, with its ports' bits as inputs in order, but for the clock.

        What is cut is listed among the inputs, and left out of the registers.

        `lower` keeps the `registers` that it is given even if the decision does not read them, so
        that the claims cover those too. A core without a synchronizer or an LFSR has no wires of
        those names.
        """
        self.netlist, self.style = netlist, style
        nets = {name: list(port.bits.values()) for name, port in netlist.inputs.items()}
        (self.clock,) = nets.pop("clk")
        first_stage, second_stage, nets["lfsr"] = (
            netlist.wires.get(name, []) if cut else [] for name in (*SYNCHRONIZER, LFSR_REGISTER)
        )
        nets["sample"] = second_stage or nets["sample"]
        indices = count()
        self.ports = {name: list(islice(indices, len(bits))) for name, bits in nets.items()}
        # The reader gives a function's variables flip-flops too. `lower` adds any that matter.
        state = [bit for bit in netlist.flip_flops if "." not in netlist.names.get(bit, "")]
        self.circuit = lower(
            netlist,
            clock=self.clock,
            inputs=[bit for bits in nets.values() for bit in bits],
            outputs=list(netlist.ports["decision"].bits.values()),
            registers=[b for b in state if b not in first_stage + second_stage + nets["lfsr"]],
        )
        self.places = range(len(self.circuit.registers))
        super().__init__(self.circuit)

    def register(self, *names: str) -> list[int]:
        """Return the places of the named registers, lowest bit first. One of no bits has none."""
        wires = self.netlist.wires
        return self.circuit.places_of(bit for name in names for bit in wires.get(name, []))

    def port(self, name: str) -> list[int]:
        """Return the nodes of an input port, or none if there is no such port."""
        return nodes(len(self.places) + index for index in self.ports.get(name, []))

    def names(self, places: Iterable[int]) -> str:
        """Return the names of the registers at `places`, for a message."""
        return ", ".join(self.netlist.names_of([self.circuit.registers[each] for each in places]))

    def initial(self, places: Sequence[int]) -> int:
        """Return the value that the flip-flops at `places` have at power-up."""
        bits = self.circuit.initial[list(places)]
        refute_if(UNKNOWN in bits, "the state has no initial value")
        return sum(1 << n for n, bit in enumerate(bits) if bit == ONE)

    # Three-valued simulation

    def inputs(self, *, reset: Any = 0, **values: int | None) -> Trits:
        """Return a row of inputs. Unless given, reset and `clear` are off and all others are x.

        A value of None leaves its port x, and a port that the module lacks is ignored.

        `reset` says whether reset is active, whichever level the style gives that.
        """
        row = np.full(self.circuit.inputs, UNKNOWN, np.uint8)
        given = {self.style.reset_port: reset != self.style.active_low, "clear": 0} | values
        for name, indices in self.ports.items():
            if (value := given.get(name)) is not None:
                put(row, indices, int(value))
        return row

    def unknown_states(self, rows: int = 1) -> Trits:
        """Return `rows` states in which every flip-flop is x."""
        return np.full((rows, len(self.places)), UNKNOWN, np.uint8)

    def simulate_nodes(self, chosen: Sequence[int], states: Trits, inputs: Trits) -> Trits:
        """Return the values of the `chosen` nodes, with a row for each state.

        It steps a copy of the circuit whose outputs are those nodes.
        """
        roots = np.array([*self.roots(self.places), *(2 * node for node in chosen)], np.uint32)
        return replace(self.circuit, roots=roots).step(states, inputs)[1]

    def decisions(self, states: Trits) -> NDArray[np.uint8]:
        """Return each state's decision, which may depend on no input but an asynchronous reset.

        The inputs are x, so a decision that comes out known depends on none.

        An asynchronous reset acts on the decision at once, so it is held off. A synchronous one is
        x.
        """
        free = ["clear"] if self.style.asynchronous else ["clear", self.style.reset_port]
        _, found = self.circuit.step(states, self.inputs(**dict.fromkeys(free)))
        require_rows(found != UNKNOWN, "the decision depends on an input, or a timer")
        return numbers(found).astype(np.uint8)

    def not_reset(self, **ports: int | None) -> set[int]:
        """Return the places that one clock with `ports` may leave off their power-up values."""
        (after,), _ = self.circuit.step(self.unknown_states(), self.inputs(**ports))
        return set(np.flatnonzero((after == UNKNOWN) | (after != self.circuit.initial)).tolist())

    # Binary decision diagrams

    def variable_order(self) -> VariableOrder:
        """Return the nodes whose variables come first. A gate among them is cut from its inputs."""
        return []

    @cached_property
    def free(self) -> dict[int, Formula]:
        """A variable for each flip-flop and input, by node, with reset and `clear` off.

        They are made in the order of `variable_order`, and then for all that remain. Nodes that the
        inactive reset and `clear` decide are constants instead.
        """
        free: dict[int, Formula] = {}
        rest: VariableOrder = [[range(FIRST_LEAF, self.circuit.first_gate)]]
        for group in self.variable_order() + rest:
            free |= self.variables(*([n for n in word if n not in free] for word in group))
        return free | self.driven()

    def roots(self, places: Sequence[int]) -> list[int]:
        """Return the literals of the next values of the flip-flops at `places`."""
        return [int(self.circuit.roots[place]) for place in places]

    def now(self, places: Sequence[int]) -> list[Formula]:
        """Return the present values of the flip-flops at `places`."""
        return [self.free[node] for node in nodes(places)]

    def value(self, name: str) -> list[Formula]:
        """Return the present value of an input port or a register."""
        return [self.free[node] for node in self.port(name)] or self.now(self.register(name))

    def after(self, places: Sequence[int], fixed: Values = _NOTHING, **ports: int) -> list[Formula]:
        """Return the next values at `places`, with some nodes `fixed` and some `ports` given."""
        given = {**self.free, **fixed, **self.driven(**ports)}
        return self.known(self.roots(places), given, "a register can become x")

    def driven(self, **ports: int) -> dict[int, Formula]:
        """Return every node that `ports` make constant. No BDD is built for the gates behind it.

        One three-valued simulation finds them, with x in every flip-flop and in the other inputs.
        """
        every = range(FIRST_LEAF, self.circuit.first_gate + len(self.circuit.gates))
        (values,) = self.simulate_nodes(every, self.unknown_states(), self.inputs(**ports))
        return self.held(every, values)

    def held(self, chosen: Sequence[int], values: Trits) -> dict[int, Formula]:
        """Return the `chosen` nodes as constants, leaving out those whose value is x."""
        return {
            node: self.true if value == ONE else self.false
            for node, value in zip(chosen, values.tolist(), strict=True)
            if value != UNKNOWN
        }

    def holding(self, places: Sequence[int], value: int) -> dict[int, Formula]:
        """Return the nodes of the flip-flops at `places`, as the bits of `value`."""
        return self.held(nodes(places), trits(value, len(places)))

    def known(self, literals: Sequence[int], given: Values, otherwise: str) -> list[Formula]:
        """Evaluate `literals`, and refute the claim with `otherwise` if any can be x."""
        values = [value for value in self.evaluate(literals, given) if value is not None]
        refute_if(len(values) < len(literals), otherwise)
        return values

    def number(self, value: int) -> list[Formula]:
        """Return `value` as a constant of at least one bit."""
        return [
            self.true if value >> place & 1 else self.false
            for place in range(value.bit_length() or 1)
        ]

    def either(self, condition: Formula, first: Number, otherwise: Number) -> list[Formula]:
        """Return the number that is `first` where `condition` holds, and `otherwise` elsewhere."""
        pairs = zip_longest(first, otherwise, fillvalue=self.false)
        return [condition.ite(*pair) for pair in pairs]

    def at_least(self, first: Number, second: Number) -> Formula:
        """Return the condition `first >= second`, for unsigned numbers.

        It goes from the lowest bit up, so the highest bit in which they differ decides.
        """
        result = self.true
        for left, right in zip_longest(first, second, fillvalue=self.false):
            result = left.equiv(right).ite(result, left)
        return result

    def require(self, claim: Formula, otherwise: str, **shown: Number) -> None:
        """Refute unless `claim` always holds, quoting the numbers `shown` in a counterexample.

        `pick_cube` gives values of the variables that satisfy a BDD, or None if there are none. A
        variable that it leaves open is taken as 0.
        """
        if (case := (~claim).pick_cube()) is not None:
            assignment = list(enumerate(map(bool, case)))
            values = " and ".join(
                f"{name} is {sum(bit.eval(assignment) << n for n, bit in enumerate(bits)):#x}"
                for name, bits in shown.items()
                if bits
            )
            raise RefutedError(f"{otherwise} when {values}" if values else otherwise)


def nodes(places: Iterable[int]) -> list[int]:
    """Return the nodes of the flip-flops at `places`. The inputs' nodes follow the last of them."""
    return [FIRST_LEAF + place for place in places]


def put(rows: Trits, columns: list[int], values: int | NDArray[Any]) -> None:
    """Write the bits of a value, or of one for each row, into `columns`, with the lowest first."""
    rows[..., columns] = trits(values, len(columns))


def refute_if(is_false: object, counterexample: str) -> None:
    """Raise RefutedError with `counterexample` if the claim `is_false`."""
    if is_false:
        raise RefutedError(counterexample)


def require_rows(holds: NDArray[np.bool_], otherwise: str) -> None:
    """Refute unless all of `holds` is true. It has a row for each register value."""
    rows = holds.reshape(len(holds), -1).all(axis=1)
    refute_if(not rows.all(), f"from register value {rows.argmin():#x} {otherwise}")
