"""Prints a module in Verilog-2005.

In the tree, a `Number` is (value, width), a `NetBits` is a slice (net, low, width), and an
`Operation` is (operator, operands, width). A `choose` has pairs of a condition and its result, and
then the default. A `join` has its lowest part first, and an `index` has a net and a position in it.
A net's `value` is a register's after reset, and a wire's, a constant's or an output's at all times.
Memories and their read registers have none.
"""

import json
import re
from functools import cached_property

from fewbits.hdl import layout
from fewbits.hdl.build import HIGH, join, number, operands_of
from fewbits.hdl.layout import indented, paragraphs
from fewbits.hdl.names import require_verilog_name
from fewbits.hdl.syntax import Syntax, operator_of
from fewbits.hdl.tree import (
    Assign,
    Expression,
    If,
    Net,
    NetBits,
    Number,
    Operation,
    Process,
    Statement,
)

_BITWISE = {"not": "~", "and": "&", "or": "|", "xor": "^", "negate": "-", "any": "|", "all": "&"}
_LOGICAL = _BITWISE | {"not": "!", "and": "&&", "or": "||"}
_WIDEST_BINARY = 32
_WIDEST_DECIMAL = 64
_WIDEST_LITERAL = 256

_AT_LEAST = """\
// compared >= bound. Yosys would give that operator a carry chain, which takes more cells.
function automatic at_least(input [{top}:0] compared, input [{top}:0] bound);
  integer place;
  begin
    at_least = 1'b1;
    for (place = 0; place < {width}; place = place + 1)
      at_least = bound[place] ? compared[place] && at_least : compared[place] || at_least;
  end
endfunction"""

# Quartus does not define SYNTHESIS. In synthesis, a read register's initial value would cost a
# multiplexer behind the block RAM, and Yosys takes ten minutes to read 65,536 entries.
_UNKNOWNS = """\
`ifndef SYNTHESIS
// synthesis translate_off
initial begin : unknowns  // Any values will do, but an unknown one would spread.
  integer word;
{}
end
// synthesis translate_on
`endif"""


