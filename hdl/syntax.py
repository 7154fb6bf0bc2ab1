"""What printing a module takes in either language."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from fewbits.hdl import build
from fewbits.hdl.layout import indented
from fewbits.hdl.style import Style
from fewbits.hdl.tree import Assign, Expression, If, Module, Net, Operation, Process, Statement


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
        "negate": ("choose",),
        "comparison": ("choose", "and", "or"),
    }
    """Operators that need brackets as an operand, and the operators under which they do not."""

    def __init__(self, module: Module, style: Style) -> None:
        self.module, self.style = module, style
        self.clock, self.reset = Net("clk", "input", 1), Net(style.reset_port, "input", 1)
        self.ports = [self.clock, self.reset, *module.ports]

    @staticmethod
    @abstractmethod
    def require_name(name: str) -> None:
        """Refuse what cannot name a module."""

    @abstractmethod
    def text(self) -> str:
        """The whole module."""

    @abstractmethod
    def expression(self, value: Expression) -> str:
        """Without brackets around it."""

    @abstractmethod
    def assignment(self, statement: Assign) -> str:
        """In a clocked process."""

    def condition(self, value: Expression) -> str:
        """Print one bit as the test of an if statement."""
        return self.expression(value)

    def brief(self, statement: If) -> list[str] | None:
        """A line for each branch, if the language has such a form for `statement`."""
        return None

    def operand(self, value: Expression, of: str) -> str:
        """In brackets wherever a reader might have to think about precedence."""
        plain = self.bare_within.get(family(value))
        text = self.expression(value)
        return text if plain is None or _family(of) in plain else f"({text})"

    def statements(self, statements: Iterable[Statement]) -> Iterator[str]:
        for statement in statements:
            if isinstance(statement, Assign):
                yield self.assignment(statement)
            else:
                yield from self.brief(statement) or self.branches(statement)

    def branches(self, statement: If) -> Iterator[str]:
        first, later, otherwise, end = self.keywords
        for index, (condition, body) in enumerate(statement.branches):
            opening = later if index else first
            yield otherwise if condition is None else opening.format(self.condition(condition))
            yield from indented(self.statements(body))
        yield end

    def resetting(self, process: Process) -> tuple[Expression, list[Statement]]:
        """Whether reset is on, and what it does."""
        active = build.invert(self.reset.bits) if self.style.active_low else self.reset.bits
        return active, [Assign(net.bits, net.value) for net in process.resets if net.value]

    def with_reset(self, process: Process) -> list[Statement]:
        if not process.resets:
            return list(process.body)
        return build.branch([self.resetting(process), (build.HIGH, process.body)])

    def uses(self, operator: str) -> list[Operation]:
        every = self.module.expressions()
        return [each for each in every if isinstance(each, Operation) and each.operator == operator]


def family(value: Expression) -> str:
    """Return the operator of `value`, with one name for all comparisons, or "" if it has none."""
    return _family(value.operator) if isinstance(value, Operation) else ""


def _family(operator: str) -> str:
    return "comparison" if operator.removeprefix("signed") in build.COMPARISONS else operator
