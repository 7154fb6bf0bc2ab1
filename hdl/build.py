"""Builds the expressions and statements of `tree`, in the form that a person would write.

Each builder folds constants and applies local identities (peephole simplification), so the printers
need none.

In the tree, a `Number` is (value, width), a `NetBits` is a slice (net, low, width), and an
`Operation` is (operator, operands, width). All are unsigned. An `If` has branches (condition,
statements), and an `Assign` is clocked, so a later one to the same target wins and no condition
sees its effect.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, eq, ge, gt, le, lt, ne, or_, xor
from typing import TypeVar

from fewbits.hdl.tree import Assign, Expression, If, NetBits, Number, Operation, Statement

Part = TypeVar("Part")

LOW, HIGH = Number(0, 1), Number(1, 1)
NOTHING = Number(0, 0)

COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": eq, "!=": ne,
    "<": lt, "<=": le, ">": gt, ">=": ge,
}  # fmt: skip
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_GATES = {"and": and_, "or": or_, "xor": xor}


def number(value: int, width: int) -> Number:
    """Return `value` modulo 2 to the power of `width`."""
    return Number(value % (1 << width), width)


def operands_of(expression: Expression, operator: str) -> tuple[Expression, ...]:
    """Return the operands if `expression` is such an operation, and otherwise itself alone."""
    if isinstance(expression, Operation) and expression.operator == operator:
        return expression.operands
    return (expression,)


def cases_of(expression: Expression) -> tuple[list[tuple[Expression, Expression]], Expression]:
    """Return the cases and the default of a choice. Any other expression is its own default.

    The operands of a choice alternate between a condition and its result, and end with the default.
    """
    *cases, default = operands_of(expression, "choose")
    return list(zip(cases[::2], cases[1::2], strict=True)), default


def overlaps(
    parts: Iterable[Part], width_of: Callable[[Part], int], low: int, high: int
) -> Iterator[tuple[Part, int, int]]:
    """Yield each part of a concatenation that has some of its bits `low` to `high`, and which.

    The parts come lowest first. Each range excludes its end, and those yielded count from the
    part's own bit 0.
    """
    for part in parts:
        width = width_of(part)
        if (start := max(low, 0)) < (stop := min(high, width)):
            yield part, start, stop
        low, high = low - width, high - width


def invert(value: Expression) -> Expression:
    """Return the bitwise complement. That of a comparison is the opposite comparison."""
    match value:
        case Number():
            return number(~value.value, value.width)
        case Operation("not", (operand,)):
            return operand
        case Operation("any", (operand,)):
            return compare("==", operand, Number(0, operand.width))
        case Operation(operator, operands) if operator in _OPPOSITES:
            return Operation(_OPPOSITES[operator], operands, 1)
    return Operation("not", (value,), value.width)


def gate(operator: str, *operands: Expression) -> Expression:
    """Return the `and`, `or` or `xor` of any number of operands, with their constants folded.

    Nested gates of the same kind are flattened, and all constants combine into `fixed`. That
    decides an `and` if it is all zeros and an `or` if it is all ones, and all ones invert an `xor`.
    It is left out if it changes nothing.
    """
    width = operands[0].width
    ones = (1 << width) - 1
    neutral = ones if operator == "and" else 0
    flat = [part for each in operands for part in operands_of(each, operator)]
    numbers = (each.value for each in flat if isinstance(each, Number))
    fixed = reduce(_GATES[operator], numbers, neutral)
    rest: list[Expression] = [each for each in flat if not isinstance(each, Number)]
    if not rest or (operator != "xor" and fixed == ones - neutral):
        return Number(fixed, width)
    if operator == "xor" and fixed == ones:
        return invert(gate(operator, *rest))
    if fixed != neutral:
        rest.append(Number(fixed, width))
    return rest[0] if len(rest) == 1 else Operation(operator, tuple(rest), width)


def arithmetic(operator: str, left: Expression, right: Expression) -> Expression:
    """Return the sum, difference or product of two operands, which is as wide as they are.

    Arithmetic on one bit becomes a gate, and a neutral 0 or 1 is dropped.
    """
    width = left.width
    if width == 1:
        return gate("and" if operator == "*" else "xor", left, right)
    neutral = Number(int(operator == "*"), width)
    if right == neutral:
        return left
    if left == neutral:
        return Operation("negate", (right,), width) if operator == "-" else right
    return Operation(operator, (left, right), width)


def compare(operator: str, left: Expression, right: Expression) -> Expression:
    """Return an unsigned comparison of two operands of one width.

    With a constant on the right, the answer may be the same for 0, for that constant and for the
    highest value. Then it is the same for all, and is folded. One bit against a constant is that
    bit or its inverse.
    """
    if isinstance(right, Number):
        # Lint objects to a comparison that the widths alone decide.
        cases = 0, right.value, (1 << left.width) - 1
        at_zero, at_constant, at_top = (COMPARISONS[operator](it, right.value) for it in cases)
        if at_zero == at_constant == at_top:
            return HIGH if at_top else LOW
        if left.width == 1:
            return left if at_top else invert(left)
    return Operation(operator, (left, right), 1)


def reduction(operator: str, value: Expression) -> Expression:
    """Return whether `any` or `all` of the bits of `value` are set."""
    if isinstance(value, Number):
        ones = value.value.bit_count()
        return number(ones > 0 if operator == "any" else ones == value.width, 1)
    # One bit, or a concatenation of single bits, reads better as a gate.
    if len(parts := operands_of(value, "join")) == value.width:
        return gate("or" if operator == "any" else "and", *parts)
    return Operation(operator, (value,), 1)


def choose(cases: Iterable[tuple[Expression, Expression]], default: Expression) -> Expression:
    """Return the result of the first case (condition, result) that holds, or else `default`."""
    for condition, result in reversed(list(cases)):
        default = _either(condition, result, default)
    return default


def _either(condition: Expression, chosen: Expression, other: Expression) -> Expression:
    """Return a choice of two, which is a gate if either is a constant bit."""
    if condition == HIGH or chosen == other:
        return chosen
    if condition == LOW:
        return other
    if chosen == HIGH:
        return gate("or", condition, other)
    if chosen == LOW:
        return gate("and", invert(condition), other)
    if other == HIGH:
        return gate("or", invert(condition), chosen)
    if other == LOW:
        return gate("and", condition, chosen)
    return Operation("choose", (condition, chosen, *operands_of(other, "choose")), chosen.width)


def repeat(bit: Expression, count: int) -> Expression:
    """Return `count` copies of one bit."""
    if isinstance(bit, Number) or count == 0:
        # −1 is all ones at any width.
        return number(-(bit == HIGH), count)
    return bit if count == 1 else Operation("repeat", (bit,), count)


def join(parts: Iterable[Expression]) -> Expression:
    """Return the concatenation of `parts`, which are given with the lowest first.

    Nested concatenations are flattened, empty parts are dropped, and neighbours merge where they
    can.
    """
    joined: list[Expression] = []
    for part in (piece for each in parts for piece in operands_of(each, "join")):
        if joined and (merged := _merged(joined[-1], part)):
            joined[-1] = merged
        elif part.width:
            joined.append(part)
    if len(joined) < 2:
        return joined[0] if joined else NOTHING
    return Operation("join", tuple(joined), sum(part.width for part in joined))


def _merged(low: Expression, high: Expression) -> Expression | None:
    """Return two neighbours as one number, slice or repetition, if they can be."""
    width = low.width + high.width
    match low, high:
        case Number(), Number():
            return Number(high.value << low.width | low.value, width)
        case NetBits(), NetBits() if low.net is high.net and low.low + low.width == high.low:
            return NetBits(low.net, low.low, width)
    # Each is now a repetition of some bit, or stands for itself once.
    (bit,), (other,) = (operands_of(each, "repeat") for each in (low, high))
    return repeat(bit, width) if bit.width == 1 and bit == other else None


def branch(branches: Iterable[tuple[Expression, Sequence[Statement]]]) -> list[Statement]:
    """Return the shortest if statement for `branches`. A condition of `HIGH` stands for else.

    It drops the branches that can never run, and then applies the first rewrite below that fits,
    most of them recursively. The result is a list, since no if may be left.
    """
    kept: list[tuple[Expression, tuple[Statement, ...]]] = []
    for condition, body in branches:
        if condition != LOW:
            kept.append((condition, tuple(body)))
        if condition == HIGH:
            break
    match kept:
        case []:
            return []
        case [*earlier, (_, ())]:  # The last branch does nothing.
            return branch(earlier)
        case [(Number(), body)]:  # There is only an else.
            return list(body)
        case [*earlier, (Number(), (If(inner_branches),))]:  # The else holds only an if.
            return branch([*earlier, *inner_branches])
        case [*earlier, (outer, (If(((inner, body),)),))]:  # Two nested ifs have no else.
            return [If((*earlier, (gate("and", outer, inner), body)))]
        case [(first, ()), *rest]:  # The first branch does nothing.
            return branch([(invert(first), branch(rest))])
    return [If(tuple(kept))]


def in_sequence(statements: Iterable[Statement]) -> tuple[Statement, ...]:
    """Return `statements` with fewer ifs.

    Neighbours under one condition share an if, and one that overrides all earlier statements takes
    them as its else.
    """
    merged: list[Statement] = []
    for statement in statements:
        match merged[-1:], statement:
            case [If(((condition, before),))], If(((same, after),)) if condition == same:
                merged[-1] = If(((condition, in_sequence(before + after)),))
            case [_], If(((condition, body),)) if _overrides(body, merged):
                merged = branch([(condition, body), (HIGH, merged)])
            case _:
                merged.append(statement)
    return tuple(merged)


def _overrides(later: Sequence[Statement], earlier: Sequence[Statement]) -> bool:
    """Say whether `later` is sure to assign every target that `earlier` may assign."""
    surely_set = [each.target for each in later if isinstance(each, Assign)]
    return all(
        each.target in surely_set
        if isinstance(each, Assign)
        else all(_overrides(later, body) for _, body in each.branches)
        for each in earlier
    )
