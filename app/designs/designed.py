"""The result of `design`: a core, its figures, and the machines that it was compared with."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, partial
from os import cpu_count
from typing import Any

from fewbits.design.buckets import ideal_cusum
from fewbits.design.choose import Choice
from fewbits.design.family import Candidate
from fewbits.design.goal import Goal
from fewbits.designs.between import Between, between_cases, flapping
from fewbits.designs.captured import CaptureReplay
from fewbits.exact.chain import Chain
from fewbits.exact.deadline import Deadline
from fewbits.exact.limit import least_bits
from fewbits.exact.powers import on_one_thread
from fewbits.judging.analysis import Analysis, for_json
from fewbits.judging.analyzing import analyze_saved
from fewbits.judging.verdict import Check, checked
from fewbits.spec.bounds import AverageError, Chatter, Reading, Within
from fewbits.spec.core import Core
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved
from fewbits.synth.targets import CHIPS, Size, Target, target


@dataclass(frozen=True, eq=False, repr=False)
class DesignedCore(Saved):
    """A core that `design` made. Every verb takes one in place of a core."""

    requirement: Requirement

    @property
    def target(self) -> Target:
        """Return the technology of the requirement's device, or the default one."""
        return target(self.requirement.device)

    @property
    def size(self) -> Size:
        """Return what the whole core takes on the target."""
        return _size(self.target, self.core)

    @property
    def cells(self) -> int | None:
        """Count the core's logic cells, on a target that has those."""
        return self.size.cells

    @property
    def clock_rate(self) -> float | None:
        """Return the clock that the core needs, in hertz, if a rate was given.

        That is the one that was stated, or else has one word on each edge. A programmable core
        needs the fastest among its `settings`.
        """
        asked = [each.requirement for each in self.settings] or [self.requirement]
        return max(each.clock_rate or (each.rate or 0) / each.word for each in asked) or None

    @cached_property
    def fmax_mhz(self) -> float | None:
        """Return the clock that the core reaches, if the requirement names a device with one."""
        from fewbits.hdl.export import export

        chip = CHIPS.get(self.requirement.device)
        return chip.placed(export(self.core, "core")).fmax_mhz if chip else None

    def as_dict(self) -> dict[str, Any]:
        """Return the core, its size and its clock, for JSON."""
        return {
            "core": str(self.core),
            "state_bits": self.core.state_bits,
            **asdict(self.size),
            "device": self.requirement.device,
            "clock_rate": self.clock_rate,
            "fmax_mhz": self.fmax_mhz,
        }

    def __repr__(self) -> str:
        return f"<Design of {self.core.state_bits:,} bits: {self.core}>"


