"""Amaranth's values as expressions of exact widths.

Verilog cannot take some bits of an expression, and lint objects to bits that are dropped. So each
value is asked for just the bits that are wanted, and passes the question on to its operands.

In the tree, a `Number` is (value, width), a `NetBits` is a slice (net, low, width), and an
`Operation` is (operator, operands, width). The functions of `build` make them, and fold constants
as they do. Amaranth's `SwitchValue` is a choice among cases (patterns, result) on its `test`, and
is 0 if none matches.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from amaranth import Const, Signal, Value

from fewbits.hdl.build import (
    COMPARISONS,
    HIGH,
    LOW,
    NOTHING,
    arithmetic,
    choose,
    compare,
    gate,
    invert,
    join,
    number,
    overlaps,
    reduction,
    repeat,
)
from fewbits.hdl.drivers import Concat, Operator, Part, Slice, SwitchValue
from fewbits.hdl.tree import Expression, Number, Operation
from fewbits.rtl.labels import Label, Threshold, is_adjustable, label_of
from fewbits.rtl.logic import LUT_INPUTS

_GATES = {"&": "and", "|": "or", "^": "xor"}
_REDUCTIONS = {"b": "any", "r|": "any", "r&": "all"}


class Translator(ABC):
    """Translates values. A subclass says what stands for those that have names."""

    @abstractmethod
    def net_bits(self, value: Value, low: int, high: int) -> Expression:
        """Return bits within a signal or a labelled value, or any bits of a labelled constant."""

    @abstractmethod
    def as_wire(self, value: Value, noun: str) -> Value:
        """Return `value` with a label, since only a name can be indexed. `noun` says what it is."""

    def whole(self, value: Value) -> Expression:
        """Return all the bits of `value`."""
        return self.bits(value, 0, len(value))

    def bits(self, value: Value, low: int, high: int) -> Expression:
        """Return the bits from `low` up to `high`. Past its top, a value goes on with its sign.

        A signal, or a value with a label that names it, is read from its net. Any other is
        translated in place.
        """
        if low >= high:
            return NOTHING
        if isinstance(value, Const) and label_of(value):
            return self.net_bits(value, low, high)
        if isinstance(value, Signal) or isinstance(label_of(value), Label):
            return self._extended(value, low, high) or self.net_bits(value, low, high)
        return self.definition(value, low, high)

    def definition(self, value: Value, low: int, high: int) -> Expression:
        """Return the same as `bits`, but without regard to a name that `value` itself may have.

        Constants, choices and arithmetic work at any width, so they give the bits directly. A small
        negative constant is marked to be printed with its minus sign. Any other value is extended
        if it has to be, and left to `_within`.
        """
        match value:
            case Const() if (
                low == 0 and -(1 << high - 1) < value.value < 0
            ):  # It fits with its sign.
                return Number(value.value + (1 << high), high, "negative")
            case Const():
                return number(value.value >> low, high - low)
            case SwitchValue(cases=[((str(zero),), unchosen), (None, chosen)]) if set(zero) <= {
                "0"
            }:
                # This is Amaranth's `Mux`, which lists the case of zero first. People do not.
                is_set = reduction("any", self.whole(value.test))
                case = is_set, self.bits(chosen, low, high)
                return choose([case], self.bits(unchosen, low, high))
            case SwitchValue():
                cases = [
                    (self.matches(value.test, patterns), self.bits(result, low, high))
                    for patterns, result in value.cases
                ]
                return choose(cases, Number(0, high - low))
            case Operator(operator="+" | "-" | "*"):
                return self._arithmetic(value, low, high)
        return self._extended(value, low, high) or self._within(value, low, high)

    def matches(self, test: Value, patterns: Sequence[str] | None) -> Expression:
        """Return whether `test` has any of the `patterns`, such as `1-0`. None matches all."""
        if patterns is None:
            return HIGH
        return gate("or", LOW, *(self._matches(test, each) for each in patterns))

    def _matches(self, test: Value, pattern: str) -> Expression:
        """Compare `test` with `pattern`, whose highest bit is first and whose `-` matches any."""
        cared = [place for place, digit in enumerate(reversed(pattern)) if digit != "-"]
        bits = join(self.bits(test, place, place + 1) for place in cared)
        return compare("==", bits, Number(int("0" + pattern.replace("-", ""), 2), len(cared)))

    def _extended(self, value: Value, low: int, high: int) -> Expression | None:
        """Return the bits with zero or sign extension, or None if none lies past the top."""
        if high <= (width := len(value)):
            return None
        sign = self.bits(value, width - 1, width) if value.shape().signed else LOW
        return join([self.bits(value, low, width), repeat(sign, high - max(low, width))])

    def _within(self, value: Value, low: int, high: int) -> Expression:
        """Return bits that all lie within the width of `value`.

        Slices, concatenations and gates pass the range on to their operands. Gates that are
        labelled as a `Threshold` are printed as the comparison that they compute. In Amaranth's
        tree, a `Part` is a selection by a signal, and "u" and "s" are casts.
        """
        if isinstance(label := label_of(value), Threshold):
            return self._at_least(label.value, label.bound)
        match value:
            case Slice():
                return self.bits(value.value, value.start + low, value.start + high)
            case Concat():
                parts = overlaps(value.parts, len, low, high)
                return join(self.bits(*part) for part in parts)
            case Part():
                return join(self._selected(value, place) for place in range(low, high))
            case Operator(operator="u" | "s"):
                return self.bits(value.operands[0], low, high)
            case Operator(operator="~"):
                return invert(self.bits(value.operands[0], low, high))
            case Operator(operator=operator) if operator in _GATES:
                operands = (self.bits(operand, low, high) for operand in value.operands)
                return gate(_GATES[operator], *operands)
            case Operator(operator=operator) if operator in _REDUCTIONS:
                return reduction(_REDUCTIONS[operator], self.whole(value.operands[0]))
            case Operator(operator=operator) if operator in COMPARISONS:
                return self._comparison(operator, *value.operands)
            case Operator(operator="<<", operands=(shifted, Const() as places)):
                return self.bits(shifted.shift_left(places.value), low, high)
        raise NotImplementedError(f"{value!r:.60} cannot be printed")

    def _arithmetic(self, value: Operator, low: int, high: int) -> Expression:
        """Return bits of a sum, a difference, a negation or a product.

        The low bits of a result need only the low bits of the operands. A range that starts higher
        is sliced from a wire. A negation has one operand, and is taken from 0.
        """
        if low:  # The bits below carry into these.
            noun = "product" if value.operator == "*" else "sum"
            return self.bits(self.as_wire(value, noun), low, high)
        *left, right = (self.bits(operand, 0, high) for operand in value.operands)
        return arithmetic(value.operator, left[0] if left else Number(0, high), right)

    def _comparison(self, operator: str, left: Value, right: Value) -> Expression:
        """Return a comparison at a width that holds both operands.

        It is signed only if an operand is, and the order matters. VHDL has no signed single bit, so
        then the width is at least 2.
        """
        shape = (left | right).shape()  # It holds both.
        if not shape.signed or operator in ("==", "!="):
            return compare(operator, *(self.bits(it, 0, shape.width) for it in (left, right)))
        width = max(shape.width, 2)
        signed = (Operation("signed", (self.bits(it, 0, width),), width) for it in (left, right))
        return compare(operator, *signed)

    def _at_least(self, value: Value, bound: Const) -> Expression:
        """Return the plainest `value >= bound` that Yosys makes of LUTs, with no carry chain.

        `zeros` counts the bound's trailing zeros. A bound of all ones is an equality, and a power
        of two is an OR of the bits from there up. If the bits that matter fit one LUT, a plain `>=`
        will do. Any other bound, or one that is a parameter, takes the operator `at_least`.

        The bound is above 0 and fits the value's width, or its gates would have been a constant.
        """
        width, zeros = len(value), (bound.value & -bound.value).bit_length() - 1
        whole_bound = self.bits(bound, 0, width)
        if not is_adjustable(bound):
            if bound.value == (1 << width) - 1:
                return self._comparison("==", value, bound)
            if bound.value == 1 << zeros:
                return reduction("any", self.bits(value, zeros, width))
            if width <= LUT_INPUTS:
                return self._comparison(">=", value, bound)
            if width - zeros <= LUT_INPUTS:
                tops = (self.bits(each, zeros, width) for each in (value, bound))
                return compare(">=", *tops)
        return Operation("at_least", (self.whole(value), whole_bound), 1)

    def _selected(self, part: Part, place: int) -> Expression:
        """Return one bit of `part`, from a table that has an entry for every offset.

        The table is a named constant, with a bit for each entry. A constant offset is folded, and
        an offset of one bit becomes a choice.

        `part` is Amaranth's selection from `part.value` at the signal `part.offset`, and `place` is
        the wanted bit of that selection. Only bit 0, with offsets that count single bits, can be
        printed.
        """
        offset = self.whole(part.offset)
        if (
            part.stride != 1
            or place
            or not (isinstance(part.value, Const) and label_of(part.value))
        ):
            raise NotImplementedError(
                "only single bits of named constants can be selected by a signal"
            )
        table, entries = part.value.value, 1 << offset.width
        if isinstance(offset, Number):
            return number(table >> offset.value, 1)
        if entries == 2:
            return choose([(offset, number(table >> 1, 1))], number(table, 1))
        return Operation("index", (self.net_bits(part.value, 0, entries), offset), 1)
