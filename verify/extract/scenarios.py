"""The machines that a module is, for each way in which samples and ticks can fall among its clocks.

Where idle clocks soon bring it to rest, they are unrolled into the circuit. Otherwise its machine
is found clock by clock, and then stepped from sample to sample.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from fewbits.exact.clocks import Clocked, Sampled, from_outputs
from fewbits.exact.machine import Machine
from fewbits.exact.minimal import minimized
from fewbits.exact.phases import in_order_of_phase
from fewbits.exact.tables import analyzable
from fewbits.exact.timers.one_period import pruned
from fewbits.exact.timers.timed import MAX_TIMED_STATES
from fewbits.spec.timing import Timing, whole_neighbours
from fewbits.verify.extract.gaps import Gaps
from fewbits.verify.extract.machine import Extraction, extract
from fewbits.verify.extract.running import Step, gaps_of
from fewbits.verify.extract.wired import Wired

WORTH_MERGING = 4
"""The least factor by which merging must shrink a machine for the analysis to take that one."""


@dataclass(frozen=True, eq=False)
class Scenario:
    """A module's machine, with a sample every so many `clocks` and a tick every `tick` of those.

    Scenarios that share those and their `setting` are views of one run, so a miss in any is real.
    It is `rounded` if it only stands next to what was stated. With a `caveat`, it can show a miss
    but no pass. If it `flickers`, a step counts as wrong though only one of its clocks may be.
    If it then `merges_episodes`, two wrong ones can look like one, but no more than two.
    It `can_be_replayed` if a bench that holds each sample, and reads as a step ends, sees the same.
    """

    extraction: Extraction
    unpruned: Machine
    clocks: int
    tick: int | None
    setting: int = 0
    rounded: bool = False
    flickers: bool = False
    merges_episodes: bool = False
    caveat: str | None = None
    can_be_replayed: bool = True

    @cached_property
    def machine(self) -> Machine:
        """With only the states that it can reach."""
        return pruned(self.unpruned) if self.unpruned.period else self.unpruned.reachable()

    @cached_property
    def analyzable(self) -> Machine:
        """A shift register has few states that differ, and all of its own are too tangled."""
        if self.machine.period:
            is_free = self.machine.lengths is None and self.machine.states <= MAX_TIMED_STATES
            return self.machine if is_free else analyzable(self.machine)
        is_worth_it = self.least.states * WORTH_MERGING <= self.machine.states
        return analyzable(in_order_of_phase(self.least if is_worth_it else self.machine))

    @cached_property
    def least(self) -> Machine:
        """With its equal states merged."""
        return minimized(self.machine)[0]

    @property
    def is_composed(self) -> bool:
        """Whether a step stands for clocks on any of which the module may act."""
        step = self.extraction.running.step
        has_valid = self.extraction.running.wired.pins.valid.bits
        return self.clocks > 1 and (step.any_valid or not has_valid)

    def __str__(self) -> str:
        parts = [
            "a sample on every clock"
            if self.clocks == 1
            else f"a sample every {self.clocks:,} clocks"
        ]
        return " and ".join(parts + [f"a tick every {self.tick or 0:,}"] * bool(self.tick))


@dataclass(frozen=True, eq=False)
class Scenarios:
    """All that `timing` leaves open, beginning with the nearest to it.

    Without a clock rate, those are the gaps in `valid` that make a difference, as long as the
    module comes to rest in them.
    """

    wired: Wired
    timing: Timing
    whole_up_to: int

    def __iter__(self) -> Iterator[Scenario]:
        ratios = whole_neighbours(self.timing.clocks or 1)
        for clocks in ratios:
            ticks = self._ticks(clocks)
            for tick in ticks:
                for scenario in self._at(clocks, tick):
                    is_rounded = len(ticks) > 1 or (len(ratios) > 1 and scenario.is_composed)
                    yield replace(scenario, rounded=True) if is_rounded else scenario
        if self.timing.clocks is None and self.longest_gap:
            # The tick stays on the clock of a sample.
            for idle, tick in product(range(1, self.longest_gap + 1), self._ticks(1)):
                yield from self._unrolled(idle, idle + 1, tick)

    @cached_property
    def gaps(self) -> Gaps:
        return gaps_of(self.wired, self.wired.power_up[np.newaxis])

    @cached_property
    def longest_gap(self) -> int | None:
        """The longest gap in `valid` that need be tried, or None if the module keeps moving."""
        pins = self.wired.pins
        if not pins.valid.bits:
            return 0
        longest = self.gaps.longest_distinct
        return None if longest is None else max(longest, len(pins.clear.bits))

    def extraction(self, step: Step, whole_up_to: int | None = None) -> Extraction:
        if step not in self._extractions:
            self._extractions[step] = extract(self.wired, step, whole_up_to or self.whole_up_to)
        return self._extractions[step]

    @cached_property
    def _extractions(self) -> dict[Step, Extraction]:
        return {}

    def _ticks(self, clocks: int) -> list[int] | list[None]:
        return self.timing.ticks(clocks) if self.wired.pins.tick_port.bits else [None]

    def _at(self, clocks: int, tick: int | None) -> Iterator[Scenario]:
        has_valid = bool(self.wired.pins.valid.bits)
        if clocks == 1:
            return self._unrolled(0, clocks, tick)
        if has_valid and self.longest_gap is not None and tick is None:
            return self._unrolled(min(clocks - 1, self.longest_gap), clocks, tick)
        # A timer is set aside however short it is, so that its end can be put on each clock.
        found = self.extraction(Step(any_valid=has_valid, tick=tick), whole_up_to=1)
        machine = pruned(found.machine) if found.machine.period else found.machine
        return self._composed(
            Scenario(found, machine, clocks, tick), Clocked(machine, clocks, has_valid)
        )

    def _unrolled(self, idle: int, clocks: int, tick: int | None) -> Iterator[Scenario]:
        # Where a longer gap is the same, one more clock still lets more junk in.
        heeds_junk = idle > 0 and self.gaps.heeds_junk(idle + (idle == self.longest_gap))
        for junk in (0, -1)[: 1 + heeds_junk]:
            found = self.extraction(Step(idle, junk, tick=tick))
            scenario = Scenario(found, found.machine, clocks, tick)
            if idle:
                sampled = from_outputs(found.machine, found.outputs)
                yield from self._views(scenario, sampled, heeds_junk)
            else:
                yield scenario

    def _composed(self, scenario: Scenario, clocked: Clocked) -> Iterator[Scenario]:
        heeds_junk = clocked.heeds_junk
        for junk in (0, -1)[: 1 + heeds_junk]:
            for setting, sampled in enumerate(clocked.sampled(junk)):
                composed = replace(scenario, setting=setting, rounded=not sampled.is_exact)
                yield from self._views(composed, sampled, heeds_junk)

    def _views(self, scenario: Scenario, sampled: Sampled, heeds_junk: bool) -> Iterator[Scenario]:
        """An output that flickers is seen at its briefest, and as it is when each step ends."""
        pins, caveat = self.wired.pins, None
        if heeds_junk:
            caveat = f"the decision depends on {pins.sample.name} while {pins.valid.name} is low"
        at_rest = replace(
            scenario,
            unpruned=sampled.machine,
            caveat=caveat,
            can_be_replayed=sampled.is_exact and not heeds_junk,
        )
        if not sampled.flickers:
            yield at_rest
            return
        briefest, merges = sampled.at_its_briefest
        if not sampled.flickers_seldom:
            caveat = caveat or f"{pins.decision.name} can keep changing between samples"
        at_rest = replace(at_rest, flickers=True, merges_episodes=merges, caveat=caveat)
        yield replace(at_rest, unpruned=briefest, can_be_replayed=False)
        if merges:
            yield at_rest
