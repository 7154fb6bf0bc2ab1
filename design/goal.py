"""The objective of every search: how far a machine is from meeting a requirement.

Bounds are of two sorts. Those on *accuracy* (error, false alarms, glitches) can always be met by a
larger counter. Those on *time* (reaction, deadline) get harder as it grows. A machine is evaluated
at three levels of rigour, each slower than the last:

| Method | Deadlines | Sources |
|---|---|---|
| `Goal.estimate` | estimated | the probes |
| `Goal.evaluate` | exact | the probes |
| `Goal.verify` | exact | every source in each case's ranges |

The *probes* are the ends of each range that face another decision. A source under which a machine
fails verification joins them, as in counterexample-guided synthesis.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewbits.exact.figures import Figures
from fewbits.exact.machine import Machine
from fewbits.exact.tables import analyzable, machine
from fewbits.spec.bounds import (
    Bits,
    Bound,
    CaseBound,
    ErrorShare,
    Glitch,
    Reaction,
    Reading,
    Within,
)
from fewbits.spec.cases import Case, are_two_levels, bands, recovering
from fewbits.spec.core import SYNCHRONIZER_STAGES, Decider
from fewbits.spec.line import Line
from fewbits.spec.requirement import Requirement
from fewbits.spec.sources import Independent, Source
from fewbits.spec.timed import MAX_PERIOD

MOST_SLOWDOWN = 3
"""With no bound on time, a machine may be this many times slower than the fastest."""

_LATENESS_WEIGHT = 4
"""What lateness counts for in a trial's score, where inaccuracy counts for 1."""
NEAR_MISS = 0.5
"""The most that an estimate has been seen to overstate the lateness."""
_ROOM_WITHOUT_A_BOUND = 0.5
"""With no bound on accuracy, a freer machine can trade it for about an eighth of its time."""
_TYPICAL_EPISODE = 100
"""The samples assumed for a wrong episode, to turn a rate of false alarms into an error."""
_LOOSEST_TARGET = 10**-0.5
"""The error that a case is sized for when no bound asks for less."""
_VOTES = (-1, 0, 1)


@dataclass(frozen=True, eq=False)
class Trial:
    """A machine that has been evaluated, with one reading for each bound.

    `inaccuracy` is its worst miss of a bound on accuracy, as a share of the decades asked for.
    `lateness` is the natural logarithm of its worst ratio of a time to the bound on that time.
    Both are negative if the machine beats its bounds.
    """

    core: Decider
    figures: Figures = field(repr=False)
    readings: list[Reading]
    inaccuracy: float = 0
    lateness: float = 0

    @property
    def misses(self) -> list[Reading]:
        """List the readings that do not meet their bounds."""
        return [reading for reading in self.readings if not reading.met]

    @property
    def met(self) -> bool:
        """Tell whether the machine meets every bound."""
        return not self.misses

    @property
    def score(self) -> float:
        """Return the number that optimizers minimize: inaccuracy, plus a penalty if late."""
        return min(self.inaccuracy + _LATENESS_WEIGHT * max(self.lateness, 0), 1e6)

    @property
    def rank(self) -> tuple[bool, float]:
        """Return a sort key that puts machines which meet the goal first, and then low scores."""
        return not self.met, self.score


AnyTrial = TypeVar("AnyTrial", bound=Trial)
by_lateness = attrgetter("lateness")


