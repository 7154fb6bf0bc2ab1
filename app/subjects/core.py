"""A core as the subject of an analysis or a check."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from fewbits.design.monitors.learning import monitor_figures
from fewbits.exact.figures import Figures
from fewbits.exact.scenario import Scenario
from fewbits.exact.tables import analyzable, machine
from fewbits.golden.lfsr import Draws
from fewbits.spec.cases import Case
from fewbits.spec.core import Core
from fewbits.spec.errors import InputError
from fewbits.spec.monitor import Monitor
from fewbits.spec.requirement import Requirement
from fewbits.subjects.monitoring import provenance
from fewbits.subjects.subject import Conditions, Subject

MAX_STATES_WITH_LFSR = 1 << 19


@dataclass(frozen=True, eq=False)
class CoreSubject(Subject):
    """A core, whose machine comes from its model."""

    core: Core

    @property
    def scenarios(self) -> Iterator[Scenario]:
        """Yield the core's machine, or one for each whole period next to a tick's stated one.

        Only a core with a tick port takes its period from the conditions. If a lone decider's LFSR
        is short enough, its real sequence of draws becomes part of the machine: `events` turns each
        draw into a random event, and `unrolled` adds the place among them to the state. Otherwise
        the draws are taken to be ideal.
        """
        decider = self.core.deciding
        periods = self.conditions.timing.ticks(clocks=1) if "tick" in decider.inputs else [None]
        for period in periods:
            moore = machine(decider.changed(period=period) if period else decider)
            lfsr = decider.lfsr
            if lfsr and decider is self.core and lfsr.period * moore.states <= MAX_STATES_WITH_LFSR:
                moore = moore.unrolled(moore.events(Draws(lfsr).take(lfsr.period), lfsr.width))
            yield Scenario(analyzable(moore), tick=period, rounded=len(periods) > 1)

    @property
    def bits(self) -> int:
        """Those of the decider's register."""
        return self.core.deciding.register_bits

    def notes(self, figures: Figures) -> Iterable[str]:
        """Give the core's own remarks, and say if its random draws are taken to be ideal.

        A machine has several `chances` only if it still has random events, so its LFSR was not
        unrolled.
        """
        yield from self.core.remarks
        if len(self.nominal.machine.chances) > 1:
            yield "The figures take the LFSR's draws to be ideally random."

    @property
    def constants(self) -> dict[str, object]:
        """The core's keys, with a list of one number as that number."""
        values = {each.name: getattr(self.core, each.name) for each in fields(self.core)}
        return {key: value[0] if _is_single(value) else value for key, value in values.items()}

    def with_constants(self, values: Mapping[str, int]) -> Self:
        """Give the core with other values for some keys, as a list of one where it has that."""
        keys = {
            key: (value,) if _is_single(getattr(self.core, key)) else value
            for key, value in values.items()
        }
        return replace(self, core=self.core.changed(**keys))


@dataclass(frozen=True, eq=False)
class MonitorSubject(CoreSubject):
    """A monitor, whose decider reads a predictor's hits. Its times are partly simulated."""

    core: Monitor
    reads_only_samples = False

    def figures(self, scenario: Scenario, cases: Sequence[Case] = (), **options: Any) -> Figures:
        """Prepare the monitor's figures, with each case's p as how predictable the source is.

        Other `cases` than the conditions' are given only for `--burst`, so they are refused.
        """
        if cases:
            raise InputError(
                "a monitor judges hits, so --burst does not apply; analyze its decider alone"
            )
        super().figures(scenario)  # which refuses cases that do not match the decider
        return monitor_figures(self.core, self.conditions.cases)

    def notes(self, figures: Figures) -> Iterable[str]:
        """Say too which figures are exact, and which are simulated."""
        return (*super().notes(figures), *provenance(self.core, figures))


def core_subject(conditions: Conditions, core: Core) -> CoreSubject:
    """Make the kind of subject that `core` is."""
    if isinstance(core, Monitor):
        return MonitorSubject(conditions, core)
    return CoreSubject(conditions, core)


def _is_single(value: object) -> bool:
    return isinstance(value, tuple) and len(value) == 1


def require_fit(core: Core, asked: Requirement) -> None:
    """Refuse a core that cannot be wired up as the requirement says.

    `deciding` is the decider inside a bank or a monitor, or else the core. The requirement's tick
    need not be a whole number of words, and the core's period may be either whole neighbour.
    """
    decider = core.deciding
    if (word := decider.word) != asked.word:
        raise InputError(
            f"the requirement has word = {asked.word}, and the core takes {word} a clock; "
            "make the two agree"
        )
    if asked.word > 1 and decider.input != asked.input:
        raise InputError(
            f"the requirement has input = {asked.input}, and the core {decider.input}; "
            "make the two agree"
        )
    if decider.latch != asked.latch:
        has, lacks = ("core", "requirement") if decider.latch else ("requirement", "core")
        raise InputError(f"the {has} has latch = true, and the {lacks} does not; give it to both")
    if asked.synchronize and not decider.synchronize:
        raise InputError(
            "the requirement has synchronize = true, and the core does not; "
            "add synchronize=true to the core, or design it again"
        )
    if "tick" in decider.inputs and (period := getattr(decider, "period", 0)):
        if asked.tick is None:
            raise InputError(
                "the core has a tick port, and the requirement has no tick; "
                f'say how often it comes, as in tick = "{period} clocks"'
            )
        if period not in asked.timing.ticks(clocks=1):
            raise InputError(
                f"the requirement has a tick every {asked.tick:,.10g} clocks, "
                f"and the core every {period:,}; make the two agree"
            )
