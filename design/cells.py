"""Estimates a machine's logic cells, to pick the few that are worth synthesizing.

A cell is a LUT of four inputs, a carry and a flip-flop. The estimates are rules of thumb, whose
factors are tuned on the default target.

A core's `register_bits` are its own state, and its `state_bits` add any LFSR and synchronizer.
"""

from functools import singledispatch

from fewbits.spec.core import Decider, bits_for
from fewbits.spec.line import Line
from fewbits.spec.streak import Streak
from fewbits.spec.table import Table
from fewbits.spec.timed import Timed

FIXED_CELLS = 3
"""Every design has nextpnr's two constants, and the register's enable."""


@singledispatch
def rough_cells(core: Decider) -> float:
    """Estimate the logic cells of `core`.

    By default a bit that counts takes one cell, and about as much again to compare and clamp it.
    """
    return FIXED_CELLS + 2 * core.state_bits


@rough_cells.register
def _line(core: Line) -> float:
    """Estimate a counter's cells, as a cell for each state bit plus the logic around them.

    Steps that are not whole add cells by their binary places, and each threshold that is not at the
    half adds one. A jump adds a cell for each bit. Without `hold`, so does the clamp, and each
    different step adds two more.

    A counter with `hold` skips a step that would pass either end, so it needs no clamp. Its
    `hysteresis` is the jump, and `votes[-1]` is the way in which a one moves it.
    """
    steps = {step for section in core.sections for step in (section.up, section.down)}
    fractions = sum(max(bits_for(step.denominator) - 2, 1) for step in steps if step % 1)
    thresholds = sum(2 * each.first != core.levels for each in core.sections[1:])
    jump = core.register_bits if core.hysteresis else 0
    cells = FIXED_CELLS + core.state_bits + thresholds + jump + fractions
    if not core.hold:
        return cells + core.register_bits + 2 * len(steps)
    _, _, up, down, _ = core.sections[0]
    # These are the signed whole steps that the adder adds for a one and for a zero.
    on_one, on_zero = (int(up), -int(down))[:: 1 if core.votes[-1] > 0 else -1]
    # The adder takes each bit of a step from a constant, the sample or its inverse, and a lowest
    # bit that always carries must be fed into the chain. A step down's fraction comes with that.
    needs_inverse = on_zero & ~on_one != 0
    needs_carry_in = on_zero & on_one & 1 if down.denominator == 1 else 0
    return cells + needs_inverse + needs_carry_in


@rough_cells.register
def _table(core: Table) -> float:
    """Estimate a table's cells: one for each bit, and a third of one for each move."""
    return FIXED_CELLS + core.register_bits + core.states * core.alphabet / 3


@rough_cells.register
def _streak(core: Streak) -> float:
    """Estimate a streak's cells, as for a timed machine that takes one cell for each bit.

    A count is compared only in the ones of its last value, at three of those to a cell. Two
    different lengths take one more cell.
    """
    compared_bits = sum((length - 1).bit_count() for length in {core.rise, core.fall})
    return _timed(core, cells_per_bit=1) + compared_bits / 3 + (core.rise != core.fall)


@rough_cells.register
def _timed(core: Timed, cells_per_bit: int = 5) -> float:
    """Estimate the cells of a machine with a timer, as the sum of its parts.

    The timer takes a cell for each bit, and its comparator one for every three ones in its last
    value. The adders that count a word grow with the word and with the width of the count. Each
    other bit of the register takes `cells_per_bit`.

    The timer counts `timer_counts` values, and a word counts for `most_counted` at most. A word
    that arrives as a count, and not as `flags`, needs no adders.
    """
    timer = bits_for(core.timer_counts)
    comparator = (core.timer_counts - 1).bit_count() / 3
    adders = core.word / 3 * core.most_counted.bit_length() ** 1.5 if core.input == "flags" else 0
    machine = cells_per_bit * (core.register_bits - timer)
    return FIXED_CELLS + core.synchronizer_bits + timer + comparator + adders + machine
