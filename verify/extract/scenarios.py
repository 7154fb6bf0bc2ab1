"""The machines that a module is, for each way in which samples and ticks can fall among its clocks.

Where idle clocks soon bring it to rest, they are unrolled into the circuit. Otherwise its machine
is found clock by clock, and then stepped from sample to sample.

The *junk* in a gap is tried as the first symbol and, if the module reads it, as the last (−1) too.
An output *flickers* if it can change twice between two samples.

`timing.clocks` is the clocks to a sample, or None without a clock rate. It need not be whole, and
`whole_neighbours` gives the whole numbers on both sides, the nearer first. A `Step` is the clock of
a sample and so many idle ones, and its `tick` is in steps. A scenario's is in clocks.

Scenarios with the same clocks, tick and `setting` are views of one run. One is `composed` if its
steps were put together from single clocks, and `rounded` if it only stands next to what was stated.
A `caveat` says why it can show a miss but no pass. `skew` is the part of a step by which a wrong
episode can be longer or shorter than it looks. It `can_be_replayed` if a bench that holds each
sample, and reads as a step ends, sees the same.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import product

import numpy as np

from fewbits.exact.clocks import Clocked, Sampled, from_outputs
from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.phases import in_order_of_phase
from fewbits.exact.scenario import Scenario
from fewbits.exact.tables import analyzable
from fewbits.exact.timed_machine import TimedMachine
from fewbits.exact.timers.one_period import pruned
from fewbits.exact.timers.timed import MAX_DENSE_STATES
from fewbits.spec.timing import Timing, whole_neighbours
from fewbits.verify.extract.clearing import Clearing, first_fault
from fewbits.verify.extract.gaps import Gaps
from fewbits.verify.extract.machine import Extraction, extract
from fewbits.verify.extract.running import Step
from fewbits.verify.extract.wired import Wired

WORTH_MERGING = 2
"""The least factor by which merging must shrink a machine for the analysis to take that one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ModuleScenario(Scenario):
    """A scenario of a module, with the `extraction` that its machine comes from."""

    extraction: Extraction

    @property
    def shows_x(self) -> bool:
        """Whether the output is x for a while, since too many registers lack a start value."""
        return bool(self.extraction.running.graph.shows_x.any())

    def __str__(self) -> str:
        x_as = f", and an unknown output read as {self.extraction.running.wired.x_as},"
        return super().__str__() + x_as * self.shows_x

    @cached_property
    def machine(self) -> Machine:
        """The machine with only the states that it can reach."""
        return pruned(self.unpruned)

    @cached_property
    def analyzable(self) -> Machine:
        """The machine with its equal states merged, if that pays.

        A shift register has few states that differ, and all of its own are too densely connected.

        `tables.analyzable` puts it in a form that the analysis can take, or refuses it. `least` is
        the merged machine, and `in_order_of_phase` only renumbers states.
        """
        if isinstance(machine := self.machine, TimedMachine):
            if machine.states > MAX_DENSE_STATES:
                # Pruning would tell apart the values of a count by how late in a period they come.
                machine = pruned(minimized(self.unpruned)[0])
            return analyzable(machine, keeps_timer=True)
        is_worth_it = self.least.states * WORTH_MERGING <= self.machine.states
        return analyzable(in_order_of_phase(self.least if is_worth_it else self.machine))

    def resets(self) -> Iterator[tuple[str, int]]:
        """Yield the highest decision after power-up, and after a reset from any running state.

        Each comes after the words that introduce it in a message. A module with no reset port gives
        its lowest at power-up. `after_reset` is None if a reset leaves nothing of an earlier state.
        """
        found = self.extraction
        at_power_up = found.machine.decisions[found.machine.starts]
        # Without a reset, a start value that nobody gave is no fault.
        worst = max if found.running.wired.pins.reset.bits else min
        yield "it resets to", int(worst(at_power_up))
        if found.after_reset is not None:
            yield "a running module can reset to", int(found.after_reset.max())

    def clear_fault(self) -> str | None:
        """Give the first way in which `clear` fails, or None, as it is without such a port."""
        running = self.extraction.running
        return first_fault(running, self.clocks - 1) if running.wired.pins.clear.bits else None


