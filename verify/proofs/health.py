"""Proofs about a health test's exported Verilog, at its real size, with decision diagrams."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.health import smallest
from fewbits.exact.health.smallest import ALARM, TAKE, MatchTransitions
from fewbits.spec.health import WEAK_CHANCE, WEAK_SAMPLES, Health, SmallHealth
from fewbits.verify.extract.circuit import ZERO, trits
from fewbits.verify.proofs.claim import Claim
from fewbits.verify.proofs.diagrams import Formula, Number, either
from fewbits.verify.proofs.gates import Check, Gates, RefutedError
from fewbits.verify.proofs.parts import Parts, nodes


def prove_health(core: Health | SmallHealth, gates: Gates) -> list[Claim]:
    """What holds for `gates`, which should be those of `core`."""
    proof = _Approved(core, gates) if isinstance(core, Health) else _Small(core, gates)
    hold = "hold", "With valid low the state stays", gates.states, proof.hold
    return list(gates.claims([hold, *proof.checks()]))


class _Step(Parts):
    """One clock of a test that compares each sample with the registers named in `values`."""

    values: tuple[str, ...]

    @cached_property
    def free(self) -> dict[int, Formula]:
        compared = [nodes(self.gates.register(name)) for name in self.values]
        free = self.diagrams.variables(self.port("valid"))
        free |= self.diagrams.variables(self.port("sample"), *compared)
        rest = [node for node in nodes(self.every) if node not in free]
        return free | self.diagrams.variables(rest) | self.driven()

    @property
    def every(self) -> range:
        return range(len(self.circuit.registers))

    def hold(self) -> None:
        after = self.after(self.every, self.driven(valid=0))
        self.diagrams.require(self.diagrams.equal(after, self.now(self.every)), "it can move")

    def require_zero_start(self) -> None:
        self.gates.require_rising_edges()
        if (self.circuit.initial != ZERO).any():
            raise RefutedError("a register does not start at 0")

    def value(self, name: str) -> list[Formula]:
        return self.now(self.gates.register(name))

    def becomes(self, name: str, expected: Number) -> Formula:
        after = self.after(self.gates.register(name), self.driven(valid=1))
        return self.diagrams.equal(after, expected)

    def is_sample(self, name: str) -> Formula:
        return self.diagrams.equal(self.value(name), self.input("sample"))


class _Approved(_Step):
    """Each step is the standard's while both counts are below their cutoffs, as they start."""

    values = ("previous", "first")

    def __init__(self, core: Health, gates: Gates) -> None:
        super().__init__(gates)
        self._core = core

    def checks(self) -> Iterator[Check]:
        core = self._core
        statement = (
            f"It fires just at {core.repetition_cutoff} equal samples in a row, or at "
            f"{core.proportion_cutoff} like the first in a window of {core.window}"
        )
        yield "standard", statement, "every sequence of samples", self._standard

    def _standard(self) -> None:
        self.require_zero_start()
        core, diagrams, sample = self._core, self.diagrams, self.input("sample")
        run, position, count = (self.value(name) for name in ("run", "position", "count"))
        one, opens = [diagrams.true], diagrams.equal(position, [])
        counted = either(self.is_sample("first"), diagrams.following(count), count)
        onward = diagrams.following(position)
        expected = {
            "previous": sample,
            "run": either(self.is_sample("previous"), diagrams.following(run), one),
            "position": either(self._reaches(onward, core.window), [], onward),
            "first": either(opens, sample, self.value("first")),
            "count": either(opens, one, counted),
        }
        fires, in_use = self._fails(expected["run"], expected["count"]), ~self._fails(run, count)
        shown = {"run": run, "position": position, "count": count, "sample": sample}
        (failed,) = self.value("failed")
        diagrams.require(self.running.equiv(~failed), "the decision is not the alarm")
        in_use &= self.running
        diagrams.require(in_use.imp(self.becomes("failed", [fires])), "it misjudges", **shown)
        for name, value in expected.items():
            steps = self.becomes(name, value)
            diagrams.require((in_use & ~fires).imp(steps), f"{name} goes wrong", **shown)

    def _fails(self, run: Number, count: Number) -> Formula:
        stuck = self._reaches(run, self._core.repetition_cutoff)
        return stuck | self._reaches(count, self._core.proportion_cutoff)

    def _reaches(self, number: Number, bound: int) -> Formula:
        return self.diagrams.at_least(number, self.diagrams.constant(bound, bound.bit_length()))


