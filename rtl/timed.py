"""Transition logic of the timer, of the front end that counts a word, and of the timed window.

A `Field` of the state is given its number of values, its comment, and its value after reset if that
is not 0. `update` gives fields their next values, and the others keep theirs.
"""

from abc import abstractmethod

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named, numbered, wire
from fewbits.rtl.logic import at_least, lookup, piecewise, reached
from fewbits.rtl.rule import Field, Inputs, Rule, Update, rule
from fewbits.spec.timed import Timed, TimedWindow


class TimedRule(Rule):
    """Turns each clock into a count and a tick, to which a subclass responds."""

    def __init__(self, core: Timed, fields: dict[str, Field]) -> None:
        """Add the timer and the front end's pipeline registers to the machine's own `fields`.

        `core.partial_counts` has, for each stage, the most that each of its registers can hold.
        `core.timer_counts` is the length of a period, in `unit`s. Its last count is a parameter of
        the module, which a test bench may set.
        """
        self.timed = core
        self.counted = "zeros" if core.mirrored else "ones"
        unit = "ticks" if core.timer == "port" else "valid clocks"
        meaning = f"the {unit} in a period, less one"
        self.last = constant("LAST", core.timer_counts - 1, meaning, adjustable=True)
        # On iCE40 each bit that starts from 1 costs an inverter, so the timer counts up from 0.
        self.fields = fields | {"timer": Field(core.timer_counts, f"{unit} of this period so far")}
        for stage, counts in enumerate(core.partial_counts):
            for index, most in enumerate(counts):
                meaning = "" if index else f"{self.counted} in each part of a word, up to {most}"
                self.fields[_stage_name(stage, index)] = Field(most + 1, meaning)

    @abstractmethod
    def respond(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Update the machine's own fields. Its sample is the count, and its tick ends a period."""

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Count the word and step the timer, and then let the machine respond.

        A clock without `valid` counts nothing. The timer counts the port's ticks, or else valid
        clocks, and the machine sees only the one that ends a period. A timer of no bits passes them
        all.
        """
        most = self.timed.most_counted
        count = Mux(inputs.valid, self._count(m, state, inputs, update), 0)
        meaning = f"{self.counted} on this clock, up to {most}"
        count = wire(m, self.counted, range(most + 1), count, meaning)
        tick = inputs.tick if self.timed.timer == "port" else inputs.valid
        if len(state.timer):
            due = wire(m, "due", 1, self.is_due(state.timer, inputs), "the period ends")
            with m.If(tick):
                update(timer=Mux(due, self.start["timer"], state.timer + 1))
            tick &= due
        self.respond(m, state, inputs._replace(sample=count, tick=tick), update)

    def is_due(self, timer: Value, inputs: Inputs) -> Value:
        """Return whether the period ends, at the first count that has all the ones of the last."""
        return reached(timer, self.last)

    def _count(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> Value:
        """Return the capped number of ones in a word, or of zeros if mirrored.

        It starts from the word's bits, or from its count if it arrives as one. Each pipeline stage
        adds groups of `fan_in` into registers, on valid clocks, and the last sum is combinational.
        """
        core, word = self.timed, inputs.sample
        if core.input == "count":
            unset = named("unset", (constant("WORD", core.word) - word)[: len(word)])
            counts = [unset if core.mirrored else word]
        else:
            counts = list(named("unset", ~word) if core.mirrored else word)
        for stage in range(core.stages):
            sums = {}
            for index, first in enumerate(range(0, len(counts), core.fan_in)):
                name = _stage_name(stage, index)
                sums[name] = capped_sum(m, name, counts[first:][: core.fan_in], core.most_counted)
            with m.If(inputs.valid):
                update(**sums)
            counts = [state[name] for name in sums]
        return capped_sum(m, "word", counts, core.most_counted)


def _stage_name(stage: int, index: int) -> str:
    return f"stage{stage + 1}_part{index}"


def capped_sum(m: Module, name: str, counts: list[Value], cap: int, first: int = 0) -> Value:
    """Return the sum of `counts`, or `cap` if that is less, as a balanced tree.

    Its wires are named after `name` and the counts that they cover, which begin with `first`.

    A cap of 1 is an OR. Otherwise the list splits at the largest power of two below its length, and
    a sum is capped only if its width could hold more than `cap`.
    """
    if cap == 1:
        return Cat(counts).any()
    if len(counts) == 1:
        (total,) = counts
    else:
        half = 1 << (len(counts) - 1).bit_length() - 1
        lower = capped_sum(m, name, counts[:half], cap, first)
        total = lower + capped_sum(m, name, counts[half:], cap, first + half)
    if 1 << len(total) <= cap + 1:
        return total
    span = f"{first}to{first + len(counts) - 1}"
    total = wire(m, f"{name}_sum_{span}", len(total), total)
    capped = Mux(
        at_least(total, cap + 1), constant("CAP", cap, "the most that a word counts"), total
    )
    return wire(m, f"{name}_capped_{span}", range(cap + 1), capped)


@rule.register(TimedWindow)
class TimedWindowRule(TimedRule):
    """The logic of a window that counts from tick to tick, and raises its alarm at once."""

    def __init__(self, core: TimedWindow) -> None:
        """Declare the band, which resets to the lowest that decides 0, and the period's count.

        `core.most_kept` is the last threshold, or 0 if every clock ends a period. The band is
        `enumerated`, so that synthesis does not recode it one-hot.
        """
        self.core = core
        first = constant("FIRST_BAND", core.first_band) if core.first_band else None
        fields = {
            "band": Field(len(core.decisions), "thresholds reached lately", first, enumerated=True),
            "count": Field(core.most_kept + 1, "in this period, as far as it matters"),
        }
        super().__init__(core, fields)

    def respond(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Add the count, and take its band if that is higher or the period ends.

        The band is the number of thresholds that the new total has reached. The count stops at the
        last threshold, and a tick clears it. With `release`, the upper band has that threshold.
        """
        count, tick = inputs.sample, inputs.tick
        thresholds = [
            constant(f"THRESHOLD{s}", n) for s, n in numbered(self.core.thresholds).items()
        ]
        total = wire(m, "total", max(len(state.count), len(count)) + 1, state.count + count)
        bands = [(low, band) for band, low in enumerate((0, *thresholds))]
        band = piecewise(total, bands)
        if self.core.release:
            release = constant(
                "RELEASE", self.core.release, "a period with less ends the upper band"
            )
            band |= state.band & at_least(total, release)
        band = wire(m, "reached", len(state.band), band, "the band of total")
        with m.If(tick | (band > state.band)):
            update(band=band)
        with m.If(tick):
            update(count=0)
        with m.Else():
            update(count=Mux(at_least(total, thresholds[-1]), thresholds[-1], total))

    def decide(self, state: data.View) -> Value:
        """Return the decision of the band."""
        return lookup("DECISIONS", state.band, self.core.decisions, "the decision, by band")
