"""Transition logic of the leaky bucket.

`TimedRule` counts each word and runs the timer, so here `inputs.sample` is a word's count, and
`inputs.tick` says that a period ends. `update` gives fields their next values, and the others keep
theirs. The *upper part* is the levels from the threshold up.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amaranth import Const, Module, Mux, Value
from amaranth.lib import data

from fewbits.rtl.labels import constant, named, wire
from fewbits.rtl.logic import at_least
from fewbits.rtl.rule import Field, Inputs, Update, rule
from fewbits.rtl.timed import TimedRule
from fewbits.spec.timed import Bucket


@rule.register(Bucket)
class BucketRule(TimedRule):
    """The logic of a bucket whose numbers are constants."""

    def __init__(self, core: Bucket) -> None:
        """Name the numbers, and choose the level's logic.

        If a word counts 1 at most, there are only three possible steps, and `ForeseenLeak` tests
        each. `core.sizes[0]` is the number of levels below the threshold.

        A `Field` of the state is given its number of values, its comment, and its value after reset
        if that is not 0. So `seen` has a bit only with `once`. `core.first_level`, the level after
        reset, is either 0 or the top.
        """
        self.core = core
        gain, loss = ("busy period", "quiet period") if core.once else ("count", "period")
        self.leak = (ForeseenLeak if core.most_counted == 1 else Leak)(
            core,
            up=constant("UP", core.up, f"the gain for each {gain}"),
            down=constant("DOWN", core.down, f"the leak for each {loss}"),
            upper_up=core.upper_up and constant("UPPER_UP", core.upper_up, "UP in the upper part"),
            upper_down=core.upper_down and constant("UPPER_DOWN", core.upper_down, "DOWN there"),
            threshold=constant(
                "THRESHOLD", core.sizes[0], f"levels from here decide {core.decisions[1]}"
            ),
            top=constant("TOP", core.levels - 1, "the highest level"),
        )
        start = self.leak.top if core.first_level else None
        fields = {
            "level": Field(core.levels, "how full the bucket is", start),
            "seen": Field(1 + core.once, "this period has had something to count"),
        }
        super().__init__(core, fields)

    def respond(self, m: Module, state: data.View, inputs: Inputs, update: Update) -> None:
        """Move the level by this clock's count and tick."""
        was_upper = named("was_upper", at_least(state.level, self.leak.threshold))
        self.leak.move(m, state, was_upper, inputs, update)

    def decide(self, state: data.View) -> Value:
        """Return the decision of the level's part."""
        upper = at_least(state.level, self.leak.threshold)
        return upper if self.core.decisions[1] else ~upper


@dataclass(frozen=True, eq=False)
class Leak:
    """The level of a bucket like `core`, whose numbers are constants or come from ports.

    An upper step is None if both parts have the same. With `falling`, the level is upside down:
    counts lower it, ticks raise it, and the upper steps are those below the threshold.
    """

    core: Bucket
    threshold: Value
    top: Value
    up: Value
    down: Value
    upper_up: Value | None
    upper_down: Value | None
    falling: bool = False
    has_late_tick: bool = False
    """The tick comes too late in the clock for an adder, so it only chooses between two sums."""

    def move(
        self, m: Module, state: data.View, was_upper: Value, inputs: Inputs, update: Update
    ) -> Value:
        """Update `level` and `seen`, and return whether the level lands in the upper part.

        With `once`, `seen` remembers a one until the tick. That tick then acts as a count of 1 if
        the period was busy, and as a leak if not.
        """
        count = inputs.sample
        tick = inputs.tick
        if self.core.once:
            busy = named("busy", state.seen | count)
            update(seen=busy & ~tick)
            count = tick & busy
            tick = tick & ~busy
        target, empty, full, upper = self._landing(m, state.level, was_upper, count, tick)
        with m.If(named("drained", empty, "the level goes to 0")):
            update(level=0)
        with m.Elif(named("filled", full, "the level goes to the top")):
            update(level=self.top)
        with m.Else():
            update(level=target)
        return upper

    def _steps(self, is_high: Value) -> Iterator[Value]:
        """Yield the step up and then the step down, which are the upper ones if it `is_high`."""
        for name, lower, upper in (
            ("gain", self.up, self.upper_up),
            ("loss", self.down, self.upper_down),
        ):
            yield lower if upper is None else named(name, Mux(is_high, upper, lower))

    def _landing(
        self, m: Module, level: Value, was_upper: Value, count: Value, tick: Value
    ) -> tuple[Value, Value, Value, Value]:
        """Return the sum, whether the bucket is empty or full instead, and whether it is upper.

        The sum is signed, so its top bit says that it fell below 0. With `jump`, crossing the
        threshold also empties or fills the bucket.
        """
        up, down = self._steps(~was_upper if self.falling else was_upper)
        step = count * up - Mux(tick, down, 0)
        total = level - step if self.falling else level + step
        target = wire(m, "target", total.shape(), total, "the level after this clock")
        empty = target[-1]
        magnitude = target[:-1]
        fixed = isinstance(self.top, Const)
        past_top = constant("LEVELS", self.top.value + 1) if fixed else self.top + 1
        full = ~empty & at_least(magnitude, past_top)
        upper = named("lands_upper", ~empty & at_least(magnitude, self.threshold))
        if self.core.jump:
            empty = empty | was_upper & ~upper
            full = full | ~was_upper & upper
        return target, empty, full, upper


