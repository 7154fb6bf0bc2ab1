"""What `design` gives: a core, and all that is shown of it."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from os import cpu_count
from typing import TYPE_CHECKING, Any

from fewbits.design.buckets import ideal_cusum
from fewbits.design.choose import Candidate
from fewbits.design.goal import Goal
from fewbits.exact.behaviour import Behaviour
from fewbits.exact.deadline import Deadline
from fewbits.exact.limit import least_bits
from fewbits.exact.powers import on_one_thread
from fewbits.judging.analysis import Analysis, for_json
from fewbits.judging.analyzing import analyze_saved
from fewbits.judging.verdict import Check, checked
from fewbits.spec.bounds import AverageError, Chatter, Reading, Within
from fewbits.spec.core import Core, Decider
from fewbits.spec.monitor import Monitor
from fewbits.spec.requirement import Requirement
from fewbits.spec.saved import Saved
from fewbits.spec.timed import Timed
from fewbits.verbs.between import Between, in_the_gaps
from fewbits.verbs.captured import Replay

if TYPE_CHECKING:
    from fewbits.synth.resources import Packed


@dataclass(frozen=True, eq=False)
class Design(Saved):
    """The smallest core found. Every verb takes a design in place of a core.

    `candidates` are the chosen decider and those that it was compared with. `replays` are what
    it does with each capture that the requirement names.
    """

    requirement: Requirement
    candidates: list[Candidate]
    replays: tuple[Replay, ...] = ()

    @cached_property
    def analysis(self) -> Analysis:
        figures = self.candidates[0].trial.figures
        is_whole = isinstance(figures.behaviours[0], Behaviour) and self.core.alphabet == 2
        return analyze_saved(self, figures=figures if is_whole else None)

    @cached_property
    def check(self) -> Check:
        """Each bound, with the figure that the core has."""
        return checked(self.requirement, self.candidates[0].trial.figures)

    @cached_property
    def between(self) -> list[Between]:
        has_no_gaps = isinstance(self.core, Monitor) or self._is_debouncer
        return [] if has_no_gaps else list(in_the_gaps(self.analysis.log))

    @property
    def deadline(self) -> Deadline | None:
        """The longest of those that were asked for."""
        return deadline_of(self.check.readings)

    @cached_property
    def ideal_deadline(self) -> Deadline | None:
        """That of an ideal CUSUM test that is as accurate, to set beside a machine with a timer."""
        if not (isinstance(self.core.deciding, Timed) and self.deadline) or self._is_debouncer:
            return None
        ideal = ideal_cusum(
            Goal(replace(self.requirement, tick=None, stages=0)), self.core.deciding
        )
        return deadline_of(ideal.readings) if ideal else None

    @property
    def least_bits(self) -> int | None:
        """Hellman and Cover's bound on the bits for this error, given randomness and time."""
        is_plain = not (self.requirement.word > 1 or self.requirement.latch or self._is_debouncer)
        if not is_plain or isinstance(self.core, Monitor):
            return None
        error = self.requirement.find(AverageError)
        log_error = math.log10(error.needed) if error else self.analysis.log.log_error
        return least_bits(log_error, self.requirement.cases)

    @cached_property
    def sizes(self) -> list["Packed"]:
        """For each of the candidates, as Yosys and nextpnr pack it for iCE40."""
        return _packed([self.sized(candidate) for candidate in self.candidates])

    def sized(self, candidate: Candidate) -> Core:
        """What a candidate's size is that of: a whole monitor, or else the decider."""
        return self.core if isinstance(self.core, Monitor) else candidate.core

    @property
    def luts(self) -> list[int]:
        return [size.luts for size in self.sizes]

    @property
    def cells(self) -> int:
        """Those of the whole core."""
        return _packed_once(self.core).cells

    def row(self, candidate: Candidate) -> dict[str, Any]:
        """What a candidate is compared by. Figures are base-10 logarithms."""
        figures, deadline = candidate.trial.figures, deadline_of(candidate.trial.readings)
        spacings = zip(figures.log_spacings, figures.cases, strict=True)
        return {
            "error": figures.log_error,
            "false_alarm_every": min(log for log, case in spacings if case.decision == 0),
            "reaction": figures.log_reaction,
            "deadline": deadline and math.log10(max(deadline.samples, 1)),
            "toggles": max(figures.log_toggles.values())
            if self.requirement.find(Chatter)
            else None,
        }

    @on_one_thread
    def as_dict(self) -> dict[str, Any]:
        candidates = [
            {"role": each.role, "core": str(self.sized(each))}
            | {"state_bits": self.sized(each).state_bits}
            | asdict(size)
            | {"log10_error": for_json(each.trial.figures.log_error, as_log=True)}
            | {key: for_json(log) for key, log in self.row(each).items()}
            | {"meets": each.meets}
            for each, size in zip(self.candidates, self.sizes, strict=True)
        ]
        between = [
            {"source": str(source), "decision": self.requirement.decisions[decision]}
            | {"share": for_json(log_share), "leaves_every": for_json(log_spacing)}
            for source, decision, log_share, log_spacing in self.between
        ]
        summary = {"core": str(self.core), "state_bits": self.core.state_bits, "cells": self.cells}
        summary["clock_rate"] = clock_of(self.requirement)
        if deadline := self.deadline:
            summary |= {"deadline": deadline.samples, "deadline_is_exact": deadline.exact}
        if ideal := self.ideal_deadline:
            summary["ideal_deadline"] = ideal.samples
        if self.replays:
            summary["replays"] = list(map(asdict, self.replays))
        comparison = {"between": between, "least_bits": self.least_bits, "candidates": candidates}
        return summary | {"bounds": self.check.bounds} | self.analysis.as_dict() | comparison

    @property
    def _is_debouncer(self) -> bool:
        return Goal(self.requirement).is_debouncer

    def __repr__(self) -> str:
        return f"<Design of {self.core.state_bits:,} bits: {self.core}>"


def clock_of(asked: Requirement) -> float | None:
    """Return the frequency that a core must run at, if `asked` has a rate."""
    return asked.clock_rate or (asked.rate and asked.rate / asked.word)


def deadline_of(readings: Sequence[Reading]) -> Deadline | None:
    """The longest among them, unless one has none."""
    found = [
        conduct.deadline(bound.confidence, bound.needed)
        for bound, _, conduct, *_ in readings
        if isinstance(bound, Within)
    ]
    return max(found) if found and all(found) else None


def prices(measure: str, cores: Sequence[Decider]) -> list[int]:
    """The `cells` or the `luts` of each."""
    return [getattr(size, measure) for size in _packed(cores)]


def _packed(cores: Sequence[Core]) -> list["Packed"]:
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(_packed_once, cores))


@cache
def _packed_once(core: Core) -> "Packed":
    from fewbits.hdl.export import export
    from fewbits.synth.resources import packed

    return packed(export(core))
