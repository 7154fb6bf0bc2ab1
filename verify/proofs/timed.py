"""Proofs about a decider with a timer, at its real period and its real width.

The timer and the front end are proved with decision diagrams. That leaves a machine which hears
only counts and ticks, and is small enough to compare with the analyzed one state by state.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.machine import Machine
from fewbits.exact.paths import NEVER, distances_to, spell_runs
from fewbits.spec.errors import InputError
from fewbits.spec.star import Star
from fewbits.spec.timed import Worded
from fewbits.spec.window import Window
from fewbits.verify.extract.circuit import UNKNOWN, all_codes, numbers, trits
from fewbits.verify.proofs.claim import Claim
from fewbits.verify.proofs.decider import MAX_CASES, MAX_REGISTER_BITS
from fewbits.verify.proofs.diagrams import Formula, Number, either
from fewbits.verify.proofs.equivalence import telling_input
from fewbits.verify.proofs.gates import Check, Gates, RefutedError, require
from fewbits.verify.proofs.parts import TIMERS, Parts, nodes
from fewbits.verify.proofs.words import FrontEnd


def is_long(core: Window | Star) -> bool:
    """Whether its position is better taken as a timer than walked.

    That needs a count which would stop at its limit even if the block went on.
    """
    limit = core.cuts[-1] if isinstance(core, Window) else core.count_limit
    return core.register_bits > MAX_REGISTER_BITS and limit < core.length


class TimedProof:
    """What holds for `gates`, given that `model` is the machine that was analyzed."""

    first = 0
    """The timer's first count."""
    timers: tuple[str, ...] = TIMERS
    """The names that the timer's register can have."""
    idle_word = "an empty word"
    """What a tick takes in place of a sample while `valid` is low."""

    def __init__(self, gates: Gates, model: Machine) -> None:
        core = gates.core
        # The gates begin behind any synchronizer.
        model = replace(model, delay=model.delay - core.synchronizer_bits)
        self.gates, self.model, self.parts = gates, model, Parts(gates, self.timers)
        self.diagrams = self.parts.diagrams
        if (bits := len(self.parts.machine)) > MAX_REGISTER_BITS:
            raise InputError(
                f"beside a timer, proofs take up to {MAX_REGISTER_BITS} bits, not {bits}"
            )
        self.front_end = FrontEnd(
            self.parts, model, isinstance(core, Worded) and core.input == "count"
        )
        if (cases := 2 * len(self.front_end.examples) << bits) > MAX_CASES:
            raise InputError(f"this proof has {cases:,} cases, and the limit is {MAX_CASES:,}")
        self._tick_period = core.tick_period if isinstance(core, Worded) else None

    def claims(self) -> list[Claim]:
        return list(self.gates.claims(self.checks()))

    def checks(self) -> Iterator[Check]:
        states = self.gates.states
        idle = "valid and tick" if self._tick_period else "valid"
        yield "hold", f"With {idle} low the state stays", states, self._hold
        unit = "ticks" if self._tick_period else "valid clocks"
        yield "timer", f"Each period is {self.period} {unit}", states, self._timer
        if self._tick_period:
            statement = f"With valid low, a tick acts as it does beside {self.idle_word}"
            yield "tick", statement, states, self._tick
        if self.model.word > 1 or self.model.delay:
            late = f", {self.model.delay} valid clocks later" if self.model.delay else ""
            statement = f"It hears only how many ones a word has{late}"
            yield "word", statement, f"every word of {self.model.word}", self.front_end.check
        scope = "every sequence of words and ticks"
        yield "machine", "It decides as the analyzed machine does", scope, self.machine
        yield "recovery", "Some samples lead back to a state in use", states, self.recovery

    @property
    def period(self) -> str:
        return f"{self._counts:,}"

    @cached_property
    def last(self) -> Number:
        """The timer's last count."""
        return self.diagrams.constant(self._counts - 1, self._counts.bit_length())

    @cached_property
    def timer_in_use(self) -> Formula:
        return self.diagrams.at_least(self.last, self.parts.now(self.parts.timer))

    def timer_at(self, *, due: bool) -> tuple[int, dict[str, int]]:
        """A count and port values with which the machine heeds a tick, or does not."""
        return self._counts - 1 if due else self.first, {"tick": due}

    @property
    def _counts(self) -> int:
        return (self.model.period or 1) // (self._tick_period or 1)

    def _hold(self) -> None:
        parts = self.parts
        for place in range(len(parts.circuit.registers)):
            (after,), (before,) = (
                parts.after([place], parts.driven(valid=0, tick=0)),
                parts.now([place]),
            )
            (name,) = self.gates.netlist.names_of([parts.circuit.registers[place]])
            self.diagrams.require(after.equiv(before), f"{name} can move")

    def _timer(self) -> None:
        parts, diagrams = self.parts, self.diagrams
        timer, first = parts.now(parts.timer), diagrams.constant(self.first, 1)
        start = list(parts.at_reset(parts.timer).values())
        diagrams.require(diagrams.equal(start, first), "the timer starts within a period")
        (counted,) = parts.input("tick") or parts.input("valid")
        due, covered = diagrams.at_least(timer, self.last), parts.running & self.timer_in_use
        expected = either(counted, either(due, first, diagrams.following(timer)), timer)
        counts = diagrams.equal(parts.after(parts.timer), expected)
        diagrams.require(covered.imp(counts), "it miscounts", timer=timer)
        valid = parts.driven(valid=1)
        heeding, waiting = (
            parts.after(parts.machine, valid, self._held_timer(due=each)) for each in (True, False)
        )
        expected = either(due & (counted if self._tick_period else diagrams.true), heeding, waiting)
        heeds = diagrams.equal(parts.after(parts.machine, valid), expected)
        diagrams.require(self.timer_in_use.imp(heeds), "the machine ticks out of turn", timer=timer)

    def _held_timer(self, *, due: bool) -> dict[int, Formula]:
        count, ports = self.timer_at(due=due)
        timer = self.parts.timer
        return self.parts.held(nodes(timer), trits(count, len(timer))) | self.parts.driven(**ports)

    def _tick(self) -> None:
        parts = self.parts
        empty = parts.held(parts.heard, self.front_end.quiet.heard) | parts.driven(valid=1, tick=1)
        alone = parts.after(parts.machine, parts.driven(valid=0, tick=1))
        same = self.diagrams.equal(alone, parts.after(parts.machine, empty))
        self.diagrams.require(same, "it acts otherwise", state=parts.now(parts.machine))

    def machine(self) -> None:
        self.compare(self._hardware, self.model)

    def recovery(self) -> None:
        parts, diagrams = self.parts, self.diagrams
        timer, after = (
            parts.now(parts.timer),
            parts.after(parts.timer, parts.driven(valid=1, tick=1)),
        )
        restarts = diagrams.equal(after, diagrams.constant(self.first, 1))
        advances = restarts | diagrams.equal(after, diagrams.following(timer))
        diagrams.require(parts.running.imp(advances), "it can stay out of step", timer=timer)
        for hardware in self.tables():
            in_use = self.gates.in_use(hardware)
            require(distances_to(_periods(hardware), in_use) != NEVER, "it never comes back")

    def tables(self) -> list[Machine]:
        return [self._hardware]

    def compare(self, hardware: Machine, model: Machine) -> None:
        self.gates.require_rising_edges()
        heard = telling_input(hardware, self.as_heard(model))
        if heard is not None:
            ones = spell_runs(self.front_end.examples[index].ones for index in heard)
            when = f"after the counts {ones}, for some ticks" if heard else "at reset"
            raise RefutedError(f"the decision differs {when}")

    def as_heard(self, model: Machine) -> Machine:
        """With a letter for each of the front end's examples."""
        return replace(model, moves=model.moves[:, [it.letter for it in self.front_end.examples]])

    @cached_property
    def _hardware(self) -> Machine:
        return self.tabulate(self.model.period, {})

    def tabulate(self, period: int | None, ports: Mapping[str, int]) -> Machine:
        """The small machine, with a state for each value of its registers."""
        parts, circuit, examples = self.parts, self.gates.circuit, self.front_end.examples
        start = int(numbers(circuit.initial[parts.machine]))
        states = np.full((1 << len(parts.machine), len(circuit.registers)), UNKNOWN, np.uint8)
        states[:, parts.machine] = all_codes(len(parts.machine))
        decisions = self.gates.decisions(states)
        events = (False, True) if period else (True,)
        moves = np.empty((len(states), len(examples), len(events)), np.int32)
        for index, event in np.ndindex(moves.shape[1:]):
            count, timing = self.timer_at(due=events[event])
            states[:, parts.timer] = trits(count, len(parts.timer))
            states[:, parts.stages] = examples[index].state[parts.stages]
            inputs = self.gates.inputs(valid=1, sample=examples[index].word, **{**ports, **timing})
            after = circuit.step(states, inputs)[0][:, parts.machine]
            require((after != UNKNOWN).all(axis=1), "a word leads to x")
            moves[:, index, event] = numbers(after)
        return Machine(moves, decisions, start, period=period)


def _periods(machine: Machine) -> NDArray[np.int32]:
    """Where a whole period of each letter leads from each state, found by doubling."""
    before = np.indices(machine.moves.shape[:2], np.int32)[0]
    stride, clocks = machine.moves[:, :, 0], (machine.period or 1) - 1
    for place in range(clocks.bit_length()):
        if clocks >> place & 1:
            before = np.take_along_axis(stride, before, axis=0)
        stride = np.take_along_axis(stride, stride, axis=0)
    return np.take_along_axis(machine.moves[:, :, -1], before, axis=0)
