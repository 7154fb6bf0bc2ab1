"""The proof of a health test's exported Verilog, at its real size, with BDDs.

"The standard" is NIST SP 800-90B. Its section 4.5 asks of a test that (a) it catches a stuck
source, and (b) it probably catches a *weakened* one, which has lost half its entropy.

A number here is a list of BDDs, lowest bit first, so [] is 0. `value` gives a register or a port
now, and `after` gives flip-flops after a clock. `following` adds one, `either` is a multiplexer,
and `require` refutes the claim unless a BDD is always true. `register` gives the indices of a
register's flip-flops, and none if the core has no such register.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.health.smallest import (
    ALARM,
    TAKE,
    MatchTransitions,
    highest_passing_share,
    least_detection,
    least_mean_time,
    longest_stuck,
    matches_only_hasten,
    transitions_of,
)
from fewbits.spec.health import WEAK_CHANCE, WEAK_SAMPLES, Health, SmallHealth
from fewbits.verify.extract.diagrams import Formula, Number
from fewbits.verify.proofs.claim import Claim, proof_of
from fewbits.verify.proofs.common import GateProof
from fewbits.verify.proofs.gates import RefutedError, VariableOrder, nodes, put, refute_if


class _HealthProof(GateProof):
    """What the proofs of both tests share. Each compares the sample with a few registers."""

    def variable_order(self) -> VariableOrder:
        """Interleave the sample's bits with those of the registers that it is compared with."""
        compared = (nodes(self.register(name)) for name in ("previous", "first", "candidate"))
        return [[self.port("sample"), *compared]]

    def becomes(self, name: str, expected: Number) -> Formula:
        """Return the condition that a valid clock leaves `expected` in the register `name`."""
        return self.equal(self.after(self.register(name), valid=1), expected)

    def if_sample_is(self, name: str, first: Number, otherwise: Number) -> Number:
        """Return `first` where the sample equals the register `name`, and `otherwise` elsewhere."""
        return self.either(self.equal(self.value(name), self.value("sample")), first, otherwise)


@proof_of.register(Health)
class ApprovedTestsProof(_HealthProof):
    """Shows by induction that each step is the standard's, until a count reaches its cutoff."""

    def own_claims(self) -> Iterator[Claim]:
        """Yield the claim `standard`."""
        core = self.core
        statement = (
            f"It fires just at {core.repetition_cutoff} equal samples in a row, or at "
            f"{core.proportion_cutoff} like the first in a window of {core.window}"
        )
        yield self.claim("standard", statement, self._standard, "every sequence of samples")

    def _standard(self) -> None:
        """Refute unless the gates start at 0, and then step as the standard's two tests do.

        `expected` has each register's next value by the standard. From every state below both
        cutoffs, the alarm must rise just when an expected count reaches its cutoff. Otherwise every
        register must take its expected value.

        The repetition count test has the `previous` sample, and the `run` of equal ones. The
        adaptive proportion test has the `position` in its window, the window's `first` sample, and
        the `count` of those like it. `failed` is the latched alarm.
        """
        self.require_zero_start()
        shown = {name: self.value(name) for name in ("run", "position", "count", "sample")}
        run, position, count, sample = shown.values()
        one, opens, onward = self.number(1), self.equal(position, []), self.following(position)
        counted = self.if_sample_is("first", self.following(count), count)
        expected = {
            "previous": sample,
            "run": self.if_sample_is("previous", self.following(run), one),
            "position": self.either(self._reaches(onward, self.core.window), [], onward),
            "first": self.either(opens, sample, self.value("first")),
            "count": self.either(opens, one, counted),
        }
        is_alarm = self.equal([self.decision], self.value("failed"))
        self.require(is_alarm, "the decision is not the alarm")
        fires = self._fails(expected["run"], expected["count"])
        in_use = self.no_latched_alarm & ~self._fails(run, count)
        self.require(in_use.imp(self.becomes("failed", [fires])), "it misjudges", **shown)
        for name, value in expected.items():
            steps = self.becomes(name, value)
            self.require((in_use & ~fires).imp(steps), f"{name} goes wrong", **shown)

    def _fails(self, run: Number, count: Number) -> Formula:
        stuck = self._reaches(run, self.core.repetition_cutoff)
        return stuck | self._reaches(count, self.core.proportion_cutoff)

    def _reaches(self, number: Number, bound: int) -> Formula:
        return self.at_least(number, self.number(bound))


