"""Small expressions that map to fewer LUTs than their plain forms."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Value

from fewbits.rtl.labels import Threshold, constant, is_adjustable, labelled, named

LUT_INPUTS = 4
_LONGEST_CHAIN = 8
"""More choices than this make a tree, since Amaranth follows a chain by recursion."""


def at_least(value: Value, bound: Value | int) -> Value:
    """Return `value >= bound` for an unsigned value, as gates.

    Synthesis gives `>=` a carry chain, which is larger and slower against a constant.

    So this compares bit by bit, from the bound's lowest 1 upwards, since the bits below that cannot
    matter. `result` says that the value's bits so far are at least the bound's. Where the bound has
    a 1, the value needs a 1 as well (AND). Where it has a 0, a 1 in the value settles it (OR). The
    label lets an export print the gates as a comparison.
    """
    if not isinstance(bound, int | Const):
        return value >= bound
    number = Const.cast(bound).value
    # Every value reaches a bound of 0 or less, and none reaches one that is wider than it.
    if number <= 0 or number >> len(value):
        return Const(number <= 0, 1)
    lowest = (number & -number).bit_length() - 1
    result = value[lowest]
    for position in range(lowest + 1, len(value)):
        result = value[position] & result if number >> position & 1 else value[position] | result
    return labelled(result, Threshold(value, Const.cast(bound)))


def reached(counter: Value, last: Value) -> Value:
    """Return `counter == last` by testing only the ones of `last`, which the counter never passes.

    From an unused code, counting up still comes to one that is taken for `last`.
    """
    ones = last[: len(counter)]
    # Against a fixed `last` of all ones the mask does nothing, so it is left out.
    if isinstance(last, Const) and last.value + 1 == 1 << len(counter) and not is_adjustable(last):
        return counter == last
    return (counter & ones) == ones


def piecewise(value: Value, pieces: Sequence[tuple[int | Const, Value | int]]) -> Value:
    """Return the result of the last piece (bound, result) whose bound `value` reaches.

    The bounds must rise.

    The first piece's bound is not tested, and nor is that of a piece with the same number as the
    one before.
    """
    (_, first), *higher = pieces
    steps = [
        (at_least(value, bound), result)
        for (_, previous), (bound, result) in zip(pieces, higher, strict=False)
        if not (isinstance(result, int) and isinstance(previous, int) and result == previous)
    ]
    return staircase(first, steps)


def staircase(first: Value | int, steps: Sequence[tuple[Value, Value | int]]) -> Value:
    """Return the result of the last step (condition, result) that holds.

    Each condition must imply those before it.

    The result is `first` if none holds. A few steps make a chain of multiplexers, and more are
    split at the middle one, as in a binary search.
    """
    if len(steps) > _LONGEST_CHAIN:
        half = len(steps) // 2
        condition, middle = steps[half]
        return Mux(condition, staircase(middle, steps[half + 1 :]), staircase(first, steps[:half]))
    for condition, result in steps:
        first = Mux(condition, result, first)
    return Value.cast(first)


def lookup(name: str, index: Value, entries: Sequence[int], meaning: str = "") -> Value:
    """Return `entries[index]`, or 0 past their end, as one truth table for each bit.

    A case statement would be inferred as a ROM, and could end up in block RAM.

    Each table is a constant whose bit n is for entry n, and `index` selects from it.
    """
    bits = max(entries).bit_length()
    selected = []
    for bit in range(bits):
        column = sum((entry >> bit & 1) << row for row, entry in enumerate(entries))
        label, comment = (
            (f"{name}_BIT_{bit}", f"bit {bit} of {meaning}") if bits > 1 else (name, meaning)
        )
        selected.append(constant(label, column, comment, pattern=True).bit_select(index, 1))
    return Cat(selected)


def step_flips(level: Value, rising: Value, prefix: str = "") -> tuple[Value, Value]:
    """Return the bits that a step of one flips, and whether it would wrap.

    A bit flips if all those below it are ones, going up, or zeros, going down. The step wraps if
    that is so of every bit.
    """
    run = named(f"{prefix}run", Mux(rising, level, ~level), "ones going up, zeros going down")
    flips = Cat(run[:n].all() for n in range(len(level)))
    return named(f"{prefix}flips", flips, "a step flips these"), run.all()


def nudge(level: Value, *, rising: Value, top: int) -> tuple[Value, Value]:
    """Return whether `level` can step by one within 0 to `top`, and the level after that step.

    Where it cannot, a register must hold instead of taking that level.

    Holding by the clock enable needs no multiplexer. But where each next bit is one LUT whatever
    it does, the enable's logic would be the only cost.

    So a level narrower than a LUT is always enabled, and masks its own flips. The step is `blocked`
    if it would wrap, or rise from `top`.
    """
    bits = len(level)
    if bits <= LUT_INPUTS:  # As small as a carry chain, and faster.
        flips, blocked = step_flips(level, rising)
        target = level ^ flips
    else:
        total = named("target", (level + Mux(rising, 1, -1))[: bits + 1], "the level after a step")
        target = total[:bits]
        blocked = total[bits]
    if top + 1 < 1 << bits:
        blocked |= rising & reached(level, constant("TOP", top, "the highest level"))
    blocked = named("blocked", blocked, "the step would pass an end")
    if bits < LUT_INPUTS:
        return Const(1), level ^ Mux(blocked, 0, flips)
    return ~blocked, target
