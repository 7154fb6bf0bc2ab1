"""The health tests' registers, from NIST SP 800-90B's steps and the small test's definition.

A `step` changes the registers in `state` in place. Its `event` is for kinds with a timer or a
random draw, and is unused here. `Registers` takes the step, each register's number of values, their
values after reset, and the decision for each value of the first register.
"""

from typing import NamedTuple

from fewbits.golden.registers import Registers, State, lookup_table, registers
from fewbits.spec.health import Health, SmallHealth

_ALARM, _REPEATED, _REPEATS, _FIRST, _SEEN, _LEFT = range(6)
_COUNT, _CANDIDATE, _MISSES = range(3)


class ApprovedStep(NamedTuple):
    """Both approved tests: the repetition count and the adaptive proportion.

    The registers are, in order: the alarm; the last sample, and how often it came in a row; the
    window's first sample, how often it came in the window, and the window's samples left.
    """

    repetition_cutoff: int
    proportion_cutoff: int
    window: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Take one sample through both tests, unless the alarm is up."""
        if state[_ALARM]:
            return
        if sample != state[_REPEATED]:
            state[_REPEATED], state[_REPEATS] = sample, 0
        if state[_LEFT] == 0:
            state[_FIRST], state[_SEEN], state[_LEFT] = sample, 0, self.window
        state[_REPEATS] += 1
        state[_SEEN] += sample == state[_FIRST]
        state[_LEFT] -= 1
        if state[_REPEATS] >= self.repetition_cutoff or state[_SEEN] >= self.proportion_cutoff:
            state[_ALARM] = 1


@registers.register
def _approved(core: Health) -> Registers:
    """Return the registers of `ApprovedStep`, which all start at 0.

    Their sizes are in its order: 2 for the alarm, which is the decision, then the repetition test's
    value and count, and then the proportion test's value, count and samples left.
    """
    rule = ApprovedStep(core.repetition_cutoff, core.proportion_cutoff, core.window)
    repetition = core.alphabet, rule.repetition_cutoff + 1
    proportion = core.alphabet, rule.proportion_cutoff + 1, rule.window
    return Registers(rule, (2, *repetition, *proportion), (0,) * 6, lookup_table([0, 1]))


class CandidateStep(NamedTuple):
    """The small test. A `patience` of 0 stands for none."""

    up: int
    down: int
    top: int
    patience: int

    def step(self, state: State, sample: int, event: int) -> None:
        """Take one match or miss, unless the alarm is up.

        A sample that equals the candidate raises the count, and `top` is the alarm. A miss lowers
        the count. If that would go below 0, or `patience` misses have come in a row, the sample
        becomes the candidate instead. Without a patience, misses are not counted.
        """
        count, misses = state[_COUNT], state[_MISSES] + (self.patience > 0)
        if count == self.top:
            return
        if sample == state[_CANDIDATE]:
            state[_COUNT], state[_MISSES] = min(count + self.up, self.top), 0
        elif count < self.down or 0 < self.patience <= misses:
            state[_COUNT], state[_CANDIDATE], state[_MISSES] = 0, sample, 0
        else:
            state[_COUNT], state[_MISSES] = count - self.down, misses


@registers.register
def _small(core: SmallHealth) -> Registers:
    """Return the count, the candidate and the misses in a row. Only the top count decides 1.

    `lookup_table` repeats each decision so many times: 0 for the `top` counts below the top, and
    then 1. Without a patience, the misses stay at 0.
    """
    rule = CandidateStep(core.up, core.down, core.top, core.patience or 0)
    decisions = lookup_table([0, 1], [core.top, 1])
    return Registers(rule, (core.top + 1, core.alphabet, core.patience or 1), (0, 0, 0), decisions)