@proof_of.register(SmallHealth)
class SmallTestProof(_HealthProof):
    """Shows that the gates treat all values alike, so that a match and a miss tell all.

    The standard's criteria are computed from those moves of the gates, not from the core's keys.

    The test keeps a `candidate` value and a `count`. A sample that equals the candidate is a
    *match*, and raises the count, which is the alarm from `core.top` up. A *miss* lowers it. If it
    would go below 0, or after too many `misses` in a row, the sample is *taken* as the candidate,
    with a count of 0.
    """

    def own_claims(self) -> Iterator[Claim]:
        """Yield the claims about the gates' moves, and then the standard's criteria.

        `core.likeliest` is the highest chance of a value at the claimed entropy, and
        `core.weakened` that at half of it. `core.alpha` is the allowed rate of false alarms, and
        `core.width` the bits of a sample. Each `claim` has a name, a statement, a check, and the
        cases that it covers.
        """
        core, unlatched = self.core, "every state without an alarm"
        statement = "It sees only whether a sample equals its candidate"
        yield self.claim("alike", statement, self._alike)
        yield self.claim("machine", "It counts as the analyzed test does", self._machine, unlatched)
        statement = f"Section 4.5 (a): {core.stuck_limit:,} equal samples raise the alarm"
        yield self.claim("stuck", statement, self._stuck, unlatched)
        statement = (
            f"Section 4.5 (b): a value of chance {core.weakened:.4g} is caught in "
            f"{WEAK_SAMPLES:,} samples, with a chance of {WEAK_CHANCE:.0%} or more"
        )
        sources = "any sequence with that share" if core.width == 1 else "fixed chances of the rest"
        yield self.claim("weakened", statement, self._weakened, f"{unlatched}; {sources}")
        statement = f"A false alarm takes a mean of at least {1 / core.alpha:.6g} samples"
        scope = f"no chance above {core.likeliest:.4g}, given the past"
        yield self.claim("quiet", statement, self._quiet, scope)

    def _alike(self) -> None:
        """Show that each match acts as a 0 on the candidate 0 does, and each miss as a 1.

        The gates are evaluated with the candidate held at 0, for the samples 0 and 1. For any
        candidate and sample, the other registers must go where the matching one of those sends
        them. The candidate must become the sample just where that miss `takes` it, and may not feed
        the decision, which is the circuit's last root.
        """
        places = self.register("candidate")
        rest = [place for place in self.places if place not in places]
        zero = self.holding(places, 0)
        on_match, on_miss = (self.after(rest, zero, valid=1, sample=bit) for bit in (0, 1))
        expected = self.if_sample_is("candidate", on_match, on_miss)
        takes, *_ = self.after(places, zero, valid=1, sample=1)
        candidate, sample = self.now(places), self.value("sample")
        alike = self.equal(self.after(rest, valid=1), expected)
        alike &= self.becomes("candidate", self.either(takes, sample, candidate))
        self.require(alike, "it treats values differently", candidate=candidate, sample=sample)
        deciding = self.circuit.support(-1)
        refute_if({*deciding} & {*places}, "the decision depends on the candidate")

    def _machine(self) -> None:
        """Refute unless the gates' moves on a match and a miss are those of the core's table.

        Both have a row for a match and one for a miss, by state. A state's count is its number
        modulo `top`.
        """
        same = np.equal(self._moves, transitions_of(self.core)).all(axis=0)
        refute_if(not same.all(), f"it differs at a count of {same.argmin() % self.core.top}")

    def _stuck(self) -> None:
        """Refute unless `stuck_limit` equal samples raise the alarm, from any state."""
        longest = longest_stuck(self._moves)
        fault = "it can hang" if longest == math.inf else f"it can take {longest:g}"
        refute_if(longest > self.core.stuck_limit, fault)

    def _weakened(self) -> None:
        """Refute unless the gates' moves catch a weakened source, as section 4.5 (b) asks.

        `least_detection` bounds from below the chance of an alarm within that section's samples,
        from any state, when one value has at least the chance `core.weakened`. It must reach
        `WEAK_CHANCE`. For single bits more is shown: `highest_passing_share` is the largest share
        of one value in any sequence of that length that raises no alarm, and it must be below
        `core.weakened`. Both come from dynamic programming over the moves.
        """
        chance = least_detection(self._moves, self.core)
        refute_if(chance < WEAK_CHANCE, f"only a chance of {chance:.3g} can be shown")
        share = highest_passing_share(self._moves) if self.core.width == 1 else 0
        fault = f"a sequence in which one value has a share of {share:.4g} passes"
        refute_if(share >= self.core.weakened, fault)

    def _quiet(self) -> None:
        """Refute unless the mean time to a false alarm is at least 1 / alpha, for any good source.

        If a match never delays the alarm, the worst source gives the candidate the highest chance
        allowed, `likeliest`. The mean time is solved for that one chain.
        """
        fault = "a match can delay the alarm, so the worst source is not known"
        refute_if(not matches_only_hasten(self._moves), fault)
        mean = least_mean_time(self._moves, self.core.likeliest)
        refute_if(mean < 1 / self.core.alpha, f"it can be {mean:.6g}")

    @cached_property
    def _moves(self) -> MatchTransitions:
        """The gates' moves from each count below the top. Only the alarm may lead out of those.

        State n has the count n % top, after n // top misses in a row. All are simulated with the
        candidate 0, so the sample 0 is a match and 1 a miss. Each result is looked up among those
        states. It may also be `ALARM` after a match, or `TAKE`: state 0 with the candidate 1.
        """
        self.require_zero_start()
        core = self.core
        misses, count = np.divmod(np.arange(core.top << core.miss_bits), core.top)
        states = np.tile(self.circuit.initial, (len(count), 1))
        for name, values in (("count", count), ("misses", misses)):
            put(states, self.register(name), values)
        refute_if(self.decisions(states).any(), "the alarm is up below the top")
        taken = states[0].copy()
        put(taken, self.register("candidate"), 1)
        index = {state.tobytes(): row for row, state in enumerate(states)} | {taken.tobytes(): TAKE}

        def moves(sample: int) -> NDArray[np.int64]:
            """Return where `sample` leads from each state, and refute a move that goes astray."""
            after, _ = self.circuit.step(states, self.inputs(valid=1, sample=sample))
            found = [
                ALARM if alarm and not sample else index.get(state.tobytes())
                for state, alarm in zip(after, self.decisions(after), strict=True)
            ]
            if None in found:
                raise RefutedError(f"from a count of {count[found.index(None)]} it goes astray")
            return np.array(found)

        return MatchTransitions(moves(0), moves(1))
