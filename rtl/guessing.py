"""The predictor's rules as combinational logic over the counters of one context."""

from abc import ABC, abstractmethod
from itertools import accumulate

from amaranth import Cat, Const, Mux, Value, signed
from amaranth.hdl import ShapeLike
from amaranth.lib import data

from fewbits.rtl.labels import named
from fewbits.rtl.logic import step_flips
from fewbits.spec.predictor import Predictor

_WIDEST_IN_LUTS = 5
"""Up to here a saturating step is smaller and faster without a carry chain."""


class Guessing(ABC):
    """A rule's logic over one context's counters, which have a `layout` and reset to `start`."""

    def __init__(self, shape: ShapeLike, start: list[int]) -> None:
        self.layout, self.start = data.ArrayLayout(shape, len(start)), start

    @abstractmethod
    def guess(self, counters: data.View, draw: Value) -> Value:
        """Return the guess for the random `draw`."""

    @abstractmethod
    def learn(self, counters: data.View, sample: Value, guess: Value) -> Value:
        """Return the counters once `sample` has answered `guess`."""


class Blackwell(Guessing):
    """Blackwell's rule, eq. 7 of Cover and Shenhar (1977), on a regret for each symbol.

    A symbol's regret is how often it came, less the hits.
    """

    def guess(self, counters: data.View, draw: Value) -> Value:
        """Lay the positive regrets end to end, symbol 0 last, and return where `draw` points.

        The point is draw · total / 2^len(draw). `ends` has where each symbol's share ends, from the
        last symbol down to 1, so the guess is the number of ends beyond the point.
        """
        symbols = range(len(counters))[::-1]
        sums = accumulate(positive_part(counters[symbol]) for symbol in symbols)
        *ends, total = (
            named(f"regrets_from{n}", each) for n, each in zip(symbols, sums, strict=True)
        )
        point = named("point", named("scaled_draw", draw * total)[len(draw) :])
        return Value.cast(sum(point < end for end in ends))

    def learn(self, counters: data.View, sample: Value, guess: Value) -> Value:
        """Return the regrets once `sample` has answered `guess`."""
        regrets = [named(f"regret{symbol}", each) for symbol, each in enumerate(counters)]
        hit = named("right", sample == guess, "the guess was the sample")
        return learned_regrets(regrets, sample, hit)


class Hannan(Guessing):
    """Follows the lead of ones over zeros, after noise that grows as the root of the visits."""

    def guess(self, counters: data.View, draw: Value) -> Value:
        """Return whether the lead is above the noise that `draw` gives.

        Inverting the draw's top bit centres it on zero. The noise is its sign, and `bits` more bits
        once there have been 4^(bits − 1) visits.
        """
        lead, visits = counters
        # The noise is the top of the centred draw: one more bit for every two of the visits.
        centred = named("centred_draw", Cat(draw[:-1], ~draw[-1]).as_signed())
        noise = centred.shift_right(len(draw) - 1)
        for bits in range(1, len(draw)):
            wider = centred.shift_right(len(draw) - 1 - bits)
            noise = Mux(visits[2 * bits - 2 :].any(), wider, noise)
        return named("noise", noise) < lead.as_signed()

    def learn(self, counters: data.View, sample: Value, guess: Value) -> Value:
        """Return the lead moved towards `sample`, and one more visit."""
        lead, visits = counters
        return Cat(step("lead", lead.as_signed(), sample), step("visits", visits, Const(1)))


class Proportional(Guessing):
    """A saturating counter of K states that guesses 1 with probability (level + ½) / K."""

    def guess(self, counters: data.View, draw: Value) -> Value:
        """Return whether `draw` falls below the level."""
        # This is 2·level + 1, against a draw of one bit more than the level.
        return draw < Cat(1, counters[0])

    def learn(self, counters: data.View, sample: Value, guess: Value) -> Value:
        """Return the counter moved towards `sample`."""
        return step("counter", counters[0], sample)


class Majority(Proportional):
    """The same counter as branch predictors use it: the guess is its top bit.

    A draw moves that threshold to either side of the middle.
    """

    def guess(self, counters: data.View, draw: Value) -> Value:
        """Return whether the level has reached the threshold that `draw` gives.

        The draw is narrower than the level. If it has no bits, the threshold is the middle.
        """
        level = counters[0]
        if not len(draw):
            return level[-1]
        # The threshold is the middle level plus the draw, less half the draw's range. That is the
        # draw with its top bit moved to the level's top, and its inverse in between.
        lowered = (~draw[-1]).replicate(len(level) - len(draw))
        return level >= named("threshold", Cat(draw[:-1], lowered, draw[-1]))


def guessing(core: Predictor) -> Guessing:
    """Return the logic of the rule that `core` names.

    Each is given the shape of a counter, and every counter's value after reset. Blackwell's has a
    regret for each symbol, and Hannan's the lead and the visits. The other two have one level,
    which starts just above its middle or just below.
    """
    middle = 1 << core.width - 1
    return {
        "blackwell": Blackwell(signed(core.width), [0] * core.alphabet),
        "hannan": Hannan(core.width, [0, 0]),
        "counter": Proportional(core.width, [middle]),
        "majority": Majority(core.width, [middle - 1]),
    }[core.rule]


def learned_regrets(regrets: list[Value], sample: Value, hit: Value) -> Value:
    """Return the next regrets: a miss raises the sample's, and a hit lowers the others.

    So a regret stays where `came == hit`: the sample's on a hit, and the others' on a miss.
    """
    learned = []
    for symbol, regret in enumerate(regrets):
        name, came = f"regret{symbol}", sample == symbol
        learned.append(named(f"next_{name}", Mux(came == hit, regret, step(name, regret, came))))
    return Cat(learned)


def positive_part(regret: Value) -> Value:
    """Return the signed `regret` if it is positive, and else 0."""
    return Mux(regret[-1], 0, regret[:-1])


def step(name: str, counter: Value, rising: Value) -> Value:
    """Return `counter` plus or minus one, unless that would wrap.

    A narrow unsigned counter flips the bits that the step changes. Any other uses an adder, in
    which `Cat(1, ~rising)` as a signed number is +1 or −1.
    """
    if len(counter) <= _WIDEST_IN_LUTS and not counter.shape().signed:
        flips, at_end = step_flips(counter, rising, f"{name}_")
        return named(f"{name}_stepped", counter ^ Mux(at_end, 0, flips))
    bottom = -(1 << len(counter) - 1) if counter.shape().signed else 0
    top = bottom + (1 << len(counter)) - 1
    at_end = named(f"{name}_at_end", Mux(rising, counter == top, counter == bottom))
    moved = Mux(at_end, counter, counter + Cat(1, ~rising).as_signed())[: len(counter)]
    moved = named(f"{name}_stepped", moved)
    return moved.as_signed() if counter.shape().signed else moved