class Verilog(Syntax):
    """Prints one module in Verilog, with every width explicit so that lint has no objection."""

    suffix = ".v"
    comment = "//"
    keywords = ("if ({}) begin", "end else if ({}) begin", "end else begin", "end")
    bare_within = Syntax.bare_within | {
        "choose": (),
        "negate": ("choose",),
        "comparison": ("choose", "and", "or"),
    }
    require_name = staticmethod(require_verilog_name)

    def text(self) -> str:
        """Print the whole module."""
        module, width = self.module, self._compared_width
        body = paragraphs(
            self._declarations(module.of_kind("constant")),
            self._declarations(module.of_kind("register", "memory")),
            self._initial_values(),
            self._unknowns(),
            _AT_LEAST.format(top=width - 1, width=width).splitlines() if width else [],
            self._declarations(module.of_kind("wire")),
            *map(self._process, module.processes),
            [f"assign {self._defined(net)};" for net in module.of_kind("output")],
            self._unused(),
        )
        return layout.text([*self._interface(), *indented(body), "endmodule"])

    def expression(self, value: Expression) -> str:
        """Print an expression, without brackets around it.

        Operands are bracketed as `operand` decides. A concatenation is reversed, since Verilog puts
        the highest part first.

        The address of a memory with one entry has no bits, and is printed as 0. One function
        `at_least` serves all its calls, so their operands are padded to its width.
        """
        match value:
            case Number():
                return literal(value)
            case NetBits(net, low, width):
                return net.name + ("" if value.whole else bit_slice(low, width))
            case Operation("not" | "negate" | "any" | "all" as operator, (operand,)):
                text = self.operand(operand, operator)
                # Two prefix operators in a row could read as another, such as `~&` or `--`.
                return _symbol(value) + (f"({text})" if text[0] in "~!&|-" else text)
            case Operation("signed", (operand,)):
                return f"$signed({self.expression(operand)})"
            case Operation("choose", operands):
                template = "{} ? {} : " * (len(operands) // 2) + "{}"
                return template.format(*(self.operand(each, "choose") for each in operands))
            case Operation("join", parts):
                return f"{{{', '.join(map(self.expression, reversed(parts)))}}}"
            case Operation("repeat", (bit,), count):
                return f"{{{count}{{{self.expression(bit)}}}}}"
            case Operation("index", (table, index)):
                return f"{self.expression(table)}[{self.expression(index) if index.width else 0}]"
            case Operation("at_least", operands):
                padded = (self.expression(_padded(each, self._compared_width)) for each in operands)
                return f"at_least({', '.join(padded)})"
        return f" {_symbol(value)} ".join(self.operand(it, value.operator) for it in value.operands)

    def statement(self, statement: Statement) -> list[str]:
        """Return the lines of a statement. A short if has one for each branch, with no `begin`.

        An if is short if each branch is one assignment, and no line is longer than `BRIEF`. The
        base class prints all else. A condition of `HIGH` stands for else.
        """
        if isinstance(statement, Assign):
            return super().statement(statement)
        lines: list[str] = []
        for condition, body in statement.branches:
            if len(body) != 1 or isinstance(body[0], If):
                return super().statement(statement)
            test = "" if condition == HIGH else f"if ({self.expression(condition)}) "
            lines.append(("else " if lines else "") + test + self.assignment(body[0]))
        return lines if max(map(len, lines)) <= layout.BRIEF else super().statement(statement)

    def _interface(self) -> list[str]:
        """Print the module's heading, with any parameters and then the ports."""
        opening = f"module {self.module.name}"
        parameters, ports = (
            indented(self.listed(nets, self._declaration, ","))
            for nets in (self.module.of_kind("parameter"), self.ports)
        )
        if parameters:
            return [f"{opening} #(", *parameters, ") (", *ports, ");"]
        return [f"{opening} (", *ports, ");"]

    def _declarations(self, nets: list[Net]) -> list[str]:
        """Print each net's declaration with its comment, below a line for any attributes."""
        rows = []
        for net in nets:
            if settings := [f"{key} = {json.dumps(it)}" for key, it in net.attributes.items()]:
                rows.append((f"(* {', '.join(settings)} *)", ""))
            rows.append((f"{self._declaration(net)};", net.meaning))
        return layout.commented(rows, self.comment)

    def _declaration(self, net: Net) -> str:
        """Print one declaration. A wire, a constant or a parameter gets its value there too."""
        sized = bit_range(net.width) + net.name
        match net.kind:
            case "input" | "output":
                return f"{net.kind:6} wire {sized}"
            case "register" | "memory":
                return f"reg {sized}" + (f" [0:{net.depth - 1}]" if net.depth else "")
        keyword = "localparam" if net.kind == "constant" else net.kind
        return f"{keyword} {bit_range(net.width)}{self._defined(net)}"

    def _defined(self, net: Net) -> str:
        """Print `name = value`, with the value that a net has always or after reset."""
        assert net.value is not None
        return f"{net.name} = {self.expression(net.value)}"

    def _initial_values(self) -> list[str]:
        """Print the registers' initial values. Verilator objects to them in the declarations."""
        lines = [f"{self._defined(net)};" for net in self.module.of_kind("register") if net.value]
        if len(lines) < 2:
            return [f"initial {line}" for line in lines]
        return ["initial begin", *indented(lines), "end"]

    def _unknowns(self) -> list[str]:
        """Print zeros, for simulation alone, for what has no initial value.

        A memory, which is a net with a `depth`, is filled by a loop.
        """
        lines = [
            f"for (word = 0; word < {net.depth}; word = word + 1) {net.name}[word] = 0;"
            if net.depth
            else f"{net.name} = 0;"
            for net in self.module.of_kind("register", "memory")
            if net.value is None
        ]
        return _UNKNOWNS.format("\n".join(indented(lines))).splitlines() if lines else []

    @cached_property
    def _compared_width(self) -> int:
        """The width of the function `at_least`, or 0 if nothing calls it."""
        calls = (each for each in self.module.expressions() if operator_of(each) == "at_least")
        return max((operands_of(call, "at_least")[0].width for call in calls), default=0)

    def _process(self, process: Process) -> list[str]:
        """Print an always block, which also wakes on the edge of an asynchronous reset."""
        events = "posedge clk"
        if process.resets and self.style.asynchronous:
            events += f" or {'negedge' if self.style.active_low else 'posedge'} {self.reset.name}"
        return [f"always @({events}) begin", *self.block(self.with_reset(process)), "end"]

    def _unused(self) -> list[str]:
        """Print a sink for bits that exist but are not read, such as those below a sum's carry.

        Each net's mask of read bits is written out lowest first, so a run of zeros is an unread
        slice. They all go into a wire named `unused`, which keeps lint quiet. So do the clock
        and the reset of a module that has no process.
        """
        read = self.module.bits_read()
        unread = [
            NetBits(net, zeros.start(), len(zeros[0]))
            for net in self.module.of_kind("input", "register", "wire")
            for zeros in re.finditer("0+", f"{read[net]:0{net.width}b}"[::-1])
        ]
        if not self.module.processes:
            unread += [self.clock.bits, self.reset.bits]
        if not unread:
            return []
        listed = ", ".join(map(self.expression, unread))
        return ["// Nothing needs these bits.", f"wire unused = &{{1'b0, {listed}}};"]


def _symbol(value: Operation) -> str:
    """Print an operator: the logical one for a single bit, and the bitwise one for more."""
    return (_LOGICAL if value.width == 1 else _BITWISE).get(value.operator, value.operator)


def bit_slice(low: int, width: int) -> str:
    """Print the selection of `width` bits from `low` up."""
    return f"[{low + width - 1}:{low}]" if width > 1 else f"[{low}]"


def bit_range(width: int) -> str:
    """Print the range of a declaration, which is empty for one bit."""
    return f"[{width - 1}:0] " if width > 1 else ""


def literal(constant: Number) -> str:
    """Print a sized number, in the base that suits its notation.

    A pattern is binary, or hexadecimal if it is wide. Other numbers are decimal unless they are
    huge. A very wide one is split into a concatenation.

    A number whose notation is "negative" holds its two's complement, and is printed with a minus.
    """
    value, width = constant.value, constant.width
    if width > _WIDEST_LITERAL:
        lows = reversed(range(0, width, _WIDEST_LITERAL))
        parts = (number(value >> low, min(_WIDEST_LITERAL, width - low)) for low in lows)
        return f"{{{', '.join(map(literal, parts))}}}"
    if constant.notation == "negative":
        return f"-{width}'d{(1 << width) - value}"
    if width == 1:
        return f"1'b{value}"
    if constant.notation == "pattern" and width <= _WIDEST_BINARY:
        return f"{width}'b{value:0{width}b}"
    hexadecimal = constant.notation == "pattern" or value >> _WIDEST_DECIMAL
    return f"{width}'h{value:x}" if hexadecimal else f"{width}'d{value}"


def _padded(value: Expression, width: int) -> Expression:
    """Return `value` extended with zeros to `width` bits.

    A slice of a named constant takes more of that net's own bits first, as far as it has any.
    """
    if isinstance(value, NetBits) and value.net.kind in ("constant", "parameter"):
        value = NetBits(value.net, 0, min(width, value.net.width))  # The bits above are zeros.
    return join([value, Number(0, width - value.width)])
