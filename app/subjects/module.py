"""A user's module as the subject of an analysis or a check.

`scenarios.first` is the nearest to the stated timing. A scenario's `extraction` is the machine as
it was found in the gates, and its `running` is the module between resets.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Self

import numpy as np

from fewbits.exact.figures import Figures
from fewbits.exact.paths import closed_set_names
from fewbits.exact.power_up import fates
from fewbits.exact.scenario import Scenario
from fewbits.requirements.module import chances_of
from fewbits.spec.cases import Case
from fewbits.spec.errors import InputError
from fewbits.spec.wiring import Wiring
from fewbits.subjects.subject import Conditions, Subject
from fewbits.verify.extract.elaboration import elaborate, parameter_defaults
from fewbits.verify.extract.gaps import MOST_IDLE_CLOCKS
from fewbits.verify.extract.lowering import glitching_latch, latch_remarks
from fewbits.verify.extract.netlist import Netlist
from fewbits.verify.extract.roles import Pins, Roles, connect
from fewbits.verify.extract.scenarios import ModuleScenario, Scenarios
from fewbits.verify.extract.search import MAX_STATES
from fewbits.verify.extract.sources import Sources
from fewbits.verify.extract.states import FEW_STATES
from fewbits.verify.extract.vhdl.translation_check import check_translation
from fewbits.verify.extract.wired import Wired

log = logging.getLogger(__name__)

_GIVE_CLOCK_RATE = (
    'give the clock as clock_rate = "50MHz" or --clock-rate, which equals rate if there are no gaps'
)


@dataclass(frozen=True, eq=False)
class ModuleSubject(Subject):
    """A module, whose machine comes from its gates.

    Up to `whole_up_to` states, a long counter's values are searched with the rest.
    """

    sources: Sources
    wiring: Wiring
    whole_up_to: int = FEW_STATES

    @classmethod
    def of(cls, conditions: Conditions, module: Any, include: Any = (), **wiring: Any) -> Self:
        """Open a module's files or an Amaranth design, with the options of `Wiring`."""
        return cls(conditions, Sources.of(module, include), Wiring(**wiring))

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's files, which no output may replace."""
        return tuple(self.sources.paths.values())

    @cached_property
    def netlist(self) -> Netlist:
        """The module's flat gates."""
        log.info("Reading the module")
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(elaborate, self.sources, self.wiring.top, self.wiring.param)
            # The analysis needs these next, and they take as long to load as Yosys takes to read.
            for name in ("scipy.sparse.csgraph", "scipy.special"):
                import_module(name)
            return reading.result()

    @cached_property
    def pins(self) -> Pins:
        """The nets that play each role.

        `quiet` is the symbol that the input carries during a reset or a clear.
        """
        cases, word, input_, timing, latch = self.conditions
        chances = chances_of(self.wiring, len({case.decision for case in cases}))
        stated: dict[str, Any] = vars(self.wiring) | {"chance": chances, "input": input_}
        roles = Roles(**stated, word=word, quiet=cases[0].likelier, tick=timing.tick, latch=latch)
        return connect(self.netlist, roles, cases[0].alphabet)

    @cached_property
    def wired(self) -> Wired:
        """The gates behind the decision."""
        return Wired(self.netlist, self.pins)

    @cached_property
    def scenarios(self) -> Scenarios:
        """One for each gap, rounding and phase that can matter."""
        log.info("Finding its states")
        return Scenarios(self.wired, self.conditions.timing, self.whole_up_to)

    @cached_property
    def nominal(self) -> ModuleScenario:
        """The first scenario, which `analyze` takes, from every start that unset registers allow.

        The long run must be the same from all of them. If they do not even begin with the same
        decision, figures from reset would mean nothing, so the long run must have every decision.
        """
        scenario = self.scenarios.first
        if not self._unset or (len(set(scenario.least.starts)) == 1 and not scenario.shows_x):
            return scenario
        least = scenario.least
        if all(len(set(names) - {-1}) == 1 for names in fates(least, self.conditions.cases)):
            if np.ptp(least.decisions[least.starts]) == 0 and not scenario.shows_x:
                return scenario
            if set(least.decisions[closed_set_names(least.edges) >= 0]) == set(least.decisions):
                return replace(scenario, knows_its_start=False)
        raise InputError(
            f"there is no reset or initial value for {self._unset}, "
            "and the figures depend on what is there at power-up; give it one or the other"
        )

    @property
    def bits(self) -> int:
        """The flip-flops behind the decision."""
        return self.wired.circuit.state_bits

    @property
    def reads_only_samples(self) -> bool:
        """Whether it has no other random input."""
        return not self.pins.random

    def figures(self, scenario: Scenario, cases: Sequence[Case] = (), **options: Any) -> Figures:
        """Prepare the figures, but refuse a latched alarm that can fall, or an output that stays x.

        They are for the conditions' cases, unless others are given. With more than two decisions,
        an alarm that falls is left to the verdict, as a fault.
        """
        has_levels = any(case.decision > 1 for case in self.conditions.cases)
        if self.conditions.latch and not (has_levels or scenario.analyzable.keeps(1)):
            raise InputError(
                f"the requirement has latch = true, and with {scenario} the module's alarm can "
                "fall; leave out latch if it is meant to, or hold what clears it with --set"
            )
        if scenario.shows_x:
            running = self.scenarios.first.extraction.running
            ends = fates(running.machine, cases or self.conditions.cases)
            if any(running.graph.shows_x[names >= 0].any() for names in ends):
                raise InputError(
                    f"in some case nothing ever gives {self._unset} a known value; "
                    "give it a reset or an initial value"
                )
        return super().figures(scenario, cases, **options)

    def notes(self, figures: Figures) -> Iterator[str]:
        """Yield notes on how the module was read, which do not depend on the `figures`.

        They are on any cut, any VHDL, its latches, the counter that was taken for its timer, an
        output that never changes, its start values and reset, and when its output is read.
        """
        found = self.scenarios.first.extraction
        if cut := ", ".join(pin.name for pin in self.pins.cut):
            yield f"The module is cut at {cut}. The logic in front of that is left out."
        yield from self.translation_notes
        yield from latch_remarks(self.netlist, self.wired.circuit.registers)
        if found.machine.period and (timer := self.netlist.names_of(found.running.graph.counter)):
            yield f"The timer is the register {' with '.join(timer)}, at its full length."
        if found.outputs.max() == found.outputs.min():
            yield "The output never changes. Check any --set, and the ! of an active-low port."
        if self._unset:
            yield (
                f"There is no reset or initial value for {self._unset}. Figures from reset "
                "or from the worst state are the worst over its values, or else left out."
            )
        if self.wired.reset_needs_valid:
            yield "Some registers are reset only while valid is high, so it was high during reset."
        if found.reads_early:
            yield "The output depends on the present sample, and is read just before the edge."

    @cached_property
    def translation_notes(self) -> Iterable[str]:
        """Compare our circuit with GHDL's simulation of a VHDL module, and return any remarks.

        It raises if the two differ, and Verilog gets no remarks.
        """
        return check_translation(self.netlist, self.pins)

    def assumptions(self) -> Iterator[str]:
        """Say what the nominal scenario takes for granted on ticks and gaps."""
        scenario = self.nominal
        if scenario.tick:
            yield f"{self.pins.tick_port.name} comes on the last of every {scenario.tick:,} clocks."
        if scenario.clocks > 1:
            rounded = ", and periods are rounded to whole samples" * scenario.rounded
            yield f"A sample comes every {scenario.clocks:,} clocks{rounded}."
        if scenario.skew:
            yield "A wrong episode counts in whole samples, and may be one longer or shorter."
        if scenario.flickers:
            yield "A value that the output only passes through counts for the whole of its sample."
        if scenario.caveat:
            yield f"The figures are those of one possible run, since {scenario.caveat}."
        if self._has_open_gaps:
            yield (
                "The state also moves while valid is low, or the output does; the figures take a "
                "sample every clock. Give --clock-rate if there are gaps."
            )

    def remedy(self) -> str:
        """Say what would decide between scenarios that disagree.

        If gaps can matter and their length is not known, that is the clock rate. The advice then
        names the registers that move on an idle clock, or else the ports that can act on one. If
        registers still move after the longest gap that is tried, no verdict is possible, and this
        raises. Otherwise the scenarios differ only in a period's place or rounding.
        """
        if not self._has_open_gaps:
            return (
                f"give {self._unset} a reset or an initial value"
                if self._unset
                else super().remedy()
            )
        gaps, valid = self.scenarios.gaps, self.pins.valid.name
        if moving := ", ".join(gaps.moving_after(MOST_IDLE_CLOCKS)):
            raise InputError(
                f"cannot tell: {moving} can keep changing while {valid} is low, so the "
                f"verdict depends on the gaps between samples; {_GIVE_CLOCK_RATE}"
            )
        pins = self.pins
        ports = (each.name for each in (pins.tick_port, pins.clear, pins.decision) if each.bits)
        acting = " or ".join(gaps.moving_after(0) or ports)
        return f"what {acting} does while {valid} is low matters, so {_GIVE_CLOCK_RATE}"

    def caveat(self) -> str | None:
        """Name a latch whose gate can glitch, since the analysis takes it to hold its value."""
        return glitching_latch(self.netlist, self.wired.circuit.registers)

    def refined(self) -> Self | None:
        """Give the subject with a slower analysis that leaves less in doubt, or None.

        A long counter was taken for a timer, so the machine has a `period`. If all its states fit
        in `MAX_STATES` after all, and that limit was not yet used, they are searched whole.
        """
        machine = self.scenarios.first.machine
        is_short = machine.period and machine.whole_states <= MAX_STATES > self.whole_up_to
        return replace(self, whole_up_to=MAX_STATES) if is_short else None

    @property
    def constants(self) -> dict[str, object]:
        """The top module's parameters or generics."""
        return parameter_defaults(self.sources, self.wiring.top) | self.wiring.param

    def with_constants(self, values: Mapping[str, int]) -> Self:
        """Give the module with other values for some parameters."""
        return replace(self, wiring=replace(self.wiring, param={**self.wiring.param, **values}))

    @property
    def _unset(self) -> str:
        """The names of any registers whose lack of a start value matters."""
        return ", ".join(self.scenarios.first.extraction.running.unset)

    @property
    def _has_open_gaps(self) -> bool:
        """Whether gaps in `valid` can matter, and no clock rate says how long they are."""
        return self.conditions.timing.clocks is None and self.scenarios.longest_gap != 0
