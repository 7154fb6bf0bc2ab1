"""A pipelined multiplier from LUTs and carry chains, since the smallest FPGAs have no other."""

from typing import NamedTuple

from amaranth import Cat, Module, Value

from fewbits.rtl.pipeline import registered


class Term(NamedTuple):
    """`value` · 2^`shift`."""

    value: Value
    shift: int


def product_clocks(word_bits: int) -> int:
    return 1 + ((word_bits + 1) // 2).bit_length()


def product_less(m: Module, word: Value, factor: Value, subtrahend: Value) -> Value:
    """word · factor − 2^len(word) · subtrahend, after `product_clocks`. All three are unsigned."""
    rows = [_two_rows(word, factor, shift) for shift in range(0, len(word), 2)]
    terms = [*rows, Term(-subtrahend, len(word))]
    for level in range(product_clocks(len(word))):
        if level:
            terms = [_add(*terms[index : index + 2]) for index in range(0, len(terms), 2)]
        terms = [
            Term(registered(m, value, f"term_{level}_{shift}"), shift) for value, shift in terms
        ]
    return terms[0].value


def masked(value: Value, keep: Value) -> Value:
    """`Mux(keep, value, 0)`, which would become a register's reset and cut its carry chain."""
    return value & keep.replicate(len(value))


def _two_rows(word: Value, factor: Value, shift: int) -> Term:
    row = Term(masked(factor, word[shift]), shift)
    if shift + 1 == len(word):
        return row
    # Choosing after the adder fits in the adder's own LUTs.
    both, chosen = _add(row, Term(factor, shift + 1)).value, word[shift + 1]
    return Term(masked(both, chosen) | masked(row.value, ~chosen), shift)


def _add(low: Term, high: Term | None = None) -> Term:
    """The bits of `low` that lie below `high` go round the adder."""
    if high is None:
        return low
    gap = high.shift - low.shift
    upper = low.value[gap:] + high.value
    total = Cat(low.value[:gap], upper)
    return Term(total.as_signed() if upper.shape().signed else total, low.shift)