@dataclass(frozen=True, eq=False)
class Scenarios:
    """All that `timing` leaves open, beginning with the nearest to it.

    Without a clock rate, those are the gaps in `valid` that make a difference, as long as the
    module comes to rest in them.

    Where idle clocks are unrolled, a long counter becomes a timer only beyond `whole_up_to` states.
    """

    wired: Wired
    timing: Timing
    whole_up_to: int

    def __iter__(self) -> Iterator[ModuleScenario]:
        """Yield the scenario of each timing, and where the output is x, of each reading of that.

        Reading it as right throughout is the best that can be, and as wrong the worst.
        """
        yield from self._timings()
        if not self.first.shows_x:
            return
        for x_as in range(1, max(self.first.machine.decisions.max() + 1, 2)):
            other = replace(self, wired=Wired(self.wired.netlist, self.wired.pins, x_as))
            yield from (replace(each, rounded=True) for each in other._timings())

    def _timings(self) -> Iterator[ModuleScenario]:
        """Yield the scenarios for each rounding of the clocks to a sample and to a tick.

        Without a clock rate, each gap up to the longest that matters follows.
        """
        ratios = whole_neighbours(self.timing.clocks or 1)
        for clocks in ratios:
            ticks = self._ticks(clocks)
            for tick in ticks:
                for scenario in self._at(clocks, tick):
                    is_rounded = len(ticks) > 1 or (len(ratios) > 1 and scenario.composed)
                    yield replace(scenario, rounded=True) if is_rounded else scenario
        if self.timing.clocks is None and self.longest_gap:
            for idle, tick in product(range(1, self.longest_gap + 1), self._ticks(1)):
                yield from self._with_gap(idle, tick)

    @cached_property
    def first(self) -> ModuleScenario:
        """The scenario that is nearest to what was stated, with no gaps unless they were."""
        return next(iter(self))

    @cached_property
    def gaps(self) -> Gaps:
        """What the module does while valid is low."""
        return Gaps(self.wired, self.wired.power_up[np.newaxis])

    @cached_property
    def longest_gap(self) -> int | None:
        """The longest gap in `valid` that need be tried, or None if the module keeps moving.

        A module with `clear` gets at least one idle clock, so that clear is tried in a gap too.
        One with a tick gets one more, so that a tick can find it at rest.

        A module without `valid` has no gaps, and gets 0.
        """
        pins = self.wired.pins
        if not pins.valid.bits:
            return 0
        longest = self.gaps.longest_distinct
        return None if longest is None else max(longest + pins.tick_port.width, pins.clear.width)

    @cached_property
    def _extraction(self) -> Callable[[Step, int], Extraction]:
        """Does as `_with_cleared_starts`, once for each step and limit."""
        return cache(partial(_with_cleared_starts, self.wired))

    def _ticks(self, clocks: int) -> list[int] | list[None]:
        return self.timing.ticks(clocks) if self.wired.pins.tick_port.bits else [None]

    def _with_gap(self, idle: int, tick: int | None) -> Iterator[ModuleScenario]:
        """Yield the scenarios with so many `idle` clocks, and a tick every `tick` samples.

        Composing keeps the tick one free timer, which is far quicker to analyze. But a word's
        pipeline can only be taken off an unrolled step. There the tick is tried on each clock of
        the longest gap, which has all those on which it can act differently.
        """
        clocks = idle + 1
        if tick and self.wired.pins.roles.word == 1:
            yield from self._at(clocks, tick * clocks)
            return
        for tick_on in range(clocks if tick and idle == self.longest_gap else 1):
            yield from self._unrolled(Step(idle, tick=tick, tick_on=tick_on), clocks)

    def _at(self, clocks: int, tick: int | None) -> Iterator[ModuleScenario]:
        """Yield the scenarios with a sample every so many `clocks`, and a tick every `tick` clocks.

        The idle clocks are unrolled if there are none, or if the module comes to rest in them and
        has no tick. Otherwise the machine of single clocks is found, and its moves are composed.

        `Clocked` does that, and divides a timer's period by `ratio`, the unrounded clocks to a
        sample, or by `clocks` if that is None.
        """
        has_valid = bool(self.wired.pins.valid.bits)
        if clocks == 1:
            return self._unrolled(Step(tick=tick), clocks)
        if has_valid and self.longest_gap is not None and tick is None:
            return self._unrolled(Step(min(clocks - 1, self.longest_gap)), clocks)
        # A timer is set aside however short it is, so that its end can be put on each clock.
        found = self._extraction(Step(any_valid=has_valid, tick=tick), 1)
        machine = pruned(found.machine)
        # A tick's period was scaled with the rounded clocks, and a held sample counts on each.
        ratio = self.timing.clocks if has_valid and tick is None else None
        return self._composed(
            ModuleScenario(machine, clocks, tick, composed=True, extraction=found),
            Clocked(machine, clocks, has_valid, ratio),
        )

    def _unrolled(self, step: Step, clocks: int) -> Iterator[ModuleScenario]:
        """Yield the scenarios whose circuit has the idle clocks of `step` unrolled.

        `clocks` is the real length of a step, which can be more than was unrolled. `from_outputs`
        counts how often the output changes within each step.
        """
        idle = step.idle
        # Where a longer gap is the same, one more clock still lets more junk in.
        reads_junk = idle > 0 and self.gaps.reads_junk(idle + (idle == self.longest_gap))
        for junk in (0, -1)[: 1 + reads_junk]:
            found = self._extraction(step._replace(junk=junk), self.whole_up_to)
            tick = step.tick and step.tick * clocks
            scenario = ModuleScenario(
                found.machine, clocks, tick, setting=step.tick_on, extraction=found
            )
            if idle:
                sampled = from_outputs(found.machine, found.outputs)
                yield from self._views(scenario, sampled, reads_junk)
            else:
                yield scenario

    def _composed(self, scenario: ModuleScenario, clocked: Clocked) -> Iterator[ModuleScenario]:
        """Yield the scenarios whose steps are composed from the machine of single clocks.

        `Clocked.sampled` gives one machine for each place of a period's end within a step, and for
        each rounding of the periods. Their index is the scenario's `setting`.
        """
        reads_junk = clocked.reads_junk
        for junk in (0, -1)[: 1 + reads_junk]:
            for setting, sampled in enumerate(clocked.sampled(junk)):
                composed = replace(scenario, setting=setting, rounded=not sampled.is_exact)
                yield from self._views(composed, sampled, reads_junk)

    def _views(
        self, scenario: ModuleScenario, sampled: Sampled, reads_junk: bool
    ) -> Iterator[ModuleScenario]:
        """Yield a machine as it is, or if its output flickers, at its briefest and as each step
        ends.

        At its briefest, a value that the output only passes through counts for its whole step. The
        step after it then shows an older value, which the view at each step's end makes up for.

        `sampled.spread` is the clocks from the earliest change of the output in a step to the
        latest. It `flickers_seldom` if it changes at most twice in a step, and never twice in two
        steps in a row. `merges` says that two wrong episodes can still look like one.
        """
        pins, caveat = self.wired.pins, None
        if reads_junk:
            caveat = f"the decision depends on {pins.sample.name} while {pins.valid.name} is low"
        at_rest = replace(
            scenario,
            unpruned=sampled.machine,
            caveat=caveat,
            skew=1 if sampled.flickers else min(sampled.spread / scenario.clocks, 1),
            can_be_replayed=sampled.is_exact and not (reads_junk or scenario.setting),
        )
        if not sampled.flickers:
            yield at_rest
            return
        briefest, merges = sampled.at_its_briefest
        if not sampled.flickers_seldom:
            caveat = caveat or f"{pins.decision.name} can keep changing between samples"
        at_rest = replace(at_rest, flickers=True, merges_episodes=merges, caveat=caveat)
        yield replace(at_rest, unpruned=briefest, can_be_replayed=False)
        yield at_rest


def _with_cleared_starts(wired: Wired, step: Step, whole_up_to: int) -> Extraction:
    """Find the machine for one kind of `step`, with a timer beyond `whole_up_to` states.

    The states that only a clear leads to are further starts, so that every figure covers them.
    """
    found = extract(wired, step, whole_up_to)
    new = wired.pins.clear.bits and Clearing(found.running, idle=step.idle).new_states
    return extract(wired, step, whole_up_to, new) if new else found
