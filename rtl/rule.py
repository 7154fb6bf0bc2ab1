"""A decider's transition logic, apart from where its state is kept."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, partial, singledispatch
from typing import NamedTuple, Protocol

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data

from fewbits.rtl.labels import described, named
from fewbits.spec.core import Decider

LONG = 1 << 16
"""A constant that makes a core wait more clocks than this is adjustable, for the test bench."""


class Inputs(NamedTuple):
    """What a rule sees on one clock. A core without an LFSR or a `tick` port has those empty.

    A rule that `needs_enable` is stepped only with a sample or a tick, so for that one `valid` is
    low only beside a tick.
    """

    sample: Value
    draw: Value = Const(0, 0)
    tick: Value = Const(0, 0)
    valid: Value = Const(1)
    numbers: Mapping[str, Value] = {}
    """The ports that firmware sets."""
    enable: Value = Const(1)
    """There is a sample or a tick. Only a rule that keeps its state by itself sees this low."""


class Field(NamedTuple):
    """One part of the state: a number below `values`, which reset sets to `start`."""

    values: int
    meaning: str
    start: Const | None = None
    """None stands for 0."""
    enumerated: bool = False
    """Its values are a machine's states, which a tool must not recode one-hot."""


class Update(Protocol):
    """The function with which a rule sets its state, whether that is in registers or in a RAM."""

    def __call__(self, **fields: Value | int) -> None:
        """Give fields their next values, under the module's present conditions."""


class Rule(ABC):
    """Logic over a state of `fields`, for registers or a RAM to wrap.

    From every unused code of the state, some samples lead back to a legal one.
    """

    fields: dict[str, Field]
    first_decision = 0
    decision_field = ""
    """The name of the field that is the decision, if one is. Otherwise override `decide`."""
    needs_enable = True
    """If not, the rule keeps its state by itself while `Inputs.enable` is low."""

    @abstractmethod
    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Update the fields that change."""

    def decide(self, state: data.View) -> Value:
        """Return the decision in `state`."""
        return state[self.decision_field]

    @cached_property
    def layout(self) -> data.StructLayout:
        """The fields, packed into one word."""
        return data.StructLayout({name: range(each.values) for name, each in self.fields.items()})

    @cached_property
    def start(self) -> dict[str, int]:
        """The value of each field after reset."""
        fields = self.fields.items()
        return {name: 0 if each.start is None else each.start.value for name, each in fields}

    def registers(self) -> data.View:
        """Return a state with a signal for each field.

        The signals are viewed together as one `layout`. An enumerated field is marked so that Yosys
        keeps its encoding.
        """
        signals = []
        for name, field in self.fields.items():
            attrs = {"fsm_encoding": "none"} if field.enumerated and field.values > 2 else {}
            signal = Signal(range(field.values), name=name, init=self.start[name], attrs=attrs)
            signals.append(described(signal, field.meaning, field.start))
        return self.layout(Cat(signals))

    def advance(self, m: Module, state: data.View, inputs: Inputs) -> None:
        """Step the `registers` on every clock of `m`."""
        self.step(m, state, inputs, partial(_assign, m, "sync", state))

    def successor(self, m: Module, state: data.View, inputs: Inputs) -> data.View:
        """Return the state after `inputs`, as combinational logic.

        Each `next_` signal defaults to the present value, and the updates of `step` override it.
        """
        present = [named(name, state[name], each.meaning) for name, each in self.fields.items()]
        following = {name: Signal.like(state[name], name=f"next_{name}") for name in self.fields}
        m.d.comb += Cat(following.values()).eq(Cat(present))
        self.step(m, self.layout(Cat(present)), inputs, partial(_assign, m, "comb", following))
        return self.layout(Cat(following.values()))


def _assign(m: Module, domain: str, targets: Mapping[str, Value], **fields: Value | int) -> None:
    m.d[domain] += [targets[name].eq(value) for name, value in fields.items()]


@singledispatch
def rule(core: Decider) -> Rule:
    """Return the transition logic of `core`."""
    raise NotImplementedError(f"{core.kind} has no transition logic")
