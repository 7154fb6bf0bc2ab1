"""Prints a module in VHDL that is valid as both VHDL-93 and VHDL-2008.

One bit is a `std_logic`, and more are `unsigned`, or `std_logic_vector` on a port. VHDL-93 keeps
those apart from a `boolean`, so an `expression` is printed in one way and a `condition` in another.

In the tree, a `Number` is (value, width), a `NetBits` is a slice (net, low, width), and an
`Operation` is (operator, operands, width). A `choose` has pairs of a condition and its result, and
then the default. A `join` has its lowest part first, and an `index` has a net and a position in it.
A net's `value` is a register's after reset, and a wire's, a constant's or an output's at all times.
Memories and their read registers have none.
"""

import textwrap
from collections.abc import Iterable

from fewbits.hdl import layout
from fewbits.hdl.build import HIGH, LOW, cases_of, invert, join
from fewbits.hdl.layout import indented, paragraphs
from fewbits.hdl.names import require_vhdl_name
from fewbits.hdl.style import Style
from fewbits.hdl.syntax import Syntax, operator_of
from fewbits.hdl.tree import (
    Assign,
    Expression,
    FlatModule,
    If,
    Net,
    NetBits,
    Number,
    Operation,
    Process,
    Statement,
)

_RELATIONS = {"==": "=", "!=": "/=", "at_least": ">="}
_GATES = ("and", "or", "xor")
_PORTS = ("input", "output")
_INTEGER_BITS = 31
_DIGITS_IN_A_STRING = 64

_CHOOSE = """\
function choose(chooser : boolean; if_high, if_low : {0}) return {0} is
  variable chosen : {0}{1};
begin
  chosen := if_low;
  if chooser then
    chosen := if_high;
  end if;
  return chosen;
end function;"""
_CHOOSE_BIT = _CHOOSE.format("std_logic", "")
_CHOOSE_VECTOR = _CHOOSE.format("unsigned", "(if_low'range)")

_TO_STD_LOGIC = """\
function to_std_logic(chooser : boolean) return std_logic is
begin
  if chooser then
    return '1';
  end if;
  return '0';
end function;"""


