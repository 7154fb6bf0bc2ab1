"""Blackwell's guess between two symbols, begun before the regrets are known.

With P0 and P1 the positive parts of the regrets and u the w-bit draw, the guess is 1 when

    test = u·(P0 + P1) − 2^w·P1

is negative. The product takes several clocks, in which earlier samples in the same context may
still move the regrets. But each moves only one of them, and by one, which changes the test by
the slope u − 2^w·symbol, up or down. So the multiplier starts from stale regrets, and a
correction beside it adds up the moves as they become known. The very last move comes too late
for an adder: the guess is worked out for up, down and neither, and the move only chooses.
Saturation is foreseen a clock early. On the iCE40 HX8K the longest paths are then the regrets'
update, that early test, and the sum of the stale regrets. On ECP5 it is the block RAM's output.

An *access* is one clock's lookup in the table, and its *age* is the clocks since it began. The
oldest one guesses and learns. `registered` delays a value by a clock, and `masked` is a value or
zero. A *change* to the test keeps a carry in bit 0, which is to be added to the signed number above
it.

The oldest access, of age `table.latency`, finds its regrets in `table.entry`. `table.early[age]`
has a younger one's, without the updates of the previous clock and later. `table.shares[age]` says
that its entry is the one which this clock updates.
"""

from typing import NamedTuple

from amaranth import Cat, Const, Module, Mux, Value, signed

from fewbits.rtl.guessing import positive_part
from fewbits.rtl.labels import named, new_signal
from fewbits.rtl.pipeline import registered
from fewbits.rtl.product import masked, product_clocks, weighed
from fewbits.rtl.ram_pipeline import LEAST_LATENCY, RamPipeline
from fewbits.rtl.regrets import learn_ahead

SNAPSHOT = LEAST_LATENCY
"""The age at which an access has its first copy of the regrets."""


class Move(NamedTuple):
    """If `real`, `sample` raised its own symbol's positive regret, or took the other's `down`."""

    real: Value
    down: Value
    sample: Value


class Test(NamedTuple):
    """If it is `near` zero, `low` is all of it. If not, it stays `negative` or not."""

    low: Value
    near: Value
    negative: Value


def lookahead_clocks(draw_bits: int) -> int:
    """Return the latency that `guess_ahead` needs of its table.

    After the snapshot and the product, one clock adds the correction, and one works out the three
    guesses.
    """
    return SNAPSHOT + product_clocks(draw_bits) + 2


def guess_ahead(m: Module, table: RamPipeline, draws: list[Value], samples: list[Value]) -> Value:
    """Return the guess from `table.entry`, a clock later, and make the entry learn from it.

    `draws` and `samples` have those of each access, by age.

    `learn_ahead` updates the regrets, and says whether a positive part moves. The next access's
    guess is prepared for each outcome of that `present` move, and registered. A clock later, the
    move that did happen to its entry chooses one.
    """
    last, sample = table.latency, samples[-1]
    guess = new_signal("choice", "the guess for the oldest access")
    moves_now = named("moves_now", learn_ahead(m, table, samples, guess))
    present = Move(moves_now, named("right", sample == guess), sample)
    moves = _moves(m, table, present)
    test = _corrected_test(m, table, draws, present, moves)
    if_up, if_down, if_still = _next_guesses(test, draws[last - 1], moves[last - 1], sample)
    # A miss can only move up and a hit only down. Knowing which leaves one LUT for the choice.
    if_moved = Cat(if_up & ~present.down, if_down & present.down)
    if_moved = registered(m, if_moved, "if_moved", "the next guess, if this one moves a regret")
    if_still = registered(m, if_still, "if_still", "and if it does not")
    m.d.comb += guess.eq(Mux(moves[last].real, if_moved.any(), if_still))
    return registered(m, guess, "guess")


def _moves(m: Module, table: RamPipeline, present: Move) -> dict[int, Move]:
    """Return for each age what the previous clock did to the regrets of that access.

    There is one move on each clock. It is real for an access only if that `shares` the entry which
    was updated.
    """
    real = masked(table.shares[SNAPSHOT - 1 :], present.real)
    real = registered(m, real, "moved", f"from age {SNAPSHOT}: its regrets just moved")
    down = registered(m, present.down, "moved_down")
    sample = registered(m, present.sample, "moved_by", "the sample that moved them")
    return {age: Move(felt, down, sample) for age, felt in enumerate(real, SNAPSHOT)}


def _corrected_test(
    m: Module, table: RamPipeline, draws: list[Value], present: Move, moves: dict[int, Move]
) -> Test:
    """Return the test of the access that guesses next, without the last and the present move.

    At the age `merging`, three terms are added: the `stale` test from the snapshot's regrets, the
    correction for the moves since, and the change by the latest of those. Only their low `reach` +
    1 bits are added. If the stale test does not fit `reach` bits, its own sign stands.

    `weighed` is the multiplier, whose result for an access arrives at the age `merging`.
    """
    merging, draw_bits = table.latency - 2, len(draws[0])
    zeros, ones = (named(f"stale{n}", positive_part(table.early[SNAPSHOT][n])) for n in (0, 1))
    stale = weighed(m, draws[SNAPSHOT], zeros, ones)
    # Unless a test is near zero, no moves can change its sign. So the adders are short.
    reach = _reach(draw_bits, moves=table.latency + 1 - SNAPSHOT)
    # A sum of three leaves no time to turn a move into its change, so that is done as it happens.
    felt = present._replace(real=present.real & table.shares[merging - 1])
    change = _one_move("now", draws[merging - 1], felt, reach + 1)
    change = registered(m, change, f"change_age{merging}", "what the last move adds")
    test = _sum_of_three(stale, _correction(m, draws, moves, merging), change)
    test = registered(m, test, "test", "negative for a guess of 1, if the stale one was near zero")
    was_near = registered(m, _fits(stale, reach), "was_near_zero")
    was_negative = registered(m, stale[-1], "was_negative")
    bits = draw_bits + 2  # Each of the two moves to come is at most 2^w.
    return Test(
        low=test[:bits],
        near=named("near_zero", was_near & _fits(test, bits)),
        negative=named("negative", Mux(was_near, test[-1], was_negative)),
    )


