"""Turns an Amaranth component into one flat module, in which every net has a name and is read.

Widths are cut to the bits that are read, by translating again until they reach a fixed point.

The base class `Translator` turns Amaranth's values into expressions. Its `bits(value, low, high)`
gives the bits from `low` up to `high`, `whole` gives all, and `definition` is `bits` without regard
to the value's own name. It calls back `net_bits` for a value that has a name, and `as_wire` for one
that needs a name so that it can be sliced.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from operator import attrgetter
from typing import Any

from amaranth import Const, Signal, Value
from amaranth.lib import wiring

from fewbits.hdl import drivers
from fewbits.hdl.build import (
    NOTHING,
    branch,
    choose,
    compare,
    gate,
    in_sequence,
    join,
    number,
    operands_of,
    overlaps,
)
from fewbits.hdl.drivers import Drivers, Ram, Scope, pieces
from fewbits.hdl.names import is_reserved
from fewbits.hdl.ports import flat_ports
from fewbits.hdl.tree import (
    Assign,
    Expression,
    FlatModule,
    Kind,
    Net,
    NetBits,
    Notation,
    Number,
    Operation,
    Process,
    Statement,
    parts_of,
)
from fewbits.hdl.values import Translator
from fewbits.rtl.labels import Label, label_of, named


def flatten(hardware: wiring.Component, name: str) -> FlatModule:
    """Return `hardware` as the flat module `name`, with no net wider than its readers need.

    Each draft shows which bits are read. The next is cut to fit, until nothing changes.
    """
    flattener = _Flattener(hardware, name)
    while True:
        module, before = flattener.draft(), flattener.widths.copy()
        read = module.bits_read()
        flattener.widths |= {
            key: read.get(net, 0).bit_length() for key, net in flattener.sized.items()
        }
        if flattener.widths == before:
            return module


def constants(hardware: wiring.Component, name: str) -> dict[str, int]:
    """Return the number that each net has for a value, even if the net would not be printed.

    It makes one draft at full widths, and looks at every net that this declared, pruned or not.

    A test bench takes from it the values of a stand-in's parameters.
    """
    flattener = _Flattener(hardware, name)
    flattener.draft()
    nets = flattener.sized.values()
    return {net.name: net.value.value for net in nets if isinstance(net.value, Number)}


class _Flattener(Translator):
    """Translates hardware into drafts of a module, and names its nets."""

    def __init__(self, hardware: wiring.Component, name: str) -> None:
        """Find the drivers and the ports of `hardware`, which all drafts share.

        `_wires` has the labelled values that `as_wire` made, by the `id` of the original. `_scope`
        and `_subject` are what `_inside` sets, for the names of new nets.
        """
        self._name, self._drivers, self._ports = name, Drivers(hardware), flat_ports(hardware)
        self.widths: dict[Hashable, int] = {}
        """What earlier drafts found to be read, by the keys of `sized`."""
        self._wires: dict[int, Value] = {}
        self._scope: Scope = ()
        self._subject = ""

    def draft(self) -> FlatModule:
        """Translate all the hardware anew, with the present `widths`.

        Ports and registers are declared first. Translating the clocked statements and the outputs
        then declares each wire and constant at its first use. `_known` has what stands for each
        Amaranth value, by its `id`, and `sized` has the nets that a later draft may narrow.
        """
        self.sized: dict[Hashable, Net] = {}
        self._nets: dict[Net, int] = {}  # with the serial number of its label
        self._known: dict[int, Expression] = {}
        self._taken = {self._name.lower(), *self._ports}
        ports = {
            self._port(name, flow, Value.cast(value)): value
            for name, (flow, value) in self._ports.items()
            if len(value)
        }
        for signal in self._drivers.registers.values():
            self._declare(signal)
        processes = [self._process(with_reset=True), self._process(with_reset=False)]
        for net, value in ports.items():
            if net.kind == "output":
                with self._inside((), net.name):
                    net.value = self.whole(self._drivers.combinational.get(id(value), value))
        clocked = tuple(process for process in processes if process.body or process.resets)
        return _pruned(FlatModule(self._name, (*self._in_order(), *ports), tuple(ports), clocked))

    def net_bits(self, value: Value, low: int, high: int) -> Expression:
        """Return bits of the net that stands for `value`, which is declared at its first use.

        A constant with a label has a net of its own, and any other value is a port, a register or a
        wire.
        """
        if isinstance(value, Const):
            return NetBits(self._constant(value, high), low, high - low)
        if id(value) not in self._known:
            self._known[id(value)] = self._wire(value)
        return _part(self._known[id(value)], low, high)

    def as_wire(self, value: Value, noun: str) -> Value:
        """Return `value` with a label, which is the same in every draft."""
        if id(value) not in self._wires:
            self._wires[id(value)] = named(f"{self._subject}_{noun}", value)
        return self._wires[id(value)]

    def _port(self, name: str, flow: wiring.Flow, value: Value) -> Net:
        """Declare a port. An input may be a field of a signal, and an output replaces its wire."""
        net = Net(name, "input" if flow == wiring.In else "output", len(value))
        if flow == wiring.In:
            # A dummy assignment finds the signal that the port is part of. Fields come lowest
            # first, so each joins on above those before it.
            (piece,) = pieces(value.eq(0))
            lower = self._known.get(id(piece.signal), NOTHING)
            self._known[id(piece.signal)] = join([lower, net.bits])
        elif id(value) in self._drivers.combinational:
            self._known[id(value)] = net.bits
        return net

    def _declare(self, signal: Signal) -> None:
        """Declare a register and its value after reset, unless nothing reads it.

        That value is the constant that its label names, if any. Otherwise one that is not 0, in
        more than one bit, gets a constant named after the register.
        """
        if not self.widths.get(id(signal), len(signal)):
            return
        label = _label(signal)
        with self._inside(self._drivers.scopes[id(signal)], signal.name):
            net = self._sized(id(signal), label, "register", len(signal))
            net.value, net.attributes = number(signal.init, net.width), signal.attrs
            if label.start is not None:
                net.value = self.bits(label.start, 0, net.width)
            elif signal.init and net.width > 1:
                start = self._net(Label(f"{signal.name}_start"), "constant", net.width)
                start.value, net.value = net.value, start.bits
        self._known[id(signal)] = net.bits

    def _constant(self, value: Const, width: int) -> Net:
        """Return the net of a named constant, which grows to the widest of its uses.

        Uses share a net if they agree in scope, name and value. An adjustable one is a parameter.
        """
        label = _label(value)
        key = (self._scope, label.name, value.value)
        if key not in self.sized:
            kind: Kind = "parameter" if label.adjustable else "constant"
            self._sized(key, label, kind, width)
        net = self.sized[key]
        net.width = max(net.width, width)
        notation: Notation = "pattern" if label.pattern else "unsigned"
        net.value = Number(value.value % (1 << net.width), net.width, notation)
        return net

    def _wire(self, value: Value) -> Expression:
        """Declare a wire for a signal or a labelled value, unless it would only be an alias.

        It returns what stands for the value. That is the expression itself if it is a number, a
        whole net, or a slice that nobody labelled. A signal without a driver keeps its initial
        value.
        """
        key, label = id(value), _label(value)
        width = self.widths.get(key) or len(value)
        with self._inside(self._drivers.scopes.get(key, self._scope), label.name):
            if isinstance(value, Signal):
                source = self._drivers.combinational.get(key, Const(value.init))
                expression = self.bits(source, 0, width)
            else:
                expression = self.definition(value, 0, width)
            if isinstance(expression, Number):
                return expression
            if isinstance(expression, NetBits) and (expression.whole or not label_of(value)):
                return expression
            net = self._sized(key, label, "wire", width)
            net.value = expression
            return net.bits

    def _process(self, *, with_reset: bool) -> Process:
        """Return the process of the registers with reset, or that of the others and the memories.

        The two stay apart, or reset would hold the others still.
        """
        registers = {
            key: self.sized[key]
            for key, signal in self._drivers.registers.items()
            if key in self.sized
            and key not in self._drivers.memories
            and signal.reset_less != with_reset
        }
        body: list[Statement] = []
        for scope, statements in self._drivers.clocked:
            with self._inside(scope, "condition"):
                body += self._statements(statements, registers)
        if with_reset:
            return Process(
                tuple(sorted(registers.values(), key=self._nets.__getitem__)),
                in_sequence(body),
            )
        for memory in self._drivers.memories.values():
            with self._inside(memory.path[:-1], memory.path[-1]):
                body += self._memory(memory)
        return Process((), in_sequence(body))

    def _statements(
        self, statements: Sequence[drivers.Statement], registers: dict[int, Net]
    ) -> Iterator[Statement]:
        """Yield what `statements` do to `registers`.

        A switch becomes an if, unless it touches none of them. An assignment is split by signal,
        and cut to the bits that its register still has.

        `registers` has their nets, by the `id` of each signal. `matches` gives the condition of a
        case. Each of `pieces` says that the bits `low` to `high` of a signal take those of `value`
        from `start` up.
        """
        for statement in statements:
            if not isinstance(statement, drivers.Assign):
                bodies = [list(self._statements(body, registers)) for _, body, _ in statement.cases]
                if any(bodies):
                    # A case is its patterns, its body and its place in the source.
                    tests = [self.matches(statement.test, case[0]) for case in statement.cases]
                    yield from branch(zip(tests, bodies, strict=True))
                continue
            for signal, low, high, value, start in pieces(statement):
                net = registers.get(id(signal))
                if net and (width := min(high, net.width) - low) > 0:
                    with self._inside(self._scope, signal.name):
                        expression = self.bits(value, start, start + width)
                    if net.value and _restarts(signal, value) and width == net.width:
                        expression = net.value  # by name, since it may be a parameter
                    yield Assign(NetBits(net, low, width), expression)

    def _memory(self, memory: Ram) -> Iterator[Statement]:
        """Declare a memory, and yield its read and its write.

        Its owner clears it, so it and its read register get no initial values. If the memory
        `is_transparent`, a read of the address that is being written gives the new data.
        """
        path, depth, attributes, read, write, is_transparent = memory
        net = self._net(Label(path[-1]), "memory", len(read.data))
        net.depth, net.attributes = depth, attributes
        enable, data, read_at, write_at = map(
            self.whole, (write.enable, write.data, read.address, write.address)
        )
        fetched: Expression = Operation("index", (net.bits, read_at), net.width)
        written = Operation("index", (net.bits, write_at), net.width)
        # Leaving `sized` keeps the read register at its full width in later drafts.
        register = self.sized.pop(id(read.data))
        register.value = None
        if is_transparent:
            collides = gate("and", enable, compare("==", read_at, write_at))
            fetched = choose([(collides, data)], fetched)
        yield from branch([(self.whole(read.enable), [Assign(register.bits, fetched)])])
        yield from branch([(enable, [Assign(written, data)])])

    def _sized(self, key: Hashable, label: Label, kind: Kind, width: int) -> Net:
        """Declare a net that later drafts cut to the bits that are read."""
        net = self.sized[key] = self._net(label, kind, self.widths.get(key) or width)
        return net

    def _net(self, label: Label, kind: Kind, width: int) -> Net:
        """Declare a net under a free name. VHDL ignores case, and takes no `__`.

        The name is the scope and the label. If that is taken, it gets a suffix for its kind, or
        else a number.
        """
        stem = "_".join([*self._scope, label.name.replace("__", "_").strip("_$")])
        suffix = {"register": "reg", "wire": "now"}.get(kind, "value")
        choices = chain([stem, f"{stem}_{suffix}"], (f"{stem}_{serial}" for serial in count(2)))
        free = next(
            it for it in map(str.lower, choices) if not (it in self._taken or is_reserved(it))
        )
        self._taken.add(free)
        name = free.upper() if kind in ("constant", "parameter") else free
        net = Net(name, kind, width, label.meaning)
        self._nets[net] = label.serial
        return net

    def _in_order(self) -> list[Net]:
        """Return the nets as they were labelled, but each after those that it reads.

        This is a depth-first topological sort, which takes nets by the serial numbers of their
        labels.
        """
        ordered: dict[Net, None] = {}

        def place(nets: Iterable[Net]) -> None:
            for net in sorted(self._nets.keys() & nets, key=self._nets.__getitem__):
                if net not in ordered:
                    parts = parts_of(net.value)
                    place(each.net for each in parts if isinstance(each, NetBits))
                    ordered[net] = None

        place(self._nets)
        return list(ordered)

    @contextmanager
    def _inside(self, scope: Scope, subject: str) -> Iterator[None]:
        """Name new nets after `scope`, and those without a name of their own after `subject`."""
        outer = self._scope, self._subject
        self._scope, self._subject = scope, subject
        yield
        self._scope, self._subject = outer


def _pruned(module: FlatModule) -> FlatModule:
    """Remove the wires and constants that were asked for, but then simplified away.

    Removing one can leave others unread, so it repeats until none goes.
    """
    read = module.bits_read()
    kept = [
        net for net in module.nets if read[net] or net.kind not in ("wire", "constant", "parameter")
    ]
    return module if len(kept) == len(module.nets) else _pruned(replace(module, nets=tuple(kept)))


def _restarts(signal: Signal, value: Value) -> bool:
    """Say whether `value` is what a `ResetInserter` gives to `signal`.

    That is a constant without a label, of the signal's own shape and initial value.
    """
    plain = isinstance(value, Const) and not label_of(value)
    return plain and (value.value, value.shape()) == (signal.init, signal.shape())


def _label(value: Value) -> Label:
    label = label_of(value)
    return label if isinstance(label, Label) else Label(value.name, serial=value.duid)


def _part(known: Expression, low: int, high: int) -> Expression:
    """Return some bits of a number, of a net or of several ports side by side.

    `known` is a constant or a concatenation of slices. Each slice gives its share of the bits from
    `low` up to `high`.
    """
    if isinstance(known, Number):
        return number(known.value >> low, high - low)
    parts: Any = operands_of(known, "join")
    return join(
        NetBits(bits.net, bits.low + start, stop - start)
        for bits, start, stop in overlaps(parts, attrgetter("width"), low, high)
    )
