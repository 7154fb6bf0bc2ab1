"""Transition logic of the streak."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import Label, labelled, named
from fewbits.rtl.logic import LUT_INPUTS, reached
from fewbits.rtl.rule import LONG, Field, Inputs, Update, rule
from fewbits.rtl.timed import TimedRule
from fewbits.spec.streak import Streak


@rule.register(Streak)
class StreakRule(TimedRule):
    """The logic of a streak, where a tick with `valid` low acts as if the latest sample came again.

    Taken as a zero, as a bucket takes it, each such tick would restart the count of a held input.
    """

    decision_field = "verdict"
    # Behind a clock enable, Yosys gives the restart a LUT for each bit and not the reset pin.
    needs_enable = False

    def __init__(self, core: Streak) -> None:
        """Name the last count of a rise and of a fall, in that order, and declare the fields.

        `latest` has a bit only with a `tick` port, where a tick can come without a sample.

        A `Field` of the state is given its number of values, its comment, and its value after reset
        if that is not 0. `LONG` is the most clocks that a test bench should wait. A constant that
        makes the core wait longer is `adjustable`: a parameter of the module, which the bench may
        set.
        """
        unit = "ticks" if core.period else "samples"
        # Each is as wide as the count, since GHDL cannot synthesize the padding of a constant bit.
        self.lasts = [
            labelled(
                Const(length - 1, range(core.longest)),
                Label(
                    f"{way.upper()}_LAST",
                    f"the {unit} to {way}, less one",
                    adjustable=length > LONG,
                ),
            )
            for way, length in (("rise", core.rise), ("fall", core.fall))
        ]
        fields = {
            "verdict": Field(2, "the decision"),
            "count": Field(core.longest, f"{unit} in a row against it"),
            "latest": Field(1 + (core.timer == "port"), "the latest sample"),
        }
        super().__init__(core, fields)

    def respond(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Count the samples against the decision, and change it once there are enough.

        `level` is the decision that this clock speaks for. If it agrees with the present one, or
        the streak is full, it becomes the decision and the count restarts. Otherwise a tick adds
        one.

        `inputs.sample` is the word's count, up to the cap. `inputs.tick` says that a period ends,
        as one does on every valid clock if there is no period. This rule has no clock enable, so it
        tests `inputs.enable`, which says that there is a sample or a tick at all.
        """
        level = inputs.sample
        if (cap := self.timed.most_counted) > 1:
            meaning = "a word that is neither empty nor full agrees with the decision"
            level = named("word_level", Mux(state.verdict, level.any(), level == cap), meaning)
        if len(state.latest):
            level = named("held", level | ~inputs.valid & state.latest, "kept between samples")
            update(latest=level)
        rises, falls = (reached(state.count, last) for last in self.lasts)
        ends = named("ends", inputs.tick & Mux(state.verdict, falls, rises), "the streak is full")
        agrees = named("agrees", inputs.enable & (level == state.verdict))
        with m.If(ends | agrees):
            update(verdict=level, count=0)
        with m.Else():
            update(count=_incremented(state.count, inputs.tick))


def _incremented(count: Value, step: Value) -> Value:
    """Add one bit to `count`, without a carry chain if each bit of the sum fits in a LUT."""
    if len(count) > LUT_INPUTS:
        return count + step
    # A bit flips if `step` and all the bits below it are ones.
    return count ^ Cat(Cat(step, count[:place]).all() for place in range(len(count)))
