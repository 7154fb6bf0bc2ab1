"""What printing a module takes in either language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from fewbits.hdl.build import COMPARISONS, HIGH, branch, invert
from fewbits.hdl.layout import commented, indented
from fewbits.hdl.style import Style
from fewbits.hdl.tree import Assign, Expression, FlatModule, Net, Operation, Process, Statement


class Syntax(ABC):
    """Prints one `module`."""

    suffix: ClassVar[str]
    comment: ClassVar[str]
    keywords: ClassVar[tuple[str, str, str, str]]
    """How an if statement begins, goes on with a condition, goes on without, and ends."""
    bare_within: ClassVar[dict[str, tuple[str, ...]]] = {
        "and": (),
        "or": (),
        "xor": (),
        "*": (),
        "+": ("choose", "comparison"),
        "-": ("choose", "comparison"),
    }
    """Operators that need brackets as an operand, and the operators under which they do not."""

    def __init__(self, module: FlatModule, style: Style) -> None:
        """Put the clock and the reset, which a flat module only implies, before its own ports."""
        self.module, self.style = module, style
        self.clock, self.reset = Net("clk", "input", 1), Net(style.reset_port, "input", 1)
        self.ports = [self.clock, self.reset, *module.ports]
        self.port_names = {port.name for port in self.ports}

    @staticmethod
    @abstractmethod
    def require_name(name: str) -> None:
        """Refuse what cannot name a module."""

    @abstractmethod
    def text(self) -> str:
        """Print the whole module."""

    @abstractmethod
    def expression(self, value: Expression) -> str:
        """Print an expression, without brackets around it."""

    def assignment(self, statement: Assign) -> str:
        """Print an assignment in a clocked process."""
        return f"{self.expression(statement.target)} <= {self.expression(statement.value)};"

    def condition(self, value: Expression) -> str:
        """Print one bit as the test of an if statement."""
        return self.expression(value)

    def operand(self, value: Expression, of: str) -> str:
        """Print an operand of `of`, in brackets wherever a reader might wonder about precedence.

        `of` is the outer operator. A value whose operator is not in `bare_within` never needs
        brackets, and one that is listed goes bare only under the operators listed for it.
        """
        plain = self.bare_within.get(operator_of(value))
        text = self.expression(value)
        return text if plain is None or _operator_group(of) in plain else f"({text})"

    def statement(self, statement: Statement) -> list[str]:
        """Return the lines of a statement.

        It is an assignment or an if, in which a branch whose test is the constant `HIGH` is the
        else.
        """
        if isinstance(statement, Assign):
            return [self.assignment(statement)]
        opening, later, otherwise, end = self.keywords
        lines = []
        for test, body in statement.branches:
            lines.append(otherwise if test == HIGH else opening.format(self.condition(test)))
            lines += self.block(body)
            opening = later
        return [*lines, end]

    def block(self, statements: Iterable[Statement]) -> list[str]:
        """Return the lines of several statements, indented."""
        return indented(line for each in statements for line in self.statement(each))

    def listed(self, nets: list[Net], code: Callable[[Net], str], separator: str = "") -> list[str]:
        """Return a line of `code` for each net, with its meaning as a comment."""
        rows = [(code(net) + ("" if net is nets[-1] else separator), net.meaning) for net in nets]
        return commented(rows, self.comment)

    def reset_branch(self, process: Process) -> tuple[Expression, tuple[Statement, ...]]:
        """Return the condition that reset is on, and what `process` then does."""
        active = invert(self.reset.bits) if self.style.active_low else self.reset.bits
        return active, tuple(Assign(net.bits, net.value) for net in process.resets if net.value)

    def with_reset(self, process: Process) -> Sequence[Statement]:
        """Return the statements of `process`, under its reset if it has one.

        `process.resets` lists the registers that reset sets. The body becomes the else of that
        branch.
        """
        if not process.resets:
            return process.body
        return branch([self.reset_branch(process), (HIGH, process.body)])


def operator_of(value: Expression) -> str:
    """Return the operator of `value`, with one name for all comparisons, or "" if it has none."""
    return _operator_group(value.operator) if isinstance(value, Operation) else ""


def _operator_group(operator: str) -> str:
    """Return "comparison" for any comparison, and any other operator as it is."""
    return "comparison" if operator in COMPARISONS else operator
