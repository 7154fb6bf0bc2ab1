"""Transition logic of the health tests: the two that NIST SP 800-90B approves, and a small one.

A health test always has a latch, which is built around these rules and stops every field once the
decision is 1. So no rule has to hold its own alarm.

A `Field` of the state is given its number of values, its comment, and its value after reset if that
is not 0. `update` gives fields their next values, and the others keep theirs.
"""

from amaranth import Const, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named
from fewbits.rtl.logic import at_least
from fewbits.rtl.rule import Field, Inputs, Rule, Update, rule
from fewbits.spec.health import Health, SmallHealth


@rule.register(Health)
class HealthRule(Rule):
    """The logic of both approved tests.

    `run` resets to 0, so the first sample makes it 1 whether or not it equals `previous`.
    """

    decision_field = "failed"

    def __init__(self, core: Health) -> None:
        """Declare two fields for the repetition test, three for the proportion test, and the alarm.

        Neither count has room for its cutoff, since the sample that reaches it sets `failed`.
        """
        self.core = core
        self.fields = {
            "previous": Field(core.alphabet, "the last sample"),
            "run": Field(core.repetition_cutoff, "how often it came in a row"),
            "position": Field(core.window, f"samples of this window of {core.window} so far"),
            "first": Field(core.alphabet, "the first of them"),
            "count": Field(core.proportion_cutoff, "how many of them equal it"),
            "failed": Field(2, "a test has reached its cutoff"),
        }

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Take one sample through both tests.

        The repetition test counts equal samples in a row, and the proportion test those that equal
        the window's first. Each fails if its count is one short of the cutoff, and this sample adds
        to it. The window is a power of two, so `position` wraps by itself.
        """
        core, sample = self.core, inputs.sample
        longest = _most("LONGEST_RUN", core.repetition_cutoff, "repetition count")
        most = _most("MOST_IN_WINDOW", core.proportion_cutoff, "adaptive proportion")
        repeats = named("repeats", sample == state.previous)
        opens = named("opens", state.position == 0, "this sample starts a window")
        recurs = named("recurs", sample == state.first)
        stuck = named("stuck", repeats & (state.run == longest))
        common = named("too_common", ~opens & recurs & (state.count == most))
        update(previous=sample, run=Mux(repeats, state.run + 1, 1), position=state.position + 1)
        with m.If(opens):
            update(first=sample, count=1)
        with m.Elif(recurs):
            update(count=state.count + 1)
        update(failed=stuck | common)


def _most(name: str, cutoff: int, test: str) -> Const:
    return constant(name, cutoff - 1, f"one more reaches the {test} cutoff, {cutoff}")


@rule.register(SmallHealth)
class SmallHealthRule(Rule):
    """The logic of the small test, whose alarm is the count's highest codes, not a flip-flop."""

    def __init__(self, core: SmallHealth) -> None:
        """Declare the candidate, its count and the misses in a row.

        A match can take the count from just below `top` to `top` + `up` − 1. Without a patience,
        `misses` has one value, and so no bits.
        """
        self.core = core
        self.top = constant("TOP", core.top, "a count from here is the alarm")
        self.fields = {
            "candidate": Field(core.alphabet, "the value that may be too common"),
            "count": Field(core.top + core.up, "the evidence against it"),
            "misses": Field(core.patience or 1, "other values in a row"),
        }

    def step(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Take one match or miss.

        A sample that equals the candidate adds `up` to the count, and a miss takes off `down`. The
        candidate is `spent` if the count cannot pay for a miss, or if one more would end its
        patience. A miss then makes the sample the candidate, with a count of 0. `patience` is the
        number of misses in a row that replace a candidate, and with one `down` may be 0.
        """
        core = self.core
        up = constant("UP", core.up, "the gain for a match")
        down = constant("DOWN", core.down, "the loss for a miss")
        match = named("hit", inputs.sample == state.candidate)
        spent = ~at_least(state.count, down)
        if core.patience:
            spare = constant("MOST_MISSES", core.patience - 1, "that a candidate outlasts")
            spent |= at_least(state.misses, spare)
        spent = named("spent", spent, "a miss now replaces the candidate")
        with m.If(spent):  # A match changes nothing here, so the comparison need not be waited for.
            update(candidate=inputs.sample)
        with m.If(spent & ~match):
            update(count=0, misses=0)
        with m.Else():
            count = state.count + Mux(match, up, -down if core.down else 0)
            update(count=count, misses=Mux(match, 0, state.misses + 1))

    def decide(self, state: data.View) -> Value:
        """Return the decision 1 if the count has reached the top."""
        return at_least(state.count, self.top)