@dataclass(frozen=True, eq=False, repr=False)
class Design(DesignedCore):
    """The smallest core found for one requirement.

    `choice` has the chosen decider or monitor. `replays` are what it does with each capture that
    the requirement names.
    """

    choice: Choice
    replays: tuple[CaptureReplay, ...] = ()
    is_monitor: bool = False

    @cached_property
    @on_one_thread
    def candidates(self) -> list[Candidate]:
        """List the chosen machine, and then those to compare it with, which may take a search."""
        return [self.choice.chosen, *self.choice.comparisons()]

    @cached_property
    def analysis(self) -> Analysis:
        """Return what `analyze` gives for the core.

        The search's figures are reused if they are full chains on bits, and so not those that it
        takes block by block or with pooled symbols.
        """
        figures = self.choice.chosen.figures
        is_whole = isinstance(figures.chains[0], Chain) and self.core.alphabet == 2
        return analyze_saved(self, figures=figures if is_whole else None)

    @cached_property
    def check(self) -> Check:
        """Return each bound, with the figure that the core has."""
        return checked(self.requirement, self.choice.chosen.figures)

    @cached_property
    @on_one_thread
    def between(self) -> list[Between]:
        """List what the core does under sources between its cases."""
        return (
            list(between_cases(Goal(self.requirement), self.analysis.log))
            if self._tests_rates
            else []
        )

    @cached_property
    def deadline(self) -> Deadline | None:
        """Return the longest of the deadlines that were asked for."""
        return deadline_of(self.check.readings)

    @cached_property
    def ideal_deadline(self) -> Deadline | None:
        """Return, for a core with a timer, the deadline of an ideal CUSUM test to compare with.

        The requirement sets that test's accuracy, but it needs no given tick and has no pipeline.
        The chosen core only suggests leaks to try. There is none for bursts, or where one threshold
        cannot tell the cases apart.
        """
        if not (self.choice.chosen.has_timer and self.deadline and self._tests_rates):
            return None
        ideal = ideal_cusum(
            Goal(replace(self.requirement, tick=None, stages=0)), self.choice.chosen
        )
        return deadline_of(ideal.readings) if ideal else None

    @property
    def least_bits(self) -> int | None:
        """Return Hellman and Cover's bound on the bits for this error, with any randomness.

        The error is the average that was asked for, or else the core's own. The bound is for a
        machine that compares rates, takes single samples and has no latch. Any other gets None.
        """
        asked = self.requirement
        if asked.word > 1 or asked.latch or not self._tests_rates:
            return None
        error = asked.find(AverageError)
        log_error = math.log10(error.needed) if error else self.analysis.log.log_error
        return least_bits(log_error, asked.cases)

    @cached_property
    def sizes(self) -> list[Size]:
        """List the size of each candidate on the target."""
        return sizes_of(self.target, [each.core for each in self.candidates])

    def log_figures(self, candidate: Candidate) -> dict[str, Any]:
        """Return the base-10 logarithms of the figures that candidates are compared by.

        A false alarm is a wrong episode in a case of decision 0. The deadline and the toggles are
        None unless the requirement bounds them.
        """
        figures = candidate.figures
        deadline = deadline_of(candidate.readings)
        return {
            "error": figures.log_error,
            "false_alarm_every": figures.log_false_alarm_every,
            "reaction": figures.log_reaction,
            "deadline": deadline and math.log10(max(deadline.samples, 1)),
            "toggles": self.requirement.find(Chatter) and max(figures.log_toggles.values()),
        }

    @on_one_thread
    def as_dict(self) -> dict[str, Any]:
        """Return what `design --json` prints.

        `on_one_thread` keeps the linear algebra behind the figures to a single thread.
        """
        candidates = [
            {
                "role": each.role,
                "core": str(each.core),
                "state_bits": each.core.state_bits,
                **asdict(size),
                "log10_error": for_json(each.figures.log_error, as_log=True),
                **{key: for_json(log) for key, log in self.log_figures(each).items()},
                "meets": each.meets,
            }
            for each, size in zip(self.candidates, self.sizes, strict=True)
        ]
        between = [
            {
                "source": str(source),
                "decision": self.requirement.decisions[decision],
                "share": for_json(log_share),
                "leaves_every": for_json(log_wrong_every),
            }
            for source, decision, log_share, log_wrong_every in self.between
        ]
        return {
            **super().as_dict(),
            "deadline": self.deadline and self.deadline.samples,
            "deadline_is_exact": self.deadline and self.deadline.exact,
            "ideal_deadline": self.ideal_deadline and self.ideal_deadline.samples,
            "replays": list(map(asdict, self.replays)),
            "bounds": self.check.bounds,
            **self.analysis.as_dict(),
            "between": between,
            "flapping": flapping(self.requirement, self.between),
            "least_bits": self.least_bits,
            "candidates": candidates,
        }

    @property
    def _tests_rates(self) -> bool:
        """Tell whether the core compares rates of its samples, unlike a monitor or a debouncer."""
        return not (self.is_monitor or Goal(self.requirement).is_debouncer)


def deadline_of(readings: Sequence[Reading]) -> Deadline | None:
    """Return the longest deadline among `readings`, unless one of them has none.

    Each reading has the chain that is worst for its bound. That chain has no deadline if none is
    found from which it is right with the bound's confidence.
    """
    found = [
        chain.deadline(bound.confidence, bound.needed)
        for bound, _, chain, *_ in readings
        if isinstance(bound, Within)
    ]
    return max(found) if found and all(found) else None


def sizes_of(technology: Target, cores: Sequence[Core]) -> list[Size]:
    """Synthesize `cores` side by side, and return what each takes."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(partial(_size, technology), cores))


@cache
def _size(technology: Target, core: Core) -> Size:
    from fewbits.hdl.export import export  # Amaranth is slow to import

    return technology.size(export(core, "core"))