class Vhdl(Syntax):
    """Prints one module as an entity and its architecture."""

    suffix = ".vhd"
    comment = "--"
    keywords = ("if {} then", "elsif {} then", "else", "end if;")
    bare_within = Syntax.bare_within | {"not": _GATES}  # Negations and comparisons are calls.
    require_name = staticmethod(require_vhdl_name)

    def __init__(self, module: FlatModule, style: Style) -> None:
        super().__init__(module, style)
        self._functions: set[str] = set()
        """The text of each function that has been called so far."""
        read = module.bits_read()
        self._inner = {net: f"{net.name}_inner" for net in module.of_kind("output") if read[net]}
        """VHDL-93 cannot read an output port, so a signal stands behind each one that is read."""

    def text(self) -> str:
        """Print the whole design unit, with the helper functions that it calls.

        The body is printed before the declarations, since that is what collects the functions.
        """
        module = self.module
        body = paragraphs(
            self.listed(module.of_kind("wire"), self._concurrent),
            *map(self._process, module.processes),
            self.listed(module.of_kind("output"), self._concurrent),
            [f"{net.name} <= {name};" for net, name in self._inner.items()],
        )
        declarations = paragraphs(
            self.listed(module.of_kind("constant"), lambda net: f"constant {self._declared(net)};"),
            self.listed(module.of_kind("register"), lambda net: f"signal {self._declared(net)};"),
            *map(self._memory, module.of_kind("memory")),
            self._attributes(),
            map(self._wire, [*module.of_kind("wire"), *self._inner]),
            *map(str.splitlines, sorted(self._functions)),
        )
        architecture = [f"architecture rtl of {module.name} is", *indented(declarations), "begin"]
        return layout.text(
            paragraphs(
                ["library ieee;", "use ieee.std_logic_1164.all;", "use ieee.numeric_std.all;"],
                [f"entity {module.name} is", *indented(self._interface()), "end entity;"],
                [*architecture, *indented(body), "end architecture;"],
            )
        )

    def expression(self, value: Expression) -> str:
        """Print a `std_logic` or an `unsigned`, without brackets around it.

        VHDL-93 has no conditional expression, so a choice becomes nested calls of `choose`. A
        comparison or a reduction is a `boolean`, which `to_std_logic` converts. Both functions are
        noted, for `text` to declare.
        """
        match value:
            case Number():
                return literal(value)
            case NetBits(net, low, width):
                text = self._name(net) + ("" if value.whole else bit_slice(low, width))
                return f"unsigned({text})" if net.kind in _PORTS and width > 1 else text
            case Operation("not", (operand,)):
                return f"not {self.operand(operand, 'not')}"
            case Operation("signed", (operand,)):
                return f"signed({self.expression(operand)})"
            case Operation("negate", (operand,)):
                return f"unsigned(-signed({self.expression(operand)}))"
            case Operation(operator, operands) if operator in _GATES:
                return f" {operator} ".join(self.operand(each, operator) for each in operands)
            case Operation("choose", _, width):
                self._functions.add(_CHOOSE_VECTOR if width > 1 else _CHOOSE_BIT)
                cases, default = cases_of(value)
                calls = (
                    f"choose({self.condition(test)}, {self.expression(it)}, " for test, it in cases
                )
                return "".join(calls) + self.expression(default) + ")" * len(cases)
            case Operation("join", _, width) if narrow := _zero_extended(value):
                return f"resize({self.expression(narrow)}, {width})"
            case Operation("join", parts):
                return f"unsigned'({' & '.join(self.operand(it, 'join') for it in parts[::-1])})"
            case Operation("repeat", (bit,), count):
                return f"unsigned'({count - 1} downto 0 => {self.expression(bit)})"
            case Operation("index", (table, Number(entry))):
                return f"{self.expression(table)}({entry})"
            case Operation("index", (table, index)):
                return f"{self.expression(table)}(to_integer({self.expression(_vector(index))}))"
            case Operation("*", operands, width):
                return f"resize({self._numeric('*', *operands)}, {width})"
            case Operation("+" | "-" as operator, operands):
                return self._numeric(operator, *operands)
        self._functions.add(_TO_STD_LOGIC)
        return f"to_std_logic({self.condition(value)})"

    def condition(self, value: Expression) -> str:
        """Print one bit as a `boolean`.

        Gates become operators on booleans, and a reduction becomes a comparison with 0. Any other
        bit is compared with '1'.

        `rising_edge` is no operator of the tree: `_process` makes it up, to print the edge as an
        if.
        """
        match value:
            case Operation("rising_edge"):
                return "rising_edge(clk)"
            case Operation("not", (NetBits() as bit,)):
                return f"{self.expression(bit)} = '0'"
            case Operation("not", (operand,)):
                return f"not ({self.condition(operand)})"
            case Operation(operator, operands) if operator in _GATES:
                terms = (
                    f"({self.condition(each)})"
                    if operator_of(each) in _GATES
                    else self.condition(each)
                    for each in operands
                )
                return f" {operator} ".join(terms)
            case Operation("any", (operand,)):
                return f"{self.operand(operand, 'comparison')} /= 0"
            case Operation("all", (operand,)):
                return f"{self.operand(invert(operand), 'comparison')} = 0"
            case Operation(operator, operands) if operator_of(value) in ("comparison", "at_least"):
                if operator not in ("==", "!="):  # Only vectors are ordered as numbers.
                    operands = tuple(map(_vector, operands))
                return self._numeric(operator, *operands)
        return f"{self.expression(value)} = '1'"

    def statement(self, statement: Statement) -> list[str]:
        """Return the lines of a statement. In a process, a choice of values must become an if.

        A condition of `HIGH` stands for else. The base class prints the if or the plain assignment.
        """
        match statement:
            case Assign(NetBits() as target, Operation("choose") as choice):
                cases, default = cases_of(choice)
                cases.append((HIGH, default))
                statement = If(tuple((test, (Assign(target, value),)) for test, value in cases))
        return super().statement(statement)

    def _concurrent(self, net: Net) -> str:
        """Print the assignment to a wire or an output, the one place for `when` and `else`."""
        assert net.value is not None
        converted = "std_logic_vector({})" if net.kind == "output" and net.width > 1 else "{}"
        cases, default = cases_of(net.value)
        chosen = "".join(
            f"{converted.format(self.expression(each))} when {self.condition(test)} else "
            for test, each in cases
        )
        return f"{self._name(net)} <= {chosen}{converted.format(self.expression(default))};"

    def _numeric(self, operator: str, left: Expression, right: Expression) -> str:
        """Print an operator of `numeric_std`, which extends narrow operands and takes integers.

        So a constant on the right is printed as an integer if it fits one, and any other right
        operand loses its padding of zeros.
        """
        if isinstance(right, Number) and right.width > 1 and not right.value >> _INTEGER_BITS:
            second = str(right.value)
        else:
            second = self.operand(_zero_extended(right) or right, operator)
        return f"{self.operand(left, operator)} {_RELATIONS.get(operator, operator)} {second}"

    def _name(self, net: Net) -> str:
        return self._inner.get(net, net.name)

    def _interface(self) -> list[str]:
        """Print the entity's generics, if it has any, and its ports in aligned columns."""
        widest = max(len(net.name) for net in self.ports)

        def port(net: Net) -> str:
            return f"{net.name:{widest}} : {net.kind.removesuffix('put'):3} {data_type(net)}"

        lines = ["port (", *indented(self.listed(self.ports, port, ";")), ");"]
        if generics := self.listed(self.module.of_kind("parameter"), self._declared, ";"):
            return ["generic (", *indented(generics), ");", *lines]
        return lines

    def _declared(self, net: Net) -> str:
        """Print `name : type := value`. A memory's read register has no value, and gets 0."""
        return (
            f"{net.name} : {data_type(net)} := {self.expression(net.value or Number(0, net.width))}"
        )

    def _wire(self, net: Net) -> str:
        """Declare a wire. `numeric_std` would warn of a vector that has no initial value."""
        start = " := (others => '0')" if net.width > 1 else ""
        return f"signal {self._name(net)} : {data_type(net)}{start};"

    def _memory(self, net: Net) -> list[str]:
        """Declare a memory's array type, and its signal with every entry at 0."""
        zero = literal(Number(0, net.width))
        return [
            f"type {net.name}_type is array (0 to {net.depth - 1}) of {data_type(net)};",
            f"signal {net.name} : {net.name}_type := (others => {zero});",
        ]

    def _attributes(self) -> Iterable[str]:
        """Print the attributes that are strings. The others are for Yosys's reading of Verilog."""
        lines = []
        for net in self.module.nets:
            for key, value in net.attributes.items():
                if isinstance(value, str):
                    lines += [
                        f"attribute {key} : string;",
                        f'attribute {key} of {net.name} : signal is "{value}";',
                    ]
        return dict.fromkeys(lines)  # Each is declared only once.

    def _process(self, process: Process) -> list[str]:
        """Print a clocked process. Reset is tested before the edge only if it is asynchronous.

        `process.resets` lists the registers that reset sets. `reset_branch` gives the test of reset
        with those assignments, and `with_reset` gives the body as the else of that, if there are
        any.
        """
        events, edge = "clk", Operation("rising_edge", (), 1)
        if process.resets and self.style.asynchronous:
            events += f", {self.reset.name}"
            statement = If((self.reset_branch(process), (edge, process.body)))
        else:
            statement = If(((edge, tuple(self.with_reset(process))),))
        return [f"process ({events})", "begin", *self.block([statement]), "end process;"]


