"""The proof of a streak, at its real length.

`self.machine` and `self.timer` list flip-flops, and `self.examples` has a word for each count.
`now`, `after` and `after_word` give flip-flops as BDDs, lowest bit first, so [] is 0. `either` is a
multiplexer, `following` adds one, and `require` refutes the claim unless a BDD is always true.

A streak changes its decision after so many samples in a row that speak against it. An example's
`letter` is its count of ones (of zeros, in a mirrored core), up to the core's cap. The last letter
is a *full* word.
"""

from collections.abc import Iterator
from itertools import product

from fewbits.exact.tables import machine
from fewbits.exact.timed_machine import TimedMachine
from fewbits.hdl.style import Style
from fewbits.spec.streak import Streak
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.timed import TimedProof


@proof_of.register
def _proof_of_streak(core: Streak, verilog: str, style: Style) -> TimedProof:
    """Return the proof for a long streak if the analysis takes its count as a timer.

    That needs a streak that counts samples and not ticks, and whose machine has a `period`. Any
    other gets the proof that tries every value of the count.
    """
    is_long = core.counts_every_clock and machine(core).period
    return (LongStreakProof if is_long else StreakProof)(core, verilog, style)


class StreakProof(TimedProof):
    """The proof of a streak whose count is short enough to be part of the small machine."""

    idle_word = "the latest word"

    def check_tick(self) -> None:
        """Refute unless a tick without a sample acts as one with the latest word does.

        A word's `level` is the decision that it speaks for: from 1, whether it has any one, and
        from 0, whether it is full. Each word must leave that in `latest`. Where `latest` already
        has it, a tick alone must do what a tick with the word does.
        """
        latest, state = self.register("latest"), self.now(self.machine)
        alone = self.after(self.machine, valid=0, tick=1)
        for example in self.examples:
            is_full, has_any = example.letter == self.model.alphabet - 1, example.letter > 0
            level = self.either(self.decision, self.number(has_any), self.number(is_full))
            is_kept = self.equal(self.after_word(latest, example), level)
            self.require(self.no_latched_alarm.imp(is_kept), "it forgets the latest word")
            same = self.equal(alone, self.after_word(self.machine, example, tick=1))
            is_latest = self.equal(self.now(latest), level)
            self.require(is_latest.imp(same), "it acts otherwise", state=state)


class LongStreakProof(StreakProof):
    """The proof of a streak whose count the analysis takes as a timer that samples restart.

    BDDs show that each step of the gates is that machine's, for all counts at once.
    """

    timers = ("count",)
    model: TimedMachine

    def timer_claims(self) -> Iterator[Claim]:
        """Yield nothing, since the claim about the machine covers the timer."""
        return iter(())

    def check_machine(self) -> None:
        """Refute unless every step of the decision and the count is the analyzed machine's.

        The model's state is the decision. For each state and word, its tables give the next state
        on an ordinary clock (`onward`) and at the state's last count (`ended`). The count goes up
        by one, unless it ends or the word restarts it. Only counts up to the last are checked.
        """
        model, places = self.model, self.machine + self.timer
        self.require_zero_start()
        (verdict,), count = self.now(self.machine), self.now(self.timer)
        self.require(self.decision.equiv(verdict), "the decision is not its register's")
        for state, example in product((0, 1), self.examples):
            last = self.number(int(model.lengths[state]) - 1)
            # As one number, the decision is the lowest bit and the count the rest.
            onward, ended = map(self.number, model.tables[state, example.letter, 0].tolist())
            if not model.restarts[state, example.letter, 0]:
                onward += self.following(count)
            expected = self.either(self.equal(count, last), ended, onward)
            is_right = self.equal(self.after_word(places, example), expected)
            in_use = (verdict if state else ~verdict) & self.at_least(last, count)
            self.require(
                (self.no_latched_alarm & in_use).imp(is_right), "it miscounts", count=count
            )

    def check_recovery(self) -> None:
        """Refute unless, from every state, some word restarts the count.

        A state with a latched alarm is excused, since the core is meant to stay there.
        """
        restarts = ~self.no_latched_alarm
        for example in self.examples:
            restarts |= self.equal(self.after_word(self.timer, example), [])
        self.require(restarts, "no sample restarts it", count=self.now(self.timer))