class _Small(_Step):
    """The gates treat all values alike, so one match and one miss from each state tell all.

    The criteria are computed from those moves, and not from the core's keys.
    """

    values = ("candidate",)

    def __init__(self, core: SmallHealth, gates: Gates) -> None:
        super().__init__(gates)
        self._core = core

    def checks(self) -> Iterator[Check]:
        core, unlatched = self._core, "every state without an alarm"
        statement = "It hears only whether a sample equals its candidate"
        yield "alike", statement, self.gates.states, self._alike
        yield "machine", "It counts as the analyzed test does", unlatched, self._machine
        statement = f"Section 4.5 (a): {core.stuck_limit:,} equal samples raise the alarm"
        yield "stuck", statement, unlatched, self._stuck
        statement = (
            f"Section 4.5 (b): a value of chance {core.weakened:.4g} is caught in "
            f"{WEAK_SAMPLES:,} samples, with a chance of {WEAK_CHANCE:.0%} or more"
        )
        sources = "any sequence with that share" if core.width == 1 else "fixed chances of the rest"
        yield "weakened", statement, f"{unlatched}; {sources}", self._weakened
        statement = f"A false alarm takes a mean of at least {1 / core.alpha:.6g} samples"
        scope = f"no chance above {core.likeliest:.4g}, given the past"
        yield "quiet", statement, scope, self._quiet

    def _alike(self) -> None:
        diagrams, places = self.diagrams, self.gates.register("candidate")
        rest = [place for place in self.every if place not in places]
        zero = self.held(nodes(places), trits(0, len(places)))
        match, miss = (zero | self.driven(valid=1, sample=sample) for sample in (0, 1))
        shown = {"candidate": self.value("candidate"), "sample": self.input("sample")}
        expected = either(
            self.is_sample("candidate"), *(self.after(rest, it) for it in (match, miss))
        )
        alike = diagrams.equal(self.after(rest, self.driven(valid=1)), expected)
        takes, *_ = self.after(places, miss)
        alike &= self.becomes("candidate", either(takes, shown["sample"], shown["candidate"]))
        decision = self.circuit.support(len(self.circuit.registers))
        diagrams.require(alike, "it treats values differently", **shown)
        if set(decision) & set(places):
            raise RefutedError("the decision depends on the candidate")

    def _machine(self) -> None:
        same = np.equal(self._walk, smallest.transitions_of(self._core)).all(axis=0)
        if not same.all():
            raise RefutedError(f"it differs at a count of {same.argmin() % self._core.top}")

    def _stuck(self) -> None:
        longest = smallest.longest_stuck(self._walk)
        if longest > self._core.stuck_limit:
            raise RefutedError("it can hang" if longest == math.inf else f"it can take {longest:g}")

    def _weakened(self) -> None:
        chance = smallest.least_detection(self._walk, self._core)
        if chance < WEAK_CHANCE:
            raise RefutedError(f"only a chance of {chance:.3g} can be shown")
        share = smallest.highest_passing_share(self._walk) if self._core.width == 1 else 0
        if share >= self._core.weakened:
            raise RefutedError(f"a sequence in which one value has a share of {share:.4g} passes")

    def _quiet(self) -> None:
        if not smallest.matches_only_hasten(self._walk):
            raise RefutedError("a match can delay the alarm, so the worst source is not known")
        mean = smallest.least_mean_time(self._walk, self._core.likeliest)
        if mean < 1 / self._core.alpha:
            raise RefutedError(f"it can be {mean:.6g}")

    @cached_property
    def _walk(self) -> MatchTransitions:
        """Over the states that have a count below the top, which no move may leave unalarmed."""
        self.require_zero_start()
        core, register = self._core, self.gates.register
        misses, count = np.divmod(np.arange(core.top << core.miss_bits), core.top)
        states = np.tile(self.circuit.initial, (len(count), 1))
        for name, values in (("count", count), ("misses", misses)):
            states[:, register(name)] = trits(values, len(register(name)))
        if self.gates.decisions(states).any():
            raise RefutedError("the alarm is up below the top")
        index = {state.tobytes(): number for number, state in enumerate(states)}
        taken = states[0].copy()
        taken[register("candidate")] = trits(1, core.width)

        def moves(sample: int) -> NDArray[np.int64]:
            after, _ = self.circuit.step(states, self.gates.inputs(valid=1, sample=sample))
            known = index | {taken.tobytes(): TAKE}
            found = [
                ALARM if alarm and not sample else known.get(state.tobytes())
                for state, alarm in zip(after, self.gates.decisions(after), strict=True)
            ]
            if None in found:
                raise RefutedError(f"from a count of {count[found.index(None)]} it goes astray")
            return np.array(found)

        return MatchTransitions(moves(0), moves(1))
