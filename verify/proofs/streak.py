"""Proofs about a streak, at its real length."""

from collections.abc import Iterator

import numpy as np

from fewbits.verify.extract.circuit import ZERO
from fewbits.verify.proofs.diagrams import Formula, either
from fewbits.verify.proofs.gates import Check, require
from fewbits.verify.proofs.timed import TimedProof
from fewbits.verify.proofs.words import Example


class StreakProof(TimedProof):
    """For a streak whose count is short enough to be part of the small machine."""

    idle_word = "the latest word"

    def _tick(self) -> None:
        parts, diagrams = self.parts, self.diagrams
        latest = self.gates.register("latest")
        for example in self.front_end.examples:
            hearing = self._hearing(example)
            is_full, has_any = example.letter == self.model.alphabet - 1, example.letter > 0
            level = either(
                parts.decision, diagrams.constant(has_any, 1), diagrams.constant(is_full, 1)
            )
            is_kept = diagrams.equal(parts.after(latest, hearing), level)
            diagrams.require(parts.running.imp(is_kept), "it forgets the latest word")
            alone = parts.after(parts.machine, parts.driven(valid=0, tick=1))
            beside = parts.after(parts.machine, hearing | parts.driven(valid=1, tick=1))
            same = diagrams.equal(parts.now(latest), level).imp(diagrams.equal(alone, beside))
            diagrams.require(same, "it acts otherwise", state=parts.now(parts.machine))

    def _hearing(self, example: Example) -> dict[int, Formula]:
        """The inputs of a valid clock on which the machine hears `example`."""
        return self.parts.held(self.parts.heard, example.heard) | self.parts.driven(valid=1)


class LongStreakProof(StreakProof):
    """For a streak whose count the analysis takes as a timer that samples restart.

    Each step of the gates is shown to be that machine's, for all counts at once.
    """

    timers = ("count",)

    def checks(self) -> Iterator[Check]:
        """The claim about the machine covers the timer."""
        return (check for check in super().checks() if check[0] != "timer")

    def machine(self) -> None:
        parts, diagrams, model = self.parts, self.diagrams, self.model
        self.gates.require_rising_edges()
        require(parts.circuit.initial[parts.machine + parts.timer] == ZERO, "it starts elsewhere")
        (verdict,), count = parts.now(parts.machine), parts.now(parts.timer)
        diagrams.require(parts.decision.equiv(verdict), "the decision is not its register's")
        for state, index in np.ndindex(2, len(self.front_end.examples)):
            example = self.front_end.examples[index]
            last = diagrams.constant(int(model.periods[state]) - 1, len(count))
            due = diagrams.equal(count, last)
            # As one number, the decision is the lowest bit and the count the rest.
            onward, ended = (
                diagrams.constant(int(target), 1) for target in model.moves[state, example.letter]
            )
            if not model.restarting[state, example.letter, 0]:
                onward = [*onward, *diagrams.following(count)]
            after = parts.after(parts.machine + parts.timer, self._hearing(example))
            in_use = (verdict if state else ~verdict) & diagrams.at_least(last, count)
            is_right = diagrams.equal(after, either(due, ended, onward))
            diagrams.require((parts.running & in_use).imp(is_right), "it miscounts", count=count)

    def recovery(self) -> None:
        parts, diagrams = self.parts, self.diagrams
        restarts = ~parts.running
        for example in self.front_end.examples:
            restarts |= diagrams.equal(parts.after(parts.timer, self._hearing(example)), [])
        diagrams.require(restarts, "no sample restarts it", count=parts.now(parts.timer))
