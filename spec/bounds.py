"""The bounds that a requirement can put on a decider's figures.

Times are in samples, and figures named `log` are base-10 logarithms.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fewbits.spec.cases import Case, bands
from fewbits.spec.errors import InputError, require_range
from fewbits.spec.numbers import LOG_RANGE
from fewbits.spec.parameters import Parameters

MAX_DESIGN_BITS = 20
Errors = NDArray[np.float64]
"""With the cases along the last axis."""
Samples = Any
"""A number of samples, or an array of them."""

by_error = attrgetter("log_error")
"""Rates a source by the long-run share of wrong decisions under it."""

_COUNT_TOLERANCE = 4e-15
_SETTLED_SHARE = 1 / 4
"""The part of a deadline's allowed chance of being wrong that is best spent on the error."""


class SourceFigures(Protocol):
    """The figures of a machine under one source, as `exact.chain` finds them."""

    @property
    def log_error(self) -> float:
        """The long-run share of wrong decisions."""

    @property
    def log_reaction(self) -> float:
        """The mean time until the decision is first right, from the worst state."""

    @property
    def log_wrong_every(self) -> float:
        """The mean time between wrong episodes."""

    @property
    def log_holds(self) -> float:
        """The least mean time until the right decision is left, once it has just been entered."""

    @property
    def log_first_change(self) -> float:
        """The mean time from reset until the decision first changes."""

    @property
    def log_first_right(self) -> float:
        """The mean time from reset until the decision is first right."""

    @property
    def log_least_wrong_every(self) -> float:
        """A lower bound on that time, from the error alone."""

    def is_exact(self, log_figure: float) -> bool:
        """Tell whether a figure is exact, and no mere bound."""

    def log_deadline(self, confidence: float, wanted: float) -> float:
        """Return the time from which the decision is right with `confidence`.

        If that is only an upper bound, it is refined as far as can show `wanted` to be enough.
        """

    def log_rough_deadline(self, confidence: float) -> float:
        """Estimate that time quickly."""

    def log_deadline_error(self, wanted: float) -> float:
        """Return the error as it counts against a deadline of `wanted` samples.

        It is the long-run error, or more if the deadline is too far off to be found exactly.
        """


class CaseFigures(Protocol):
    """The figures of a machine in all the cases, as `exact.figures` finds them."""

    @property
    def bits(self) -> int:
        """The bits of the machine's register."""

    @property
    def log_error(self) -> float:
        """The cases' errors, averaged with their priors."""

    @property
    def needless_toggles(self) -> float:
        """The output changes beyond those that a real change needs."""

    @property
    def without_input_registers(self) -> "CaseFigures":
        """The same figures, of a machine in which no sample waits before it can act."""

    def worst_chains(
        self,
        case: int,
        severity: Callable[[SourceFigures], float],
        ceiling: Callable[[SourceFigures], float] | None = None,
    ) -> Sequence[SourceFigures]:
        """Find the sources in `case` under which `severity` may be highest.

        Where more ones always help or always harm, only the ends of a range are tried. A figure
        that can peak between them needs a `ceiling`, which bounds the severity from a source on to
        the easier end.
        """

    def other_closed_sets(self, case: int) -> Sequence[SourceFigures]:
        """Return the closed sets in `case` that only earlier input leads to."""

    def shortest_glitch(self, case: int) -> float:
        """Return the shortest pulse that changes the decision."""

    def longest_bounce(self, case: int, after: float | None) -> float:
        """Return the longest bouncing that gives just one change."""


class Reading(NamedTuple):
    """The figure that a machine has for `bound`, with the `chain` in which it does.

    If it is not `exact`, the true figure is that or better. A miss can then be `doubtful`: neither
    it nor the opposite was shown. `Bound.qualified` finds both, which a search has no use for.
    """

    bound: "Bound"
    log: float
    chain: Any = None
    exact: bool = True
    doubtful: bool = False

    @property
    def excess(self) -> float:
        """The decades by which the bound is missed, or if negative, the room to spare."""
        return self.bound.sign * (self.log - math.log10(self.bound.needed))

    @property
    def met(self) -> bool:
        """Whether the figure meets the bound, or misses it by no more than rounding can."""
        return self.excess <= self.bound.tolerance

    @property
    def is_missed(self) -> bool:
        """Whether the true figure is shown to miss the bound."""
        return not (self.met or self.doubtful)


