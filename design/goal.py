"""How far a machine is from meeting a requirement, as one number to minimize."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.figures import Figures
from fewbits.exact.machine import Machine
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.bounds import Bits, Bound, CaseBound, ErrorShare, Glitch, Reaction, Reading
from fewbits.spec.cases import Case, are_two_levels, bands
from fewbits.spec.core import SYNCHRONIZER_STAGES, Decider
from fewbits.spec.line import Line
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Independent, Source

PATIENCE = 3
"""With no bound on time, a machine may be this many times slower than the fastest."""

_LATENESS_WEIGHT = 4
_NEAR_MISS = 0.5
"""The most that an estimate has been seen to overstate the lateness."""
_ROOM_WITHOUT_A_BOUND = 0.5
"""With no bound on accuracy, a freer machine can trade it for about an eighth of its time."""
_USUAL_SPELL = 100
_LEAST_AIM = 10**-0.5
_VOTES = (-1, 0, 1)


@dataclass(frozen=True, eq=False)
class Trial:
    """A machine and its readings. `inaccuracy` and `lateness` are its worst misses of each sort,
    as shares of their bounds, and are negative where it has room to spare."""

    core: Decider
    figures: Figures = field(repr=False)
    readings: tuple[Reading, ...]
    inaccuracy: float
    lateness: float

    @property
    def misses(self) -> list[Reading]:
        return [reading for reading in self.readings if not reading.met]

    @property
    def met(self) -> bool:
        return not self.misses

    @property
    def score(self) -> float:
        return min(self.inaccuracy + _LATENESS_WEIGHT * max(self.lateness, 0), 1e6)

    @property
    def rank(self) -> tuple[bool, float]:
        """Lower is better."""
        return not self.met, self.score


@dataclass(frozen=True)
class Goal:
    """Judges machines by a requirement, and by a `patience` if that has no bound on time.

    Of a range it tries only the ends that face another decision, and the sources in `lessons`, by
    case. `corrections` are added to the estimates' logarithms. `decades` is the least scale of
    accuracy, and `haste` divides the effort of tuning.
    """

    requirement: Requirement
    patience: float | None = None
    corrections: Mapping[Bound, float] = field(default_factory=dict)
    decades: float = 1
    haste: float = 1
    lessons: tuple[tuple[int, Source], ...] = ()

    @property
    def cases(self) -> Sequence[Case]:
        return self.requirement.cases

    @cached_property
    def probes(self) -> list[list[Source]]:
        """For each case, the sources to try."""
        runs, probes = bands(self.cases), [list[Source]() for _ in self.cases]
        for place, run in enumerate(runs):
            facing = [0] * (place > 0) + [-1] * (place < len(runs) - 1)
            for case in run:
                probes[case] += (self.cases[case].source.corners[end] for end in facing)
        for case, source in self.lessons:
            probes[case].append(source)
        return [list(dict.fromkeys(sources)) for sources in probes]

    @cached_property
    def dearness(self) -> float:
        """What a trial costs beside one under three independent sources, to cut the effort by."""
        states = sum(len(each.process) for sources in self.probes for each in sources)
        return self.haste * max(states / 3, 1) * (3 if self.requirement.find(Glitch) else 1)

    @property
    def is_timed(self) -> bool:
        return any(bound.unit == "samples" and bound.lateness for bound in self.requirement.bounds)

    @property
    def is_debouncer(self) -> bool:
        """Whether it asks only to tell two steady levels apart, through glitches or bounces."""
        is_steady = all(case.is_steady for case in self.cases) and are_two_levels(self.cases)
        return is_steady and bool(self.requirement.find(Glitch))

    @property
    def delay(self) -> int:
        """The clocks that a sample takes through any synchronizer and stages."""
        return self.requirement.stages + SYNCHRONIZER_STAGES * self.requirement.synchronize

    @cached_property
    def budget(self) -> int | None:
        """The bits in which the least error is sought, if not the least size."""
        bound = self.requirement.find(Bits)
        return bound.needed if bound else None

    @cached_property
    def bounds(self) -> tuple[Bound, ...]:
        if self.patience is None:
            return self.requirement.bounds
        patient = (Reaction(case=k, needed=self.patience) for k in self._recovering)
        return (*self.requirement.bounds, *patient)

    @cached_property
    def aims(self) -> list[CaseBound]:
        """Bounds on the accuracy of single cases, to size a machine by."""
        least = [ErrorShare(case=k, needed=_LEAST_AIM) for k in self._recovering]
        return [*least, *(aim for bound in self.bounds for aim in bound.aims(self.cases))]

    @cached_property
    def certainty(self) -> NDArray[np.float64]:
        """For each case, roughly how many decades of it the bounds ask for."""
        return self._by_case([-math.log10(aim.most_error(_USUAL_SPELL)) for aim in self.aims])

    def excess(self, figures: Figures) -> NDArray[np.float64]:
        """For each case, the decades by which `figures` fall short of its aims."""
        return self._by_case([aim.estimate(figures).excess for aim in self.aims])

    def taught_by(self, verdict: Trial) -> "Goal":
        """The same goal, which also tries the sources under which `verdict` missed a bound."""
        lessons = [
            (bound.case, conduct.source)
            for bound, _, conduct, *_ in verdict.misses
            if conduct and isinstance(bound, CaseBound)
        ]
        worst = ((k, each.source) for k, each in enumerate(verdict.figures.behaviours))
        return replace(self, lessons=(*self.lessons, *(lessons or worst)))

    def patient_with(self, fast: Trial) -> "Goal":
        """The same goal, which lets nothing be far slower than `fast`."""
        patience = PATIENCE * 10 ** min(max(fast.figures.log_reaction, 0), 300)
        return replace(self, patience=patience)

    def corrected_by(self, exact: Trial) -> "Goal":
        """The same goal, whose estimates are right for `exact` and so for machines like it."""
        gaps = {
            each.bound: each.log - each.bound.estimate(exact.figures).log for each in exact.readings
        }
        return replace(
            self, corrections={b: min(gap, 0.3) for b, gap in gaps.items() if abs(gap) < 1}
        )

    def figures(self, core: Decider, moore: Machine | None = None) -> Figures:
        """Those of `core` under the probes, or of `moore` in its place."""
        options = {"bits": core.register_bits, "latch": core.latch}
        if moore is None and isinstance(core, Line) and core.alphabet > len(_VOTES):
            pooled = _pooled(tuple(self.cases), core.votes)
            return Figures.of(machine(replace(core, votes=_VOTES)), pooled, **options)
        moore = replace(moore or machine(core), delay=self.delay)
        moore = analyzable(moore) if moore.period else moore
        return Figures.of(moore, self.cases, probes=self.probes, **options)

    def estimate(self, core: Decider, figures: Figures | None = None) -> Trial:
        """A quick verdict, in which a deadline is only estimated."""
        core = _latched(core) if self.requirement.latch and isinstance(core, Line) else core
        figures = figures or self.figures(core)
        readings = [bound.estimate(figures) for bound in self.bounds]
        if self.corrections:
            readings = [r._replace(log=r.log + self.corrections.get(r.bound, 0)) for r in readings]
        return self._trial(core, figures, readings)

    def confirm(self, trial: Trial, near_misses: bool = False) -> Trial:
        """The exact verdict, if the estimate would let it pass or, with `near_misses`, nearly."""
        if trial.inaccuracy > 0 or trial.lateness > (_NEAR_MISS if near_misses else 0):
            return trial
        return self.judge(trial.core, trial.figures)

    def judge(self, core: Decider, figures: Figures | None = None) -> Trial:
        """The exact verdict under the probes, by default on the states that `core` can reach."""
        figures = figures or self.figures(core, machine(core).reachable())
        return self._trial(core, figures, [bound.check(figures) for bound in self.bounds])

    def verify(self, trial: Trial) -> Trial:
        """The exact verdict under every source, and on both sides of a tick that is not whole."""
        core = trial.core
        for period in self.requirement.timing.ticks(1)[1:] if "tick" in core.inputs else ():
            figures = self.figures(core.changed(period=period))
            if not (verdict := self.judge(core, replace(figures, probes=None))).met:
                return verdict
        return self.judge(core, replace(trial.figures, probes=None))

    def _trial(self, core: Decider, figures: Figures, readings: Sequence[Reading]) -> Trial:
        excesses = (max(each.excess, -1e6) for each in readings if _is_accuracy(each.bound))
        excess = max(excesses, default=-_ROOM_WITHOUT_A_BOUND)
        if self.budget and excess <= 0:
            excess = max(figures.log_error, -1e6)
        late = (each.excess * each.bound.lateness for each in readings if each.bound.lateness)
        lateness = math.log(10) * max(late, default=-math.inf)
        core = core.changed(synchronize=True) if self.requirement.synchronize else core
        return Trial(core, figures, tuple(readings), excess / self._scale, lateness)

    @cached_property
    def _recovering(self) -> list[int]:
        """The cases in which a wrong decision does not last: all but those before a latch."""
        return [
            k for k, case in enumerate(self.cases) if case.decision or not self.requirement.latch
        ]

    @cached_property
    def _scale(self) -> float:
        asked = [abs(math.log10(bound.needed)) for bound in self.bounds if _is_accuracy(bound)]
        return max([self.decades, *asked])

    def _by_case(self, values: list[float]) -> NDArray[np.float64]:
        """The greatest of each case's aims' `values`."""
        greatest = np.full(len(self.cases), -np.inf)
        np.maximum.at(greatest, [aim.case for aim in self.aims], values)
        return greatest


def _latched(core: Line) -> Line:
    """It resets as far from its alarm as it can."""
    quiet = [section for section in core.sections if section.decision == 0]
    first, last = quiet[0].first, quiet[-1].last
    start = 0 if first == 0 else last if last == core.levels - 1 else (first + last) // 2
    return replace(core, latch=True, start=start)


def _is_accuracy(bound: Bound) -> bool:
    return not bound.lateness and not isinstance(bound, Bits)


@lru_cache(8)
def _pooled(cases: tuple[Case, ...], votes: tuple[int, ...]) -> list[Case]:
    """The same cases with one symbol for each vote, which is all that a counter sees."""
    pools = (
        np.minimum(case.source.distribution @ np.equal.outer(votes, _VOTES), 1) for case in cases
    )
    return [
        replace(case, source=Independent(p=tuple(p))) for case, p in zip(cases, pools, strict=True)
    ]