def _zero_extended(value: Expression) -> Expression | None:
    """Return the vector that `value` only extends with zeros, if there is one."""
    match value:
        case Operation("join", (narrow, Number(0))) if narrow.width > 1:
            return narrow
    return None


def _vector(value: Expression) -> Expression:
    """Return `value`, widened to a vector if it is one bit."""
    return value if value.width > 1 else join([value, LOW])


def bit_slice(low: int, width: int) -> str:
    """Print the selection of `width` bits from `low` up. One bit is no vector."""
    return f"({low + width - 1} downto {low})" if width > 1 else f"({low})"


def data_type(net: Net) -> str:
    """Print the type of a net."""
    vector = "std_logic_vector" if net.kind in _PORTS else "unsigned"
    return vector + bit_slice(0, net.width) if net.width > 1 else "std_logic"


def literal(number: Number) -> str:
    """Print a number. One too wide for an integer becomes a string of hexadecimal digits.

    A number whose notation is "negative" holds its two's complement, and is printed with a minus. A
    "pattern" is a row of bits, and is printed as one. Both need a width that fits an integer.
    """
    value, width = number.value, number.width
    if number.notation == "negative" and width <= _INTEGER_BITS:
        return f"unsigned(to_signed({value - (1 << width)}, {width}))"
    if number.notation == "pattern" and 1 < width <= _INTEGER_BITS:
        return f'"{value:0{width}b}"'
    if width == 1:
        return f"'{value}'"
    if not value >> _INTEGER_BITS:
        return f"to_unsigned({value}, {width})"
    strings = (f'x"{digits}"' for digits in textwrap.wrap(f"{value:x}", _DIGITS_IN_A_STRING))
    return f"resize(unsigned'({' & '.join(strings)}), {width})"