class Bound(Parameters, ABC):
    """A demand that one figure be at most `needed`, or with a `sign` of −1 at least that."""

    key: ClassVar[str]
    unit: ClassVar[Literal["share", "samples", "count"]]
    sign: ClassVar[int] = 1
    lateness: ClassVar[float] = 0
    """What a decade of excess counts for in time. It is 0 for bounds on accuracy, since a larger
    counter can always meet those."""
    tolerance: ClassVar[float] = 1e-11
    """The decades that rounding can add to a computed figure. A count of samples has far less."""

    needed: float

    def validate(self) -> None:
        """Refuse a value that makes no sense in the bound's unit."""
        is_sensible, rule = {
            "share": (0 < self.needed < 1, "lie between 0 and 1"),
            "count": (self.needed > 0, "be above 0"),
            "samples": (1 <= self.needed <= sys.float_info.max, "be at least one sample"),
        }[self.unit]
        if not is_sensible:
            raise InputError(f"{self.key} must {rule}, not {self.needed:g}")

    @abstractmethod
    def check(self, figures: CaseFigures) -> Reading:
        """Read the exact figure."""

    def estimate(self, figures: CaseFigures) -> Reading:
        """Read a figure that is quick to find, for a search to steer by."""
        return self.check(figures)

    def qualified(self, reading: Reading) -> Reading:
        """Add to one of `check`'s readings whether it is exact, and whether a miss is certain."""
        return reading

    def aims(self, cases: Sequence[Case]) -> Sequence["CaseBound"]:
        """Return bounds on the accuracy of single cases that stand for this one, to size a machine
        by.
        """
        return ()

    def allows(self, errors: Errors, cases: Sequence[Case], episode: Samples) -> NDArray[np.bool_]:
        """Tell whether `errors` leave room to meet it, if wrong episodes last `episode` samples."""
        allowed = np.ones(errors.shape[:-1], bool)
        for aim in self.aims(cases):
            allowed &= errors[..., aim.case] <= aim.most_error(episode)
        return allowed


class CaseBound(Bound):
    """A bound in one case, which `case` indexes."""

    case: int

    def most_error(self, episode: Samples) -> Samples:
        """Return the error that the bound allows, if wrong episodes last `episode` samples."""
        return 1

    def aims(self, cases: Sequence[Case]) -> Sequence["CaseBound"]:
        """Return the bound itself, if it is one on accuracy."""
        return () if self.lateness else (self,)


class SourceBound(CaseBound):
    """A bound on a figure under every source of its case."""

    @abstractmethod
    def figure(self, chain: SourceFigures) -> float:
        """Return the logarithm of the bounded figure under one source."""

    def rough_figure(self, chain: SourceFigures) -> float:
        """Estimate that figure quickly."""
        return self.figure(chain)

    def severity(self, chain: SourceFigures) -> float:
        """Rate a source by that estimate, so that a worse one is higher."""
        return self.sign * self.rough_figure(chain)

    def worst_chains(self, figures: CaseFigures) -> Sequence[SourceFigures]:
        """Find the sources under which the figure may be at its worst."""
        return figures.worst_chains(self.case, self.severity)

    def check(self, figures: CaseFigures) -> Reading:
        """Read the worst exact figure in the case, wherever the machine has been before."""
        return self._worst(
            [*self.worst_chains(figures), *figures.other_closed_sets(self.case)], self.figure
        )

    def estimate(self, figures: CaseFigures) -> Reading:
        """Read the worst rough figure in the case.

        It keeps to this class's choice of sources, without the further ones that a subclass adds
        for `check`.
        """
        return self._worst(SourceBound.worst_chains(self, figures), self.rough_figure)

    def qualified(self, reading: Reading) -> Reading:
        """Mark a figure that is past the range of the analysis as a bound.

        A miss is doubtful if the figure is at the good end of that range, where the true one may be
        better still. The range reaches `LOG_RANGE` decades to either side of 1.
        """
        if reading.chain.is_exact(reading.log):
            return reading
        is_past_the_range = reading.log * self.sign <= -LOG_RANGE
        return reading._replace(exact=False, doubtful=is_past_the_range and not reading.met)

    def _worst(
        self, chains: Sequence[SourceFigures], figure: Callable[[SourceFigures], float]
    ) -> Reading:
        """Return the reading of `figure` that misses the bound most, among the `chains`."""
        readings = (Reading(self, figure(each), each) for each in chains)
        return max(readings, key=attrgetter("excess"))


class ErrorShare(SourceBound):
    """A bound on the long-run share of wrong decisions."""

    key = "error"
    unit = "share"

    def figure(self, chain: SourceFigures) -> float:
        """Return the error."""
        return chain.log_error

    def most_error(self, episode: Samples) -> Samples:
        """Return the bound's own value."""
        return self.needed