@dataclass(frozen=True)
class Goal:
    """A requirement, together with what the search has added to it."""

    requirement: Requirement
    reaction_limits: tuple[Reaction, ...] = ()
    """Bounds that stand in where the requirement has none on time."""
    counterexamples: tuple[tuple[int, Source], ...] = ()
    """Further probes, each with the index of its case."""
    least_decades: float = 1
    """The least divisor that turns a miss in decades into `Trial.inaccuracy`."""
    effort_divisor: float = 1
    """Optimizers try this many times fewer machines."""

    @property
    def cases(self) -> Sequence[Case]:
        """Return the requirement's cases."""
        return self.requirement.cases

    @cached_property
    def bounds(self) -> tuple[Bound, ...]:
        """List all the bounds that a machine must meet."""
        return self.requirement.bounds + self.reaction_limits

    @cached_property
    def bands(self) -> list[list[int]]:
        """Group the cases' indices by decision, in order of their share of ones."""
        return bands(self.cases)

    @cached_property
    def band_decisions(self) -> tuple[int, ...]:
        """List the decision of each band."""
        return tuple(self.cases[band[0]].decision for band in self.bands)

    @cached_property
    def probes(self) -> list[list[Source]]:
        """List, for each case, the sources under which the search evaluates a machine.

        A source's `corners` are the ends of its ranges, from the fewest ones to the most. Each case
        gets the last if a band lies above its own, the first if one lies below, and its
        counterexamples.
        """
        probes: list[list[Source]] = [[] for _ in self.cases]
        facing = (
            (case, self.cases[case].source.corners[end])
            for below, above in pairwise(self.bands)
            for band, end in ((below, -1), (above, 0))
            for case in band
        )
        for case, source in dict.fromkeys([*facing, *self.counterexamples]):
            probes[case].append(source)
        return probes

    @cached_property
    def facing_probes(self) -> list[tuple[Source, Source]]:
        """List, for each pair of neighbouring bands, the two probes that are nearest together.

        They are the lower band's probe with the most ones, and then the upper band's with the
        fewest. A threshold must fall between them. Hold bands are left out.
        """
        sources = (
            self._probes_of(case for case in band if not self.cases[case].only_holds)
            for band in self.bands
        )
        return [(below[-1], above[0]) for below, above in pairwise(sources)]

    def facing_probes_in(self, decision: int) -> list[tuple[Source, Source]]:
        """List the `facing_probes` that a machine must tell apart while it has that `decision`.

        A probe of that decision's hold bands takes the place of its own, if it lies between a pair.
        """
        own = self._probes_of(k for k, case in enumerate(self.cases) if case.decision == decision)
        pairs = []
        for (low, high), below in zip(self.facing_probes, self.band_decisions, strict=False):
            row = [low, *(each for each in own if low.ones < each.ones < high.ones), high]
            pairs.append((row[-2], high) if below == decision else (low, row[1]))
        return pairs

    @cached_property
    def source_states(self) -> list[int]:
        """List the number of states of each probe, which is 1 unless it has bursts."""
        return [len(source.process) for source in chain(*self.probes)]

    @property
    def relative_trial_cost(self) -> float:
        """Estimate how slow one evaluation is, with 1 for up to three independent sources.

        Optimizers divide their number of trials by this.
        """
        glitch_cost = 3 if self.requirement.find(Glitch) else 1
        return self.effort_divisor * max(sum(self.source_states) / 3, 1) * glitch_cost

    @property
    def has_bursts(self) -> bool:
        """Tell whether the samples of some case depend on those before them."""
        return max(self.source_states) > 1

    @property
    def is_binary(self) -> bool:
        """Tell whether the samples are bits."""
        return self.cases[0].alphabet == 2

    @property
    def has_one_threshold(self) -> bool:
        """Tell whether one threshold on the share of ones separates the decisions."""
        return self.is_binary and len(self.bands) == 2

    @property
    def takes_single_samples(self) -> bool:
        """Tell whether samples come one to a clock, with no pipeline in front of the machine."""
        return self.requirement.word == 1 and not self.requirement.stages

    @property
    def bounds_time(self) -> bool:
        """Tell whether the requirement itself bounds the time to decide."""
        return bool(self.requirement.find(Reaction | Within))

    @property
    def is_debouncer(self) -> bool:
        """Tell whether it asks only to tell two steady levels apart, through glitches."""
        is_steady = all(case.is_steady for case in self.cases) and are_two_levels(self.cases)
        return is_steady and bool(self.requirement.find(Glitch))

    @property
    def delay(self) -> int:
        """Count the clocks that a sample takes through any synchronizer and pipeline stages."""
        return self.requirement.stages + SYNCHRONIZER_STAGES * self.requirement.synchronize

    @cached_property
    def bit_budget(self) -> int | None:
        """Return the bits in which the least error is sought, or None if the least size is."""
        bound = self.requirement.find(Bits)
        return bound.needed if bound else None

    @cached_property
    def accuracy_targets(self) -> list[list[CaseBound]]:
        """List, for each case, the bounds on its accuracy by which a machine is sized.

        Each bound `aims` at the accuracy that it implies in single cases. A loose bound on the
        error is added, so that a case which no bound names is still mostly right.
        """
        targets: list[list[CaseBound]] = [[] for _ in self.cases]
        for bound in *self._in_each_case(ErrorShare, _LOOSEST_TARGET), *self.bounds:
            for target in bound.aims(self.cases):
                targets[target.case].append(target)
        return targets

    @cached_property
    def nats_required(self) -> NDArray[np.float64]:
        """Estimate the evidence that each case needs: minus the logarithm of its allowed error.

        The allowed error is the least that any of the case's accuracy targets leaves.
        """
        return self._worst_by_case(lambda each: -math.log(each.most_error(_TYPICAL_EPISODE)))

    def shortfalls(self, figures: Figures) -> NDArray[np.float64]:
        """Return the decades by which `figures` miss each case's accuracy targets."""
        return self._worst_by_case(lambda target: target.estimate(figures).excess)

    def timed_keys(self, clocks: float) -> dict[str, Any]:
        """Return the keys of a core with a timer that acts about once in so many `clocks`.

        If the requirement offers a tick, the core divides that. Otherwise it has its own timer, or
        none if the period would round to one clock. `period` is the clocks between ticks, and the
        core acts on one tick in `divider`.
        """
        asked = self.requirement
        clocks = min(clocks, MAX_PERIOD / 2)  # The half leaves room for rounding.
        keys = {key: getattr(asked, key) for key in ("word", "input", "stages", "latch")}
        if tick := asked.whole_tick:
            return keys | {"timer": "port", "period": tick, "divider": max(round(clocks / tick), 1)}
        return keys | {"period": round(clocks) if clocks >= 1.5 else None}

    def with_counterexamples(self, failed: Trial) -> "Goal":
        """Return this goal with more probes: the sources under which `failed` missed a bound.

        If no missed bound names a source, each case adds the one under which the error is highest.
        """
        found = [
            (miss.bound.case, miss.chain.source)  # type: ignore[attr-defined]
            for miss in failed.misses
            if miss.chain  # only a bound on one case has a chain
        ]
        most_wrong = enumerate(each.source for each in failed.figures.chains)
        return replace(self, counterexamples=(*self.counterexamples, *(found or most_wrong)))

    def with_reaction_limit(self, fastest: Trial, slowdown: float = MOST_SLOWDOWN) -> "Goal":
        """Return this goal with the mean reaction bounded at `slowdown` times that of `fastest`."""
        # The reaction is taken as at least one sample, and within a float's range.
        limit = slowdown * 10 ** min(max(fastest.figures.log_reaction, 0), 300)
        return replace(self, reaction_limits=self._in_each_case(Reaction, limit))

    def figures(self, core: Decider, moore: Machine | None = None) -> Figures:
        """Return the figures under the probes of `core`, or of the machine `moore` in its place."""
        moore = replace(moore or machine(core), delay=self.delay)
        # A machine with a timer is put in a form that the analysis takes, or refused as too large.
        moore = analyzable(moore) if moore.period else moore
        return Figures.of(
            moore, self.cases, probes=self.probes, bits=core.register_bits, latch=core.latch
        )

    def estimate(self, core: Decider, figures: Figures | None = None) -> Trial:
        """Evaluate `core` quickly, with deadlines only estimated."""
        figures = figures or self.figures(core)
        return self._trial(core, figures, [bound.estimate(figures) for bound in self.bounds])

    def estimate_counter(self, core: Line) -> Trial:
        """Give a counter any latch that is required, and `estimate` it.

        A counter sees only each symbol's vote, so a large alphabet is pooled into three symbols.
        """
        core = _latched(core) if self.requirement.latch else core
        if core.alphabet <= len(_VOTES):
            return self.estimate(core)
        moore = machine(replace(core, votes=_VOTES))
        cases = _pooled(self.cases, core.votes)
        figures = Figures.of(moore, cases, bits=core.register_bits, latch=core.latch)
        return self.estimate(core, figures)

    def evaluate(self, core: Decider, figures: Figures | None = None) -> Trial:
        """Evaluate `core` exactly under the probes, by default on the states that it can reach."""
        figures = figures or self.figures(core, machine(core).reachable())
        return self._trial(core, figures, figures.readings(self.bounds))

    def confirm(self, trial: Trial, most_lateness: float = 0) -> Trial:
        """Evaluate an estimated `trial` exactly if it is accurate, and no later than allowed.

        `most_lateness` is that allowance, in the units of `Trial.lateness`. Any other trial is
        returned as it is.
        """
        if trial.inaccuracy > 0 or trial.lateness > most_lateness:
            return trial
        return self.evaluate(trial.core, trial.figures)

    def verify(self, trial: AnyTrial) -> AnyTrial:
        """Evaluate `trial` exactly under every source, and return it with the new readings.

        A tick whose period is not whole is tried at both whole neighbours.

        The trial's own figures are for the nearer neighbour, and come last. Without `probes`,
        figures search each case's whole range. The first evaluation that misses a bound is the
        verdict.
        """
        core = trial.core
        periods = self.requirement.timing.ticks(1)[1:] if "tick" in core.inputs else ()
        for figures in *(self.figures(core.changed(period=n)) for n in periods), trial.figures:
            if not (verdict := self.evaluate(core, replace(figures, probes=None))).met:
                break
        return replace(trial, **vars(verdict))

    def _trial(self, core: Decider, figures: Figures, readings: list[Reading]) -> Trial:
        """Sum up `readings` as an inaccuracy and a lateness.

        A reading's `excess` is the decades by which it misses. A bound's own `lateness` is its
        weight as a bound on time, and is 0 for one on accuracy. The worst excess on accuracy is
        divided by the most decades that such a bound asks for, and the worst weighted one on time
        is turned into a natural logarithm. The core also gets any synchronizer that is required,
        and the narrowest port that serves.

        The bound on bits is of neither sort. An excess of −∞, from a machine that is never wrong,
        is held finite.
        """
        on_accuracy = [r for r in readings if not r.bound.lateness and r.bound.key != Bits.key]
        excess = max((each.excess for each in on_accuracy), default=-_ROOM_WITHOUT_A_BOUND)
        if self.bit_budget and excess <= 0:  # then the lower the error, the better
            excess = figures.log_error
        decades_asked = (abs(math.log10(each.bound.needed)) for each in on_accuracy)
        inaccuracy = max(excess, -1e6) / max([self.least_decades, *decades_asked])
        late = (each.excess * each.bound.lateness for each in readings if each.bound.lateness)
        core = core.changed(synchronize=True) if self.requirement.synchronize else core
        lateness = math.log(10) * max(late, default=-np.inf)
        return Trial(core.with_narrowest_port(), figures, readings, inaccuracy, lateness)

    def _in_each_case(self, kind: Any, needed: float) -> tuple[Any, ...]:
        """Make a bound of `kind` for each case in which a wrong decision must end."""
        cases = recovering(self.cases, self.requirement.latch)
        return tuple(kind(case=case, needed=needed) for case in cases)

    def _probes_of(self, cases: Iterable[int]) -> list[Source]:
        """List the probes of the `cases` with those indices, from the fewest ones to the most."""
        return sorted((each for k in cases for each in self.probes[k]), key=attrgetter("ones"))

    def _worst_by_case(self, measure: Any) -> NDArray[np.float64]:
        """Return the greatest `measure` among each case's accuracy targets."""
        return np.array(
            [max(map(measure, each), default=-np.inf) for each in self.accuracy_targets]
        )


