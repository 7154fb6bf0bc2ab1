"""Blackwell's guess among three or more symbols, with the multiplier outside the loop.

The positive regrets lie end to end, and the draw u points to u·T / 2^w, where T is their total.
Earlier samples in the same context may still move T while that product is made, but only by a
little: up by one on a miss, and on a hit down by one for each other positive regret. So the
multiplier starts from a stale total, and takes in those moves as they become known.

An *access* is one clock's lookup in the table, and its *age* is the clocks since it began. The
oldest one guesses and learns, and `table.shares[age]` says that another has the same entry.
`registered` delays a value by a clock, and `masked` is a value or zero.

The oldest access finds its regrets in `table.entry`, and leaves them in `table.updated`.
`table.early[age]` has a younger one's, without the updates of the previous clock and this one.
"""

from typing import NamedTuple

from amaranth import Cat, Module, Mux, Value

from fewbits.rtl.guessing import learned_regrets, positive_part
from fewbits.rtl.labels import named, new_signal
from fewbits.rtl.logic import at_least
from fewbits.rtl.pipeline import registered
from fewbits.rtl.product import masked
from fewbits.rtl.ram_pipeline import LEAST_LATENCY, RamPipeline

SUMMED, MULTIPLIED, CORRECTED, MANY_SYMBOLS_CLOCKS = range(LEAST_LATENCY, LEAST_LATENCY + 4)
"""The ages of an access's stages. At the last, which is the table's latency, it guesses."""


class SymbolMove(NamedTuple):
    """What this clock does to a total. The `hit` comes late, so stages work out both ways."""

    hit: Value
    fall: Value
    rise: Value


def guess_among_many(
    m: Module, table: RamPipeline, draws: list[Value], samples: list[Value]
) -> Value:
    """Return the guess from `table.entry`, a clock later, and make the entry learn from it.

    `draws` and `samples` have those of each access, by age.

    The guess is at least n if the point lies below the sum of the positive regrets from symbol n
    up. So `guessed` is a thermometer code. The sample is put in the same code, to find a hit
    without decoding the guess.
    """
    sample, hit = samples[-1], new_signal("right", "the guess was the sample")
    regrets = [named(f"regret{symbol}", each) for symbol, each in enumerate(table.entry)]
    not_point = _complemented_point(m, table, draws, _move(regrets, sample, hit))
    parts = [named(f"positive{n}", positive_part(each)) for n, each in enumerate(regrets) if n]
    # The point lies below a sum of regrets if that and its complement overflow.
    *sums, _ = _sums_from_each([*parts, not_point])
    guessed = Cat(named(f"reach{n}", each)[len(not_point)] for n, each in enumerate(sums, 1))
    guessed = named("guessed", guessed, "from symbol 1: the guess is at least that")
    came = Cat(at_least(sample, symbol) for symbol in range(1, len(regrets)))
    came = named("came", came, "and the sample is")
    m.d.comb += [hit.eq(guessed == came), table.updated.eq(learned_regrets(regrets, sample, hit))]
    return registered(m, _count(guessed), "guess")


def _move(regrets: list[Value], sample: Value, hit: Value) -> SymbolMove:
    """Return how far this sample would move the total of the positive regrets.

    A miss raises the sample's own regret, which counts unless that is negative or at its top. A hit
    lowers every other, which counts for each that is positive. A regret's last bit is its sign.
    """
    rises, falls = [], []
    for symbol, regret in enumerate(regrets):
        came, counts = sample == symbol, ~regret[-1]
        rises.append(came & counts & ~regret[:-1].all())
        falls.append(named(f"regret{symbol}_falls", ~came & counts & regret[:-1].any()))
    fall = Value.cast(sum(falls))[: len(sample)]
    return SymbolMove(
        hit,
        named("fall", fall, "how far a hit lowers the total"),
        named("rise", Cat(rises).any(), "and a miss raises it"),
    )


def _total(m: Module, table: RamPipeline, move: SymbolMove) -> Value:
    """Return the total for the access of age `MULTIPLIED`, with all earlier moves.

    The copy of the regrets at age `SUMMED` lacks the last clock's move and this clock's. Each is
    added to their sum if it was on the same entry.
    """
    hit, fall, rise = move
    moved = _felt(m, Mux(hit, -fall, rise), table.shares[SUMMED - 1], "moved", "stale_total")
    stale = [named(f"stale{n}", positive_part(each)) for n, each in enumerate(table.early[SUMMED])]
    bits = len(stale[0]) + len(fall)
    total = named("stale_total", (Value.cast(sum(stale)) + moved)[:bits])
    shared = table.shares[SUMMED]
    total = Mux(hit, total - masked(fall, shared), total + (rise & shared))[:bits]
    return registered(m, total, "total", "of the positive regrets")


def _complemented_point(
    m: Module, table: RamPipeline, draws: list[Value], move: SymbolMove
) -> Value:
    """Return the complement of where the draw points, for the oldest access.

    The draw's two halves multiply the total in one clock, and are added in the next. The complement
    of a number x is −x − 1, so a fall of the total adds draw · fall, and a rise takes off one draw.
    The move during the multiplication enters that sum as `change`. The move after it only carries
    into the whole part, or borrows from it, and is added last as `nudge`.
    """
    hit, fall, rise = move
    total, draw = _total(m, table, move), draws[MULTIPLIED]
    half = len(draw) // 2
    low = registered(m, draw[:half] * total, "low_product")
    high = registered(m, draw[half:] * total, "high_product")
    change = Mux(hit, draw * fall, Mux(rise, -draw, 0))
    change = _felt(m, change, table.shares[MULTIPLIED], "change", "not_product")

    draw = draws[CORRECTED]
    product = named("not_product", change - low - high.shift_left(half) - 1)
    fraction, whole = product[: len(draw)], product[len(draw) :][: len(total)]
    whole = registered(m, whole, "not_point_before", "without the last move")
    carried = named("fraction_if_hit", fraction + draw * fall)[len(draw) :][: len(fall)]
    borrowed = named("fraction_if_missed", fraction - draw)[-1] & rise
    nudge = Mux(hit, carried, borrowed.as_signed())
    nudge = _felt(m, nudge, table.shares[CORRECTED], "nudge", "not_point")
    return named("not_point", (whole + nudge)[: len(total)])


def _felt(m: Module, change: Value, shared: Value, name: str, target: str) -> Value:
    """Return the signed `change` a clock later, or zero unless the entry was `shared`."""
    change = masked(change.as_unsigned(), shared).as_signed()
    return registered(m, change, name, f"what the last move adds to {target}")


def _sums_from_each(values: list[Value]) -> list[Value]:
    """Return the sum from each of `values` to the last, through the fewest adders in a row.

    Each half is solved alone, and the second half's total is added to every sum of the first.
    """
    if len(values) == 1:
        return values
    half = len(values) // 2
    first, second = _sums_from_each(values[:half]), _sums_from_each(values[half:])
    return [*(each + second[0] for each in first), *second]


def _count(ones: Value) -> Value:
    """Return the number of ones, which must all lie below the zeros.

    It marks the highest one, and encodes its position: each bit of the result is the OR of the
    positions, from 1, that have that bit.
    """
    last = named("last_one", ones & ~Cat(ones[1:], 0))
    return Cat(
        Cat(each for count, each in enumerate(last, 1) if count >> bit & 1).any()
        for bit in range(len(ones).bit_length())
    )