class _Lasting(SourceBound):
    """A bound on the mean time for which the right decision lasts."""

    unit = "samples"
    sign = -1

    def most_error(self, episode: Samples) -> Samples:
        """Return the share of the time that wrong episodes of that length may take."""
        return episode / self.needed


class WrongEvery(_Lasting):
    """A bound on the mean time from one wrong episode to the next."""

    key = "wrong_every"

    def figure(self, chain: SourceFigures) -> float:
        """Return the mean time between wrong episodes."""
        return chain.log_wrong_every

    def worst_chains(self, figures: CaseFigures) -> Sequence[SourceFigures]:
        """Search the whole range, whose ends need not be the worst for this figure.

        A counter of two states, for one, goes wrong most often at p = 0.5.
        """
        return figures.worst_chains(
            self.case, self.severity, lambda each: -each.log_least_wrong_every
        )


class Holds(_Lasting):
    """A bound on the mean time for which the decision stays, once it has been taken.

    That time runs from reset, or from the worst state in which any input has just entered the
    decision. The samples that are then still on their way in are those of this case.
    """

    key = "holds"

    def figure(self, chain: SourceFigures) -> float:
        """Return the mean time until the decision is left."""
        return chain.log_holds

    def check(self, figures: CaseFigures) -> Reading:
        """Read the least time in the case. It already covers every state that any input reaches."""
        return self.estimate(figures)

    def estimate(self, figures: CaseFigures) -> Reading:
        """Read the same, since the exact figure is quick to find."""
        return super().estimate(figures.without_input_registers)


class Reaction(SourceBound):
    """A bound on the mean time until the decision is first right, from the worst state."""

    key = "reaction"
    unit = "samples"
    lateness = 1

    def figure(self, chain: SourceFigures) -> float:
        """Return the mean reaction."""
        return chain.log_reaction


class FirstChange(Holds):
    """What `wrong_every` bounds below a latch of several levels, which leaves no long run."""

    key = WrongEvery.key

    def figure(self, chain: SourceFigures) -> float:
        """Return the mean time from reset until the first decision is left."""
        return chain.log_first_change


class FirstReaction(Reaction):
    """What `reaction` bounds below a latch of several levels, whose worst state never reacts."""

    def figure(self, chain: SourceFigures) -> float:
        """Return the mean reaction from reset."""
        return chain.log_first_right


class Within(SourceBound):
    """A deadline, from which on the decision is right with `confidence`."""

    key = "within"
    unit = "samples"
    lateness = 1
    tolerance = _COUNT_TOLERANCE

    confidence: float = 0.99

    def validate(self) -> None:
        """Refuse a confidence that is no probability too."""
        super().validate()
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {self.confidence:g}")

    def figure(self, chain: SourceFigures) -> float:
        """Return the deadline, or an upper bound on it."""
        return chain.log_deadline(self.confidence, self.needed)

    def worst_chains(self, figures: CaseFigures) -> Sequence[SourceFigures]:
        """Add the source with the most error, since the rough figure does not see relapses.

        The rough figure is the time until the decision is first right, and a relapse is a wrong one
        after that. A source whose figure is already infinite is returned alone, since none is
        worse.
        """
        slowest = super().worst_chains(figures)
        if self.rough_figure(slowest[0]) == math.inf:
            return slowest[:1]
        return [*slowest, figures.worst_chains(self.case, by_error)[0]]

    def qualified(self, reading: Reading) -> Reading:
        """Mark a deadline that is only an upper bound, and doubt a miss that is not shown.

        A miss is shown if the deadline is exact, if the chain surely never settles to that
        confidence, or if `is_late` proves that the time allowed is too short. `chain.deadline`
        gives None if it finds no deadline at all.
        """
        chain = reading.chain
        found = chain.deadline(self.confidence, self.needed)
        exact = found.exact if found else chain.never_settles(self.confidence)
        is_told = exact or reading.met or chain.is_late(self.confidence, self.needed)
        return reading._replace(exact=exact, doubtful=not is_told)

    def rough_figure(self, chain: SourceFigures) -> float:
        """Estimate the deadline, and make it later by as much as the error is too high.

        Too high an error has no deadline at all, which would give a search nothing to follow.
        """
        rough = chain.log_rough_deadline(self.confidence)
        excess = chain.log_deadline_error(self.needed) - math.log10(1 - self.confidence)
        return max(rough, math.log10(self.needed)) + excess if excess > 0 else rough

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        """Return a bound on the error that leaves room for being late."""
        return (_Room(case=self.case, needed=1 - self.confidence, within=self.needed),)


