"""One flat module, in the few forms that Verilog and VHDL have in common.

Every expression is unsigned and has an exact width. Nothing is extended or cut off implicitly.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

Notation = Literal["unsigned", "negative", "pattern"]
Kind = Literal["input", "output", "parameter", "constant", "register", "memory", "wire"]


@dataclass(frozen=True)
class Number:
    """A constant of `width` bits."""

    value: int
    width: int
    notation: Notation = field(default="unsigned", compare=False)
    """How people think of it: a pattern is a row of bits."""


@dataclass(frozen=True)
class NetBits:
    """A slice: `width` bits of `net`, from `low` up."""

    net: "Net"
    low: int
    width: int

    @property
    def whole(self) -> bool:
        """Whether these are all the bits of the net."""
        return self.width == self.net.width


@dataclass(frozen=True)
class Operation:
    """An operator and its operands, which are as wide as the result unless this table differs.

    | `operator` | Operands |
    |---|---|
    | `not and or xor + - * negate` | |
    | `== != < <= > >=` | Two of one width, for a result of one bit |
    | `signed` | One, which the comparison above it is to take as a signed number |
    | `at_least` | The same: `>=` a constant, which should not become a carry chain |
    | `any all` | One of any width, for a result of one bit |
    | `choose` | A condition and its result, any number of times, and then the default |
    | `join` | Any, with the lowest first |
    | `repeat` | One bit |
    | `index` | A whole net, and the number of one of its bits or, in a memory, its entries |
    """

    operator: str
    operands: tuple["Expression", ...]
    width: int


Expression = Number | NetBits | Operation


@dataclass(eq=False)
class Net:
    """Anything with a name. `value` is a register's after reset, and any other net's always."""

    name: str
    kind: Kind
    width: int
    meaning: str = ""
    value: Expression | None = None
    depth: int = 0
    attributes: Mapping[str, str | int] = field(default_factory=dict)

    @property
    def bits(self) -> NetBits:
        """The whole net, as an expression."""
        return NetBits(self, 0, self.width)


@dataclass(frozen=True)
class Assign:
    """A clocked assignment. `target` is part of a register, or an `index` into a memory."""

    target: Expression
    value: Expression


@dataclass(frozen=True)
class If:
    """Runs the first branch whose condition is high. A constant 1 stands for else."""

    branches: tuple[tuple[Expression, tuple["Statement", ...]], ...]


Statement = Assign | If


@dataclass(frozen=True)
class Process:
    """What happens on the clock's rising edge, unless reset gives `resets` their values."""

    resets: tuple[Net, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class FlatModule:
    """A module without submodules, whose clock and reset are implied.

    Each of `nets` comes after those that its value reads.
    """

    name: str
    nets: tuple[Net, ...]
    ports: tuple[Net, ...]
    processes: tuple[Process, ...]

    def of_kind(self, *kinds: Kind) -> list[Net]:
        """Return the nets of these kinds, in order."""
        return [net for net in self.nets if net.kind in kinds]

    def expressions(self) -> Iterator[Expression]:
        """Yield every operation in the module, and all the bits of nets that it reads."""
        statements = (statement for process in self.processes for statement in process.body)
        return parts_of(*statements, *(net.value for net in self.nets))

    def bits_read(self) -> dict[Net, int]:
        """Return for each net a mask of the bits that anything reads.

        Each slice that is read sets its `width` bits, from `low` up.
        """
        masks = dict.fromkeys(self.nets, 0)
        for each in self.expressions():
            if isinstance(each, NetBits):
                masks[each.net] |= (1 << each.width) - 1 << each.low
        return masks


def parts_of(*roots: Expression | Statement | None) -> Iterator[Expression]:
    """Yield the operations and the bits of nets that `roots` read, at any depth.

    An assignment does not read its target, but for the address of a memory's entry.
    """
    pending = list(roots)
    while pending:
        match part := pending.pop():
            case If(branches):
                for condition, body in branches:
                    pending += condition, *body
            case Assign(Operation("index", (_, address)), value):
                pending += address, value
            case Assign(_, value):
                pending.append(value)
            case Operation(_, operands):
                pending += operands
                yield part
            case NetBits():
                yield part
