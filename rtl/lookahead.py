"""Blackwell's guess between two symbols, begun before the regrets are known.

With P0 and P1 the positive parts of the regrets and u the w-bit word, the guess is 1 when

    test = u·(P0 + P1) − 2^w·P1

is negative. The product takes several clocks, in which earlier samples in the same context may
still move the regrets. But each moves only one of them, and by one, which changes the test by
±u or ±(u − 2^w). So the multiplier starts from stale regrets, and a correction beside it adds up
the moves as they become known. The last two come too late for an adder: the guess is worked out
for every place that they can lead to, and they only choose.
"""

from itertools import product

from amaranth import Cat, Const, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data

from fewbits.rtl.guessing import positive_part
from fewbits.rtl.logic import lookup
from fewbits.rtl.pipeline import registered
from fewbits.rtl.product import product_clocks, product_less
from fewbits.rtl.ram_pipeline import RamPipeline

SNAPSHOT = 2
"""The age at which an access has its first copy of the regrets."""


class Move(data.Struct):
    """What one sample does to the positive part of one `symbol`'s regret."""

    up: 1
    down: 1
    symbol: 1


def lookahead_clocks(word_bits: int) -> int:
    return SNAPSHOT + product_clocks(word_bits) + 2


def guess_ahead(m: Module, table: RamPipeline, words: list[Value], samples: list[Value]) -> Value:
    """The guess from `table.entry`. `words` and `samples` have those of each access, by age."""
    last = table.latency
    guess = Signal()
    moves = _moves(m, table, samples[last], guess)
    stale = _stale_test(m, table.early[SNAPSHOT], words[SNAPSHOT + 1])
    correction: Value = Const(0, signed(1))
    for age in range(SNAPSHOT, last - 1):
        corrected = Signal(_reach(words[age], age), name=f"correction_{age + 1}", reset_less=True)
        m.d.sync += corrected.eq(_plus(correction, _change(words[age], moves[age])))
        correction = corrected

    # Unless the stale test is near zero, no moves can change its sign. So the adders are short.
    bits = _reach(words[last], last).width
    near = stale[bits - 1 :].all() | ~stale[bits - 1 :].any()
    test = (stale + correction)[: bits + 1].as_signed()

    def guess_after(name: str, step: int, symbol: Value) -> Value:
        change = _change(words[last - 1], moves[last - 1], step, symbol)
        return registered(m, Mux(near, _plus(test, change)[bits], stale[-1]), name)

    if_up = guess_after("if_up", +1, samples[last])
    if_down = guess_after("if_down", -1, ~samples[last])
    if_still = guess_after("if_still", 0, Const(0))
    m.d.comb += guess.eq(Mux(moves[last].up, if_up, Mux(moves[last].down, if_down, if_still)))
    return guess


def _moves(m: Module, table: RamPipeline, sample: Value, guess: Value) -> dict[int, Move]:
    """For each age, what the previous clock did to the regrets of that access."""
    # The regret of the symbol that was not guessed rises on a miss and falls on a hit.
    can_rise = [~regret[-1] & ~regret[:-1].all() for regret in table.entry]
    can_fall = [~regret[-1] & regret[:-1].any() for regret in table.entry]
    up = Mux(guess, ~sample & can_rise[0], sample & can_rise[1])
    down = Mux(guess, sample & can_fall[0], ~sample & can_fall[1])
    return {
        age + 1: Move(registered(m, Cat(up & shares, down & shares, ~guess), f"move_{age + 1}"))
        for age, shares in enumerate(table.shares)
        if age + 1 >= SNAPSHOT
    }


def _stale_test(m: Module, regrets: data.View, word: Value) -> Value:
    zeros, ones = map(positive_part, regrets)
    return product_less(m, word, registered(m, zeros + ones, "total"), registered(m, ones, "ones"))


def _reach(word: Value, age: int) -> Shape:
    """Room for all that the moves up to `age` can add to the test."""
    bound = (age + 1 - SNAPSHOT) << len(word)
    return Shape.cast(range(-bound, bound + 1))


def _change(word: Value, move: Move, step: int = 0, symbol: Value | int = 0) -> Value:
    """What `move` adds to the test, followed by a `step` of `symbol`, in the form for `_plus`."""

    def after(first: int) -> Value:
        # A negative multiple is its complement and a carry, so that none of this needs an adder.
        negative = first + step < 0
        multiple = [Const(0, len(word) + 1), Cat(word, 0), Cat(0, word)][abs(first + step)]
        low, top = (~multiple[:-1], -1) if negative else (multiple[:-1], 1)
        highs = [
            (top * carry - negative - first * moved - step * stepped) % 8
            for stepped, moved, carry in product((0, 1), repeat=3)
        ]
        high = lookup(Cat(multiple[-1], move.symbol, symbol), highs)
        return Cat(Const(negative, 1), low, high, Const(0, 3 - len(high)))

    return Mux(move.up, after(+1), Mux(move.down, after(-1), after(0))).as_signed()


def _plus(value: Value, change: Value) -> Value:
    """Bit 0 of `change` is a carry into the rest."""
    return (Cat(1, value).as_signed() + change)[1:].as_signed()