def with_bounds(asked: Requirement, values: Mapping[Bound, float | None]) -> Requirement:
    """Return `asked` with other `values` for some bounds. A value of None drops its bound."""
    pairs = ((bound, values.get(bound, bound.needed)) for bound in asked.bounds)
    return replace(asked, bounds=tuple(replace(b, needed=value) for b, value in pairs if value))


def vote_chances(source: Source, votes: tuple[int, ...]) -> Any:
    """Return the chances that a symbol votes down, not at all, and up."""
    return np.minimum(source.distribution @ np.equal.outer(votes, _VOTES), 1)


@lru_cache(8)
def _pooled(cases: tuple[Case, ...], votes: tuple[int, ...]) -> list[Case]:
    """Return the same cases with one symbol for each vote."""
    return [replace(c, source=Independent(p=tuple(vote_chances(c.source, votes)))) for c in cases]


def _latched(core: Line) -> Line:
    """Return `core` with a latch, and reset as far from its alarm as it can be.

    That is the end of the counter that decides 0, or the middle of those levels if neither does.
    """
    quiet = [section for section in core.sections if section.decision == 0]
    first = quiet[0].first
    last = quiet[-1].last
    start = 0 if first == 0 else last if last == core.levels - 1 else (first + last) // 2
    return replace(core, latch=True, start=start)
