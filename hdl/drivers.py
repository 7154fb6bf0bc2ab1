"""Finds what drives each signal of an elaborated Amaranth design.

This is the one file that imports Amaranth's private syntax tree or reads its private attributes,
and the other files take those classes from here. Its version is pinned, and the tests of the
printers fail if they change.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from amaranth import Cat, Const, Elaboratable, Fragment, Signal, Value
from amaranth.hdl import MemoryInstance
from amaranth.hdl._ast import Assign as Assign
from amaranth.hdl._ast import Concat as Concat
from amaranth.hdl._ast import Operator as Operator
from amaranth.hdl._ast import Part as Part
from amaranth.hdl._ast import Slice as Slice
from amaranth.hdl._ast import Statement as Statement
from amaranth.hdl._ast import SwitchValue as SwitchValue

from fewbits.hdl.build import overlaps
from fewbits.rtl.labels import Label, labelled

Scope = tuple[str, ...]
"""The names of the submodules on the way to one."""


class Piece(NamedTuple):
    """The bits `low` to `high` of `signal` take those of `value` from `start` up."""

    signal: Signal
    low: int
    high: int
    value: Value
    start: int


class RamPort(NamedTuple):
    """The signals of a memory's read port or write port."""

    address: Value
    enable: Value
    data: Signal


class Ram(NamedTuple):
    """A memory with one port of each kind. If it `is_transparent`, a read sees the write of the
    same clock.
    """

    path: Scope
    depth: int
    attributes: dict[str, str | int]
    read: RamPort
    write: RamPort
    is_transparent: bool


class Drivers:
    """What drives each signal of `hardware`, and in which submodule.

    Signals are keyed by their `id`, since they compare as hardware. `top` keeps them all alive, or
    a new value could take the id of one that nothing reads.
    """

    def __init__(self, hardware: Elaboratable) -> None:
        """Elaborate `hardware`, and fill the tables from all its submodules.

        `scopes` has the submodule that drives each signal, and `combinational` one expression for
        each wire. `clocked` has each submodule's statements that drive `registers`.
        """
        self.top = Fragment.get(hardware, None)
        self.scopes: dict[int, Scope] = {}
        self.combinational: dict[int, Value] = {}
        self.registers: dict[int, Signal] = {}
        self.clocked: list[tuple[Scope, Sequence[Statement]]] = []
        self.memories: dict[int, Ram] = {}
        """By the register that each is read into."""
        self._add(self.top, ())

    def _add(self, fragment: Fragment, scope: Scope) -> None:
        """Record what `fragment` and its submodules drive.

        A memory becomes a `Ram`, whose read data counts as a register of the scope around it. In
        other logic, each assigned signal is a register if its domain is `sync`, and else is reduced
        to one expression.
        """
        if isinstance(fragment, MemoryInstance):
            # Every memory of this project has one port of each kind, and the unpacking fails on any
            # other. Amaranth keeps the ports, and their signals, in private attributes.
            (reader,), (writer,) = fragment._read_ports, fragment._write_ports
            read, write = (RamPort(port._addr, port._en, port._data) for port in (reader, writer))
            # `_transparent_for` lists the write ports whose data a read sees on the same clock.
            key, transparent = id(read.data), bool(reader._transparent_for)
            depth = fragment._data.depth
            self.memories[key] = Ram(scope, depth, fragment._attrs, read, write, transparent)
            self.registers[key] = labelled(read.data, Label(f"{scope[-1]}_data", "as read"))
            self.scopes[key] = scope[:-1]
        elif type(fragment) is not Fragment or set(fragment.statements) - {"comb", "sync"}:
            raise NotImplementedError("only logic and memories on one clock can be printed")
        for domain, statements in fragment.statements.items():
            for signal in statements._lhs_signals():
                if (key := id(signal)) in self.scopes:
                    raise NotImplementedError(f"{signal.name} has drivers in several places")
                self.scopes[key] = scope
                if domain == "sync":
                    self.registers[key] = signal
                else:
                    self.combinational[key] = _value_after(
                        statements, signal, Const(signal.init, len(signal))
                    )
            if domain == "sync":
                self.clocked.append((scope, statements))
        # A submodule without a name adds nothing to the scope.
        for child, name, _ in fragment.subfragments:
            self._add(child, (*scope, name) if name else scope)


def pieces(assign: Assign) -> Iterator[Piece]:
    """Split an assignment into one for each signal on its left."""
    start = 0
    for signal, low, high in _signals_in(assign.lhs, 0, len(assign.lhs)):
        yield Piece(signal, low, high, assign.rhs, start)
        start += high - low


def _signals_in(target: Value, low: int, high: int) -> Iterator[tuple[Signal, int, int]]:
    """Yield the signals that make up bits `low` to `high` of `target`, and which bits of each."""
    match target:
        case Signal():
            yield target, low, high
        case Slice():
            yield from _signals_in(target.value, target.start + low, target.start + high)
        # These are Amaranth's casts to unsigned and signed, which keep the bits.
        case Operator(operator="u" | "s"):
            yield from _signals_in(target.operands[0], low, high)
        case Concat():
            for part in overlaps(target.parts, len, low, high):
                yield from _signals_in(*part)
        case _:
            raise NotImplementedError(f"an assignment to {target!r:.60} cannot be printed")


def _value_after(statements: Sequence[Statement], signal: Signal, value: Value) -> Value:
    """Return what `signal` is once `statements` have run, if it was `value` before.

    An assignment replaces some of its bits. Any other statement is a switch, which becomes a choice
    whose default is the value so far. Each case is its patterns, its body and its place in the
    source.
    """
    for statement in statements:
        if isinstance(statement, Assign):
            for target, low, high, source, start in pieces(statement):
                if target is signal:
                    # The OR only widens the source, as Amaranth extends an operand by its sign.
                    stop = start + high - low
                    value = Cat(value[:low], (source | Const(0, stop))[start:stop], value[high:])
        elif signal in statement._lhs_signals():
            cases = [(test, _value_after(body, signal, value)) for test, body, _ in statement.cases]
            value = SwitchValue(statement.test, [*cases, (None, value)])
    return value