class _Room(ErrorShare):
    """An error so far below `needed` that it leaves room for being late at the time `within`."""

    within: float

    def figure(self, chain: SourceFigures) -> float:
        """Return the error over its share of `needed`, or as the deadline counts it if more."""
        roomy = chain.log_error - math.log10(_SETTLED_SHARE)
        return max(roomy, chain.log_deadline_error(self.within))

    def most_error(self, episode: Samples) -> Samples:
        return self.needed * _SETTLED_SHARE


class Glitch(CaseBound):
    """No train of pulses this short changes the decision.

    Where noise must win in the end, as another decision's case, it is one pulse that does not.
    """

    key = "glitch"
    unit = "samples"
    sign = -1
    tolerance = _COUNT_TOLERANCE

    def longest(self, figures: CaseFigures) -> float:
        """Find the most samples that the machine tolerates."""
        return figures.shortest_glitch(self.case) - 1

    def check(self, figures: CaseFigures) -> Reading:
        """Read the most samples that the machine tolerates."""
        longest = self.longest(figures)
        return Reading(self, math.log10(longest) if longest else -math.inf)

    def estimate(self, figures: CaseFigures) -> Reading:
        """Read the same, but keep it finite where none is tolerated, for a search to follow."""
        # The floor is the logarithm of half a sample.
        return Reading(self, max(self.check(figures).log, -0.3))

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        """Return the bound for the case at the end that an endless run leads to.

        It is the depth of that decision which a pulse must climb. The bound stays as it is if its
        case is at that end already, or if the samples are not bits.
        """
        # The bands run from the fewest ones to the most, and `likelier` is the case's usual symbol.
        end = bands(cases)[-1 if cases[self.case].likelier else 0]
        return (self if self.case in end or cases[0].alphabet > 2 else replace(self, case=end[0]),)


class Bounce(Glitch):
    """On its way to this case's level the input may do anything for so long, for just one change.

    The other level has lasted `after` samples, which is its deadline, or else for ever.
    """

    key = "bounce"

    after: float | None = None

    def longest(self, figures: CaseFigures) -> float:
        """Find the longest bouncing that gives just one change."""
        return figures.longest_bounce(self.case, self.after)


class AverageError(Bound):
    """A bound on the cases' errors, averaged with their priors."""

    key = "average_error"
    unit = "share"

    def check(self, figures: CaseFigures) -> Reading:
        """Read the average error."""
        return Reading(self, figures.log_error)

    def aims(self, cases: Sequence[Case]) -> Sequence[CaseBound]:
        """Share the bound out evenly among the cases.

        Each case may add the same amount to the average, so its error is that over its prior. A
        case without weight, or whose part would allow any error, gets no bound.
        """
        parts = {
            k: self.needed / len(cases) / case.prior for k, case in enumerate(cases) if case.prior
        }
        return [ErrorShare(case=k, needed=part) for k, part in parts.items() if part < 1]

    def allows(self, errors: Errors, cases: Sequence[Case], episode: Samples) -> NDArray[np.bool_]:
        """Tell whether the average of `errors` meets the bound."""
        return np.asarray(errors @ [case.prior for case in cases] <= self.needed)


class Chatter(Bound):
    """A bound on the output changes beyond those that a real change needs."""

    key = "hysteresis"
    unit = "count"
    lateness = 0.1  # a tenth more depth removes nine in ten

    needed: float = 0.05

    def check(self, figures: CaseFigures) -> Reading:
        """Read the needless toggles of the worst change. A floor keeps the logarithm finite."""
        return Reading(self, math.log10(max(figures.needless_toggles, 1e-9)))


class Bits(Bound):
    """A bound on the register's size. With it, `design` seeks the least error instead of the least
    size.
    """

    key = "bits"
    unit = "count"

    needed: int

    def validate(self) -> None:
        """Refuse a size that the search does not cover."""
        require_range("bits", self.needed, 1, MAX_DESIGN_BITS)

    def check(self, figures: CaseFigures) -> Reading:
        """Read the register's size."""
        return Reading(self, math.log10(figures.bits))


BOUNDS: dict[str, type[Bound]] = {
    kind.key: kind
    for kind in (
        ErrorShare, WrongEvery, Holds, Reaction, Within, Glitch, Bounce, AverageError, Chatter, Bits
    )
}  # fmt: skip
