"""The proof of a decider with a timer, at its real period and its real width.

BDDs prove the timer and the front end. That leaves a machine whose only inputs are counts and
ticks, and which is small enough to compare with the analyzed one state by state.

`self.machine` and `self.timer` list the flip-flops of those two parts. `now` and `after` give
flip-flops as BDDs, before and after a clock, and `holding` fixes their value. `either` is a
multiplexer, `following` adds one, and `require` refutes the claim unless a BDD is always true.

`self.model` is the analyzed machine. Its `period` is in valid clocks, and is None if every one ends
a period. A core has a `tick_period` only if it has the port `tick`, and that is the valid clocks
between its pulses. `value` and `port` are empty for a port that the core lacks, and a value that is
given for such a port is ignored. `after_word` is `after` for a valid clock with a given word, and
`self.quiet` is the empty one.
"""

from collections.abc import Iterator

from fewbits.hdl.style import Style
from fewbits.spec.star import Star
from fewbits.spec.timed import Timed
from fewbits.spec.window import Window
from fewbits.verify.extract.diagrams import Formula, Number
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.decider import MAX_REGISTER_BITS, DeciderProof, Stimulus
from fewbits.verify.proofs.gates import refute_if


@proof_of.register(Timed)
class TimedProof(DeciderProof):
    """Adds the claims `timer`, `tick` and `word`, on which the comparison of machines rests."""

    timers: tuple[str, ...] = ("timer", "position")
    counterexample = "after the counts {}, for some ticks"
    every_input = "every sequence of words and ticks"
    first = 0
    """The timer's first count."""
    idle_word = "an empty word"
    """What a tick takes in place of a sample while `valid` is low."""

    def own_claims(self) -> Iterator[Claim]:
        """Yield the claims about the timer and the front end, and then those about the machine.

        `word` is needed only if there is a front end: several samples on a clock, or a `delay` in a
        pipeline.
        """
        yield from self.timer_claims()
        if self.core.tick_period:
            statement = f"With valid low, a tick acts as it does beside {self.idle_word}"
            yield self.claim("tick", statement, self.check_tick)
        if self.model.word > 1 or self.delay:
            late = f", {self.delay} valid clocks later" if self.delay else ""
            statement = f"It sees only how many ones a word has{late}"
            yield self.claim("word", statement, self.check_word, f"every word of {self.model.word}")
        yield from super().own_claims()

    def timer_claims(self) -> Iterator[Claim]:
        """Yield the claim about the timer's period."""
        unit = "ticks" if self.core.tick_period else "valid clocks"
        length = "the port's number of" if self.port("period") else f"{self._counts:,}"
        yield self.claim("timer", f"Each period is {length} {unit}", self._timer)

    def timer_limits(self) -> tuple[Number, Formula]:
        """Return the timer's last count, and the condition that the timer has a legal value."""
        last = self.number(self._counts - 1)
        return last, self.at_least(last, self.now(self.timer))

    def timer_at(self, *, due: bool) -> tuple[int, dict[str, int]]:
        """Return a count and port values with which the period ends on this clock, or does not."""
        return self._counts - 1 if due else self.first, {"tick": due}

    def stimuli(self, setting: int) -> Iterator[Stimulus]:
        """Yield an ordinary clock, if a period has any, and then the period's last.

        Each is the random event 0, the index of its table of moves, the timer's count and the
        inputs.

        Those have x on the sample, and a programmable core's ports hold the numbers of `setting`,
        unless `timer_at` overrides them.
        """
        numbers = self.core.values(setting) if self.core.settings else {}
        for index, due in enumerate((False, True) if self.models[setting].period else (True,)):
            count, ports = self.timer_at(due=due)
            yield 0, index, count, self.inputs(valid=1, **numbers | ports)

    def check_tick(self) -> None:
        """Refute unless a tick without a sample acts as one with an empty word does."""
        alone = self.after(self.machine, valid=0, tick=1)
        beside = self.after_word(self.machine, self.quiet, tick=1)
        self.require(self.equal(alone, beside), "it acts otherwise", state=self.now(self.machine))

    def check_recovery(self) -> None:
        """Refute unless the timer comes round from every count, and then the machine recovers.

        On each counted clock the timer must restart or go up by one, so it cannot avoid a restart
        for ever.
        """
        timer = self.now(self.timer)
        after = self.after(self.timer, valid=1, tick=1)
        restarts = self.equal(after, self.number(self.first))
        advances = restarts | self.equal(after, self.following(timer))
        self.require(self.no_latched_alarm.imp(advances), "it can stay out of step", timer=timer)
        super().check_recovery()

    @property
    def _counts(self) -> int:
        """The counts in one period: valid clocks, or pulses of the port `tick`."""
        return (self.model.period or 1) // (self.core.tick_period or 1)

    def _timer(self) -> None:
        """Refute unless the timer has the analyzed period, and the machine sees only its end.

        From every legal count, a tick (or a valid clock, without that port) must add one, or
        restart it from its last. The machine's next state must be what it is at one of two fixed
        counts: one that ends the period, and one that does not.
        """
        refute_if(self.initial(self.timer) != self.first, "the timer starts within a period")
        timer = self.now(self.timer)
        (last, is_legal) = self.timer_limits()
        (counted,) = self.value("tick") or self.value("valid")
        due = self.at_least(timer, last)
        stepped = self.either(due, self.number(self.first), self.following(timer))
        counts = self.equal(self.after(self.timer), self.either(counted, stepped, timer))
        self.require((self.no_latched_alarm & is_legal).imp(counts), "it miscounts", timer=timer)

        # The machine depends on the timer only through whether the period ends.
        def machine_after(*, due: bool) -> Number:
            count, ports = self.timer_at(due=due)
            return self.after(self.machine, self.holding(self.timer, count), valid=1, **ports)

        ends = due & counted if self.core.tick_period else due
        expected = self.either(ends, machine_after(due=True), machine_after(due=False))
        in_turn = self.equal(self.after(self.machine, valid=1), expected)
        self.require(is_legal.imp(in_turn), "the machine ticks out of turn", timer=timer)


@proof_of.register
def _proof_of_blocks(core: Window | Star, verilog: str, style: Style) -> DeciderProof:
    """Return the proof of a core that counts the ones in each block of `length` samples.

    If its registers are too many to enumerate, the position in the block is proved apart as a
    timer. That is done only if the count stops at a `count_limit` below the block's length.
    Otherwise every register value is tried.
    """
    is_long = core.register_bits > MAX_REGISTER_BITS and core.count_limit < core.length
    return (TimedProof if is_long else DeciderProof)(core, verilog, style)