class ForeseenLeak(Leak):
    """A leak with so few possible steps that each is tested beforehand, and not after the adder."""

    def _landing(
        self, m: Module, level: Value, was_upper: Value, count: Value, tick: Value
    ) -> tuple[Value, Value, Value, Value]:
        """Return the sum, whether the bucket is empty or full instead, and whether it is upper.

        The step is a `gain` for a count alone, a `leak` for a tick alone, or `both`. For each,
        `_ends` gives three flags from the present level: [0] it empties the bucket, [1] it fills
        it, and [2] it lands in the upper part. The count and the tick only choose among those. With
        `once` they never come together.
        """

        def ends(name: str, lower: int, upper: int) -> Sequence[Value]:
            """Return the flags for a step that is `lower` or `upper`, by the level's part."""
            below = self._ends(name, level, was_upper, lower)
            if upper == lower:
                return below
            above = self._ends(f"upper_{name}", level, was_upper, upper)
            return [Mux(was_upper, *pair) for pair in zip(above, below, strict=True)]

        up, down, upper_up, upper_down = self.core.steps.values()
        gain = ends("gain", up, upper_up)
        leak = ends("leak", -down, -upper_down)
        both = gain if self.core.once else ends("net", up - down, upper_up - upper_down)
        empty, full = (
            Mux(count, Mux(tick, both[end], gain[end]), tick & leak[end]) for end in (0, 1)
        )
        added, taken = self._steps(was_upper)
        if self.has_late_tick:
            on_tick = level + Mux(count, added - taken, -taken)
            target = Mux(tick, on_tick, level + Mux(count, added, 0))
        else:
            rise = added if self.core.once else Mux(tick, added - taken, added)
            target = level + wire(m, "stride", len(level), Mux(count, rise, Mux(tick, -taken, 0)))
        still = at_least(level, self.threshold)
        upper = Mux(count, Mux(tick, both[2], gain[2]), Mux(tick, leak[2], still))
        return target, empty, full, named("lands_upper", upper)

    def _ends(self, name: str, level: Value, was_upper: Value, step: int) -> tuple[Value, ...]:
        """Return whether `step` empties the bucket, fills it, and lands in its upper part.

        Since `step` is a constant, `level + step >= bound` is tested as `level >= bound - step`,
        with no adder. With `jump`, crossing the threshold also fills or empties the bucket.
        """
        core = self.core
        no = Const(0)

        def reaches(bound: int, noun: str, what: str) -> Value:
            meaning = f"from here, a step of {step:+} lands {what}"
            return at_least(level, constant(f"{name}_{noun}", bound - step, meaning))

        upper = reaches(core.sizes[0], "upper", "in the upper part")
        if step > 0:
            over = reaches(core.levels, "overflow", "past the top")
            fills = over | ~was_upper & upper if core.jump else over
            return no, named(f"{name}_fills", fills), upper
        if step < 0:
            within = reaches(0, "room", "on 0 or above")
            drains = ~within | was_upper & ~upper if core.jump else ~within
            return named(f"{name}_drains", drains), no, upper
        return no, no, upper
