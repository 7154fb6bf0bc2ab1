"""Prints a module in VHDL that is valid as both VHDL-93 and VHDL-2008.

One bit is a `std_logic`, and more are `unsigned`, or `std_logic_vector` on a port. VHDL-93 keeps
those apart from a `boolean`, so an `expression` is printed in one way and a `condition` in another.
"""

import textwrap
from collections.abc import Iterable, Iterator

from fewbits.hdl import build, layout
from fewbits.hdl.layout import indented, paragraphs, separated
from fewbits.hdl.names import require_vhdl_name
from fewbits.hdl.style import Style
from fewbits.hdl.syntax import Syntax, family
from fewbits.hdl.tree import (
    Assign,
    Bits,
    Expression,
    If,
    Module,
    Net,
    Number,
    Operation,
    Process,
    Statement,
)

_RELATIONS = {"==": "=", "!=": "/=", "at_least": ">="}
_GATES = ("and", "or", "xor")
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
    suffix = ".vhd"
    comment = "--"
    keywords = ("if {} then", "elsif {} then", "else", "end if;")
    bare_within = Syntax.bare_within | {"not": _GATES}
    del bare_within["negate"], bare_within["comparison"]  # These are printed as calls.
    require_name = staticmethod(require_vhdl_name)

    def __init__(self, module: Module, style: Style) -> None:
        super().__init__(module, style)
        self._functions: set[str] = set()
        """The text of each function that has been called so far."""
        read = module.bits_read()
        self._inner = {net: f"{net.name}_inner" for net in module.of_kind("output") if read[net]}
        """VHDL-93 cannot read an output port, so a signal stands behind each one that is read."""

    def text(self) -> str:
        module = self.module
        body = paragraphs(
            self._assignments(module.of_kind("wire")),
            *map(self._process, module.processes),
            self._assignments(module.of_kind("output")),
            [f"{net.name} <= {name};" for net, name in self._inner.items()],
        )
        declarations = paragraphs(
            self._declarations(module.of_kind("constant")),
            self._declarations(module.of_kind("register")),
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
        match value:
            case Number():
                return literal(value)
            case Bits(net) if net.kind in ("input", "output") and value.width > 1:
                return f"unsigned({self._selection(value)})"
            case Bits():
                return self._selection(value)
        return self._operation(value)

    def condition(self, value: Expression) -> str:
        match value:
            case Operation("not", (Bits() as bit,)):
                return f"{self.expression(bit)} = '0'"
            case Operation("not", (operand,)):
                return f"not ({self.condition(operand)})"
            case Operation(operator, operands) if operator in _GATES:
                terms = (
                    f"({self.condition(each)})" if family(each) in _GATES else self.condition(each)
                    for each in operands
                )
                return f" {operator} ".join(terms)
            case Operation("any", (operand,)):
                return f"{self.operand(operand, 'comparison')} /= 0"
            case Operation("all", (operand,)):
                return f"{self.operand(build.invert(operand), 'comparison')} = 0"
            case Operation(operator, operands) if operator.startswith("signed"):
                left, right = (f"signed({self._typed(each)})" for each in operands)
                return f"{left} {operator.removeprefix('signed')} {right}"
            case Operation(operator, operands) if family(value) in ("comparison", "at_least"):
                if operator not in ("==", "!="):  # Only vectors are ordered as numbers.
                    operands = tuple(map(_vector, operands))
                return self._numeric(operator, *operands)
        return f"{self.expression(value)} = '1'"

    def assignment(self, statement: Assign) -> str:
        return f"{self.expression(statement.target)} <= {self.expression(statement.value)};"

    def statements(self, statements: Iterable[Statement]) -> Iterator[str]:
        return super().statements(map(_as_branches, statements))

    def _waveform(self, value: Expression, conversion: str = "") -> str:
        """Print the right side of a concurrent assignment, the one place for `when` and `else`."""
        *cases, default = build.operands_of(value, "choose") or (value,)

        def result(each: Expression) -> str:
            return conversion.format(self._typed(each)) if conversion else self.expression(each)

        pairs = zip(cases[::2], cases[1::2], strict=True)
        chosen = (f"{result(each)} when {self.condition(test)} else " for test, each in pairs)
        return "".join(chosen) + result(default)

    def _operation(self, value: Operation) -> str:
        operator, operands = value.operator, value.operands
        match operator:
            case "not":
                return f"not {self.operand(operands[0], operator)}"
            case "negate":
                return f"unsigned(-signed({self._typed(operands[0])}))"
            case "and" | "or" | "xor":
                return f" {operator} ".join(self.operand(each, operator) for each in operands)
            case "choose":
                return self._choice(operands)
            case "join":
                return self._joined(value)
            case "repeat":
                return f"unsigned'({value.width - 1} downto 0 => {self.expression(operands[0])})"
            case "index":
                return f"{self.expression(operands[0])}({self._integer(operands[1])})"
            case "*":
                return f"resize({self._numeric('*', *operands)}, {value.width})"
            case "+" | "-":
                return self._numeric(operator, *operands)
        self._functions.add(_TO_STD_LOGIC)
        return f"to_std_logic({self.condition(value)})"

    def _numeric(self, operator: str, left: Expression, right: Expression) -> str:
        """`numeric_std` extends the narrower operand, and takes an integer as one."""
        match right:
            case Number(value, width) if width > 1 and not value >> _INTEGER_BITS:
                second = str(value)
            case Operation("join", (narrow, Number(0))) if narrow.width > 1:
                second = self.operand(narrow, operator)
            case _:
                second = self.operand(right, operator)
        return f"{self.operand(left, operator)} {_RELATIONS.get(operator, operator)} {second}"

    def _choice(self, operands: tuple[Expression, ...]) -> str:
        *cases, default = operands
        self._functions.add(_CHOOSE_VECTOR if default.width > 1 else _CHOOSE_BIT)
        pairs = zip(cases[::2], cases[1::2], strict=True)
        calls = [f"choose({self.condition(test)}, {self.expression(it)}, " for test, it in pairs]
        return "".join(calls) + self.expression(default) + ")" * len(calls)

    def _joined(self, value: Operation) -> str:
        match value.operands:
            case (narrow, Number(0)) if narrow.width > 1:
                return f"resize({self._typed(narrow)}, {value.width})"
        parts = (self.operand(each, "join") for each in reversed(value.operands))
        return f"unsigned'({' & '.join(parts)})"

    def _typed(self, value: Expression) -> str:
        """For a place that does not tell a literal its type."""
        text = self.expression(value)
        return f"unsigned'({text})" if text.startswith('"') else text

    def _integer(self, index: Expression) -> str:
        if isinstance(index, Number):
            return str(index.value)
        return f"to_integer({self.expression(_vector(index))})"

    def _name(self, net: Net) -> str:
        return self._inner.get(net, net.name)

    def _selection(self, bits: Bits) -> str:
        places = f"{bits.low + bits.width - 1} downto {bits.low}" if bits.width > 1 else bits.low
        return self._name(bits.net) + ("" if bits.whole else f"({places})")

    def _interface(self) -> Iterator[str]:
        widest = max(len(net.name) for net in self.ports)
        generics = [(self._declared(net), net.meaning) for net in self.module.of_kind("parameter")]
        ports = [
            (f"{net.name:{widest}} : {net.kind.removesuffix('put'):3} {data_type(net)}", "")
            for net in self.ports
        ]
        for keyword, rows in (("generic", generics), ("port", ports)):
            if rows:
                lines = layout.commented(separated(rows, ";"), self.comment)
                yield from (f"{keyword} (", *indented(lines), ");")

    def _declarations(self, nets: list[Net]) -> list[str]:
        keywords = {"constant": "constant", "register": "signal"}
        rows = [(f"{keywords[net.kind]} {self._declared(net)};", net.meaning) for net in nets]
        return layout.commented(rows, self.comment)

    def _declared(self, net: Net) -> str:
        return (
            f"{net.name} : {data_type(net)} := {self.expression(net.value or Number(0, net.width))}"
        )

    def _wire(self, net: Net) -> str:
        """Without an initial value, `numeric_std` would warn of a vector as a simulation starts."""
        start = " := (others => '0')" if net.width > 1 else ""
        return f"signal {self._name(net)} : {data_type(net)}{start};"

    def _memory(self, net: Net) -> list[str]:
        zero = literal(Number(0, net.width))
        return [
            f"type {net.name}_type is array (0 to {net.depth - 1}) of {data_type(net)};",
            f"signal {net.name} : {net.name}_type := (others => {zero});",
        ]

    def _attributes(self) -> list[str]:
        """Those that are not strings are for Yosys's reading of Verilog."""
        settings = [
            (key, net.name, value)
            for net in self.module.nets
            for key, value in net.attributes.items()
            if isinstance(value, str)
        ]
        keys = dict.fromkeys(key for key, _, _ in settings)
        return [
            *(f"attribute {key} : string;" for key in keys),
            *(f'attribute {key} of {name} : signal is "{value}";' for key, name, value in settings),
        ]

    def _assignments(self, nets: list[Net]) -> list[str]:
        rows = []
        for net in nets:
            assert net.value is not None
            conversion = "std_logic_vector({})" if net.kind == "output" and net.width > 1 else ""
            waveform = self._waveform(net.value, conversion)
            rows.append((f"{self._name(net)} <= {waveform};", net.meaning))
        return layout.commented(rows, self.comment)

    def _process(self, process: Process) -> list[str]:
        if process.resets and self.style.asynchronous:
            active, resets = self.resetting(process)
            events, statements = f"clk, {self.reset.name}", list(process.body)
            opening = [f"if {self.condition(active)} then", *indented(self.statements(resets))]
            opening.append("elsif rising_edge(clk) then")
        else:
            events, statements = "clk", self.with_reset(process)
            opening = ["if rising_edge(clk) then"]
        body = [*opening, *indented(self.statements(statements)), "end if;"]
        return [f"process ({events})", "begin", *indented(body), "end process;"]


def _as_branches(statement: Statement) -> Statement:
    """Turn a register's choice among values into an if statement, as a process must have it."""
    match statement:
        case Assign(Bits() as target, Operation("choose", (*cases, default))):
            pairs = zip([*cases[::2], None], [*cases[1::2], default], strict=True)
            return If(tuple((test, (Assign(target, value),)) for test, value in pairs))
    return statement


def _vector(value: Expression) -> Expression:
    return value if value.width > 1 else build.join([value, build.LOW])


def data_type(net: Net) -> str:
    vector = "std_logic_vector" if net.kind in ("input", "output") else "unsigned"
    return f"{vector}({net.width - 1} downto 0)" if net.width > 1 else "std_logic"


def literal(number: Number) -> str:
    value, width = number.value, number.width
    if number.reading == "negative" and width <= _INTEGER_BITS:
        return f"unsigned(to_signed({value - (1 << width)}, {width}))"
    if number.reading == "pattern" and 1 < width <= _INTEGER_BITS:
        return f'"{value:0{width}b}"'
    if width == 1:
        return f"'{value}'"
    if not value >> _INTEGER_BITS:
        return f"to_unsigned({value}, {width})"
    strings = (f'x"{digits}"' for digits in textwrap.wrap(f"{value:x}", _DIGITS_IN_A_STRING))
    return f"resize(unsigned'({' & '.join(strings)}), {width})"
