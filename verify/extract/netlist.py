"""A flat module as single-bit gates and flip-flops, with the user's names and source lines."""

import re
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from fewbits.verify.extract.graphs import reachable

Bit = int | str
"""The number of a net, or one of the `CONSTANT_BITS`."""
CONSTANT_BITS = "01xz"

Language = Literal["verilog", "vhdl"]


class Port(NamedTuple):
    """A port of the top module, whose `direction` is "input", "output" or "inout"."""

    direction: str
    bits: dict[int, Bit]
    """By their index in the source, the least significant first."""


class Gate(NamedTuple):
    """A gate, whose `kind` is Yosys's name for it. A `$buf` drives a signal of the source."""

    kind: str
    operands: tuple[Bit, ...]


@dataclass(frozen=True)
class FlipFlop:
    """One bit of storage, which takes `data` at the `rising` or else the falling edge of `clock`.

    It also has an asynchronous load, such as a reset: while `load` is 1, it holds
    `loaded`.
    """

    clock: Bit
    rising: bool
    data: Bit
    load: Bit
    loaded: Bit
    is_latch: bool = False

    @classmethod
    def latch(cls, bit: Bit, gate: Bit, data: Bit) -> "FlipFlop":
        """Return the latch of net `bit`, as a flip-flop with an asynchronous load and no clock."""
        return cls("0", True, bit, gate, data, is_latch=True)

    @property
    def operands(self) -> tuple[Bit, ...]:
        """The nets that the flip-flop reads."""
        return self.clock, self.data, self.load, self.loaded