def _correction(m: Module, draws: list[Value], moves: dict[int, Move], until: int) -> Value:
    """Return what the moves since the snapshot, but the last, add to the test at age `until`.

    It is a running sum that travels with the access, and takes in one move at each age. Setting its
    bit 0 makes the adder pass on the carry in that bit of the change.
    """
    correction: Value = Const(0)
    for count, age in enumerate(range(SNAPSHOT, until), 1):
        change = _one_move(f"age{age}", draws[age], moves[age], _reach(len(draws[age]), count))
        correction = registered(
            m,
            ((correction | 1) + change)[: len(change)].as_signed(),
            f"correction_age{age + 1}",
            "above bit 0, what the moves since the snapshot add to the test",
        )
    return correction.shift_right(1)


def _next_guesses(test: Test, draw: Value, last: Move, sample: Value) -> list[Value]:
    """Return the guess after the `last` move, if `sample` moves a regret up, down or not.

    Each is the sign of `test` plus the change by both moves.
    """
    # A fall is the negative of a rise, in a mirror that also swaps the samples.
    mirrored = Move(last.real, ~last.down, ~last.sample)
    changes = {
        "up": _and_a_rise("up", draw, last, sample),
        "down": ~_and_a_rise("mirrored", draw, mirrored, ~sample),
        "still": _one_move("if_still", draw, last, len(test.low)),
    }
    return [named(f"guess_if_{case}", _is_negative(test, each)) for case, each in changes.items()]


# A change to the test has a carry in bit 0, below its value. So its complement is its negative,
# and none of these needs an adder of its own.


def _one_move(name: str, draw: Value, move: Move, bits: int) -> Value:
    """Return what `move` adds to the test, as `bits` signed bits above a carry in bit 0.

    With w the draw's width, a rise adds draw − 2^w·sample, which is the draw under copies of
    `sample`. A fall of the other regret adds 2^w − draw − 2^w·sample, which is the same with the
    draw inverted and the carry set.
    """
    flips = Cat(move.down.replicate(len(draw) + 1), move.sample.replicate(bits - len(draw)))
    return named(f"change_{name}", masked(Cat(0, draw) ^ flips, move.real))


def _and_a_rise(name: str, draw: Value, first: Move, sample: Value) -> Value:
    """Return the change by the `first` move, and then by a rise of the regret of `sample`.

    The sum is wired for each case, with no adder. With u the draw and s the `sample`, the rise
    `alone` is u − 2^w·s. After a rise by the same sample it is 2u − 2^(w+1)·s, and after a fall by
    it 2^w − 2^(w+1)·s. After a rise by the other sample it is 2u − 2^w, and after a fall by that
    one 0.
    """
    alone = Cat(draw, sample, sample)
    # Two rises add their draws, and a fall cancels one. The samples leave a multiple of 2^w.
    alike = Cat(Mux(first.down, 1 << len(draw), Cat(0, draw)), sample)
    unlike = Mux(first.down, 0, Cat(0, draw[:-1], ~draw[-1], ~draw[-1]))
    both = named(f"{name}_both", Mux(first.sample ^ sample, unlike, alike))
    return named(f"change_{name}", Cat(0, Mux(first.real, both, alone)))


def _sum_of_three(stale: Value, correction: Value, change: Value) -> Value:
    """Add the three with one layer of LUTs and one carry chain, as wide as `change`'s value.

    This is a carry-save adder: each column gives its XOR and its majority. The carry in bit 0 of
    `change` takes the free place below the shifted majorities. The OR with a signed 0 only extends
    an operand by its sign.
    """
    bits = len(change) - 1
    first, second = ((each | Const(0, signed(bits)))[:bits] for each in (stale, correction))
    odd = named("odd_columns", first ^ second ^ change[1:])
    carries = named("column_carries", (first & second | change[1:] & (first | second))[:-1])
    return (odd + Cat(change[0], carries))[:bits].as_signed()


def _is_negative(test: Test, change: Value) -> Value:
    """Return whether their sum is negative. In offset binary, that is just the adder's carry.

    One more column passes that carry on if the test is near zero, and else decides by itself.
    """
    # Inverting the sign bits gives offset binary. The 1 below `low` passes on the change's carry.
    sign = 1 << len(test.low)
    first = Cat(Cat(1, test.low) ^ sign, test.near | ~test.negative)
    second = Cat(change ^ sign, ~test.near & ~test.negative)
    return ~(first + second)[-1]


def _reach(draw_bits: int, moves: int) -> int:
    """Return the bits, with a sign, for all that so many moves can add to the test."""
    return draw_bits + moves.bit_length() + 1


def _fits(value: Value, bits: int) -> Value:
    """Return whether so many bits hold `value`, with its sign."""
    above = value.shift_right(bits - 1)
    return above.all() | ~above.any()
