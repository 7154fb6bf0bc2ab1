"""A pipelined multiplier from LUTs and carry chains, since the smallest FPGAs have no other.

The draw is recoded into digits from −1 to 2, in base 4. Each bit of a digit's row then depends on
just two bits of the digit and two of the factor, which is one LUT.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value

from fewbits.rtl.labels import named
from fewbits.rtl.pipeline import registered


class Term(NamedTuple):
    """A partial product, `value` · 2^`shift`."""

    value: Value
    shift: int


def product_clocks(draw_bits: int) -> int:
    """Return the multiplier's latency: a clock to recode, and one for each level of adders."""
    return 1 + ((draw_bits + 1) // 2).bit_length()


def weighed(m: Module, draw: Value, zeros: Value, ones: Value) -> Value:
    """Return draw · (zeros + ones) − 2^len(draw) · ones, after `product_clocks`.

    The three operands are unsigned.

    The draw is padded below to whole digits. `_rows` gives the partial products, and each later
    clock adds them in pairs, until one is left. The padding is then dropped.
    """
    padding = len(draw) % 2
    terms = _rows(m, Cat(Const(0, padding), draw), zeros, ones)
    width = padding + len(draw) + len(ones) + 1
    for step in range(1, product_clocks(len(draw))):
        sums = [_add(*terms[index : index + 2]) for index in range(0, len(terms), 2)]
        terms = [
            _held(m, each, width, f"product_step{step}_part{n}") for n, each in enumerate(sums)
        ]
    return terms[0].value[padding:].as_signed()


def masked(value: Value, keep: Value) -> Value:
    """Return `Mux(keep, value, 0)` as gates. A Mux would become a reset, and cut a carry chain."""
    return value & keep.replicate(len(value))


def _rows(m: Module, draw: Value, zeros: Value, ones: Value) -> list[Term]:
    """Return, a clock later, a row for each digit, and then one for all the rest.

    Adding 1 to every base-4 digit of the draw recodes it: the pairs of bits 00, 01, 10 and 11 then
    stand for −1, 0, 1 and 2. A row is its digit times zeros + ones. The last term has what the
    carry out stands for, and the subtraction of `ones`.
    """
    # This is 0101…01 in binary.
    one_in_each_digit = (1 << len(draw)) // 3
    recoded = registered(m, draw + one_in_each_digit, "recoded", "each digit plus one, and a carry")
    total = registered(m, zeros + ones, "total", "of the positive regrets")
    # With a bit to spare, no sum needs more room on top than its highest row has.
    once, twice = Cat(total, Const(0, 3)), Cat(0, total, Const(0, 2))
    rows = []
    for shift in range(0, len(draw), 2):
        odd, positive = recoded[shift : shift + 2]
        row = Mux(positive, Mux(odd, twice, once), Mux(odd, 0, ~once))
        rows.append(Term(named(f"product_row_bit{shift}", row.as_signed()), shift))
    # The carry stands for one more total, and that less `ones` is `zeros`.
    top = Mux(recoded[-1], registered(m, zeros, "zeros"), registered(m, -ones, "minus_ones"))
    # A negative row is a complement, which lacks a one. Those ones fit below the top.
    lacking = named("negative_digits", ~(recoded[:-1] | recoded[1:]) & one_in_each_digit)
    return [*rows, Term(named("product_rest", Cat(lacking, top).as_signed()), 0)]


def _add(first: Term, second: Term | None = None) -> Term:
    """Add two terms, whose sum reaches no higher than `second` does.

    A term that is left without a partner passes as it is.
    """
    if second is None:
        return first
    shift = min(first.shift, second.shift)
    left, right = (each.value.shift_left(each.shift - shift) for each in (first, second))
    return Term((left + right)[: len(right)], shift)


def _held(m: Module, term: Term, width: int, name: str) -> Term:
    """Return `term` a clock later, without any bits from `width` up."""
    return Term(registered(m, term.value[: width - term.shift].as_signed(), name), term.shift)