class Netlist:
    """The nets of a module, each with its driver and the user's name for it.

    A net is driven by one of `gates` or `flip_flops`, unless it is an input or undriven. `faults`
    says why a net cannot be analyzed, which matters only if the net affects the decision.

    `wires` has the bits of every signal by its dotted name, the least significant first, and
    `indexed` has the same bits by their index in the source. `locate` turns one of `places` into
    `file:line`.
    """

    def __init__(self, top: str, language: Language, locate: Callable[[str], str]) -> None:
        self.top = top
        self.language = language
        self.ports: dict[str, Port] = {}
        self.gates: dict[Bit, Gate] = {}
        self.flip_flops: dict[Bit, FlipFlop] = {}
        self.faults: dict[Bit, str] = {}
        self.initial: dict[Bit, Bit] = {}
        self.names: dict[Bit, str] = {}
        self.wires: dict[str, list[Bit]] = {}
        self.indexed: dict[str, dict[int, Bit]] = {}
        self.fields: dict[Bit, str] = {}
        """The name of the record's field that a net is in, where that is known."""
        self.places: dict[Bit, str] = {}
        self._locate = locate
        self.driven: dict[Bit, None] = {}
        """The nets that have a driver, in their order: a register's bits rise from its lowest."""

    @property
    def inputs(self) -> dict[str, Port]:
        """The input ports, by name."""
        return {name: port for name, port in self.ports.items() if port.direction == "input"}

    @property
    def input_bits(self) -> set[Bit]:
        """The nets of all input ports."""
        return {bit for port in self.inputs.values() for bit in port.bits.values()}

    @property
    def output_bits(self) -> list[Bit]:
        """The nets of all ports that are not inputs."""
        return [
            bit
            for port in self.ports.values()
            if port.direction != "input"
            for bit in port.bits.values()
        ]

    def describe(self, bit: Bit) -> str:
        """Return the place and the name of a net for a message, as in `lock.v:12: count`."""
        place = self._locate(self.places.get(bit, ""))
        name = self.names.get(bit, "a net")
        return f"{place}: {name}" if place else name

    def names_of(self, bits: Iterable[Bit], whole: bool = False) -> list[str]:
        """Return the sorted names of the signals that `bits` belong to. A memory has one name.

        A record's fields are named one by one, unless it is wanted `whole`.
        """
        names = self.names if whole else ChainMap(self.fields, self.names)
        return sorted({re.sub(r"\[\d+\]$", "", names[bit]) for bit in bits if bit in names})

    def words(self, bits: Sequence[Bit]) -> list[list[int]]:
        """Group the positions in a circuit's registers `bits` by their signal or record's field.

        Bits without a name form one group.
        """
        words: dict[str | None, list[int]] = {}
        for index, bit in enumerate(bits):
            words.setdefault(self.fields.get(bit) or self.names.get(bit), []).append(index)
        return list(words.values())

    def origin(self, bit: Bit) -> Bit:
        """Return the named net furthest back that `bit` is a plain copy of, or else `bit` itself.

        It follows `$buf` gates, which are ports and assignments. Each has one operand, so the
        search is a single path, and the last net that it yields is the end.
        """

        def named_source(bit: Bit) -> Iterable[Bit]:
            kind, operands = self.gates.get(bit, ("", ()))
            return self.names.keys() & operands if kind == "$buf" else ()

        return list(reachable([bit], named_source))[-1]

    def cone(self, roots: Iterable[Bit], leaves: Container[Bit] = ()) -> set[Bit]:
        """Return the nets that can affect `roots`, on any clock, without looking past `leaves`."""

        def operands(bit: Bit) -> Sequence[Bit]:
            driver = self.gates.get(bit) or self.flip_flops.get(bit)
            return driver.operands if driver and bit not in leaves else ()

        return set(reachable(roots, operands))

    def count_flip_flops(self, inner: Iterable[Bit] = ()) -> int:
        """Count the stored bits that can affect an output or one of the `inner` nets."""
        return len(self.cone([*inner, *self.output_bits]) & self.flip_flops.keys())

    def cut(self, bits: Container[Bit]) -> Self:
        """Return a copy in which `bits` have lost their drivers, and are like inputs."""
        rest = copy(self)
        drivers: list[Any] = [self.gates, self.flip_flops, self.faults]
        rest.gates, rest.flip_flops, rest.faults = (
            {bit: driver for bit, driver in each.items() if bit not in bits} for each in drivers
        )
        return rest

    def add_port(self, name: str, port: Port) -> None:
        """Add a port of the top module."""
        self.ports[name] = port
        if port.direction == "input":
            self.driven |= dict.fromkeys(port.bits.values())

    def add_wire(self, name: str, bits: dict[int, Bit], place: str) -> None:
        """Record the name of a signal's `bits`, and its `place` in the source."""
        self.indexed[name] = bits
        self.wires[name] = list(bits.values())
        self.names |= dict.fromkeys(bits.values(), name)
        self.places |= dict.fromkeys(bits.values(), place)

    def start(self, bits: Sequence[Bit], values: Iterable[Bit]) -> None:
        """Give `bits` those of their initial `values` that are known."""
        pairs = zip(bits, values, strict=False)
        self.initial |= {bit: value for bit, value in pairs if value in ("0", "1")}

    def drive(self, bit: Bit, driver: Gate | FlipFlop | str) -> None:
        """Give `bit` a driver, or a fault if that is a string. A second driver is a fault."""
        self.replace(bit, "has more than one driver" if bit in self.driven else driver)
        self.driven[bit] = None

    def replace(self, bit: Bit, driver: Gate | FlipFlop | str) -> None:
        """Give `bit` a driver or a fault in place of the driver that it had."""
        self.gates.pop(bit, None)
        self.flip_flops.pop(bit, None)
        if isinstance(driver, Gate):
            self.gates[bit] = driver
        elif isinstance(driver, FlipFlop):
            self.flip_flops[bit] = driver
        else:
            self.faults[bit] = driver

    def add_gate(self, gate: Gate) -> Bit:
        """Add `gate`, and return its output. That has a negative number, unlike Yosys's nets."""
        bit = -1 - len(self.driven)
        self.drive(bit, gate)
        return bit
